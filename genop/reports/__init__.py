"""The commands that generate no code: list, show, dump, diff, inspect and doctor."""

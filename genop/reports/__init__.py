"""The commands that only tell: list, show, dump, diff, inspect and doctor."""

"""The commands that only tell: list, show, diff, inspect and doctor."""

"""The names, types, literals and docstrings that the Python targets share."""

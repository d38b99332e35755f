"""Variables and tables, and reading, setting and restoring them in a session."""

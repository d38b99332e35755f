"""Getting values: eager scopes, and plain sessions."""

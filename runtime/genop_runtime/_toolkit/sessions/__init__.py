"""The public Session, with all that it adds to the plain one, and servers."""

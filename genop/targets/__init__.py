"""What a target is, how one is found, and the built-in ones."""

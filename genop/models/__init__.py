"""SavedModels and graphs in, read without running them."""

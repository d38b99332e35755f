"""SavedModels and graphs in: describing them, and calling one for `genop run`."""

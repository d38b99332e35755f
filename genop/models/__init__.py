"""Reading SavedModels and graph files, and calling one for `genop run`."""

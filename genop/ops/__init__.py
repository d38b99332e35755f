"""OpDefs in: where they come from, and the frozen model that they become."""

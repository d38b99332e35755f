"""Every decision about how the model looks in Python, as pure functions."""

"""How the model looks in Python: what every target that writes Python shares."""

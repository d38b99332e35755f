"""One module for each target: its view of the model, and the files that it asks for."""

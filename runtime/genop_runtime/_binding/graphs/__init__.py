"""A graph below its tensors: its C state, and importing and editing GraphDefs."""

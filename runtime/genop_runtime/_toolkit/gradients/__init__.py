"""Gradients: a backward pass over Call records, and a rule for each op."""

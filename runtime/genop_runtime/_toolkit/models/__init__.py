"""Loading, calling and saving models."""

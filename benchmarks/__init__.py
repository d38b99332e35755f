"""genop, TensorFlow's Python and C, side by side. Run with `make bench`."""

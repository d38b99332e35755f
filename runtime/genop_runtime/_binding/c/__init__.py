"""libtensorflow's C API as Python objects."""

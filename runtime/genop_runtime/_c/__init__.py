"""libtensorflow's C API as Python objects. No other layer names `lib` or `ffi`."""

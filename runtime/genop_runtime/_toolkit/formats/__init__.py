"""Reading TensorFlow's files as data, without libtensorflow."""

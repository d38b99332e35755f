"""Programs that use generated packages with TensorFlow, each in its own process."""

"""The parts of the C API that only the toolkit calls."""

"""The generator: source -> model -> render -> write."""

__version__ = "0.1.0"

"""The generator: source -> model -> view -> text -> folder."""

__version__ = "0.1.0"

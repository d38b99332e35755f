"""The generator: source -> model -> view -> text -> folder."""

__version__ = "1.0.0"

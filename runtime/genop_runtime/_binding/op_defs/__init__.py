"""Ops as generated code declares them, and as the loaded library knows them."""

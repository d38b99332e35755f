"""Functions, branches and loops: tracing them, calling them and inlining them."""

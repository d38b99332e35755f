"""The built-in gradient rules, one module for each family of ops.

A rule is `rule(s, call, *dys)`, as `register_gradient` describes. For complex numbers,
a gradient is the derivative by the real part, plus i times that by the imaginary part.
"""

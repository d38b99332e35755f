"""The built-in gradient rules, one module for each family of ops.

A rule is `rule(s, call, *dys)`, as `register_gradient` describes. For complex numbers,
a gradient is d/d(real part) + i * d/d(imaginary part).
"""

"""The built-in gradient rules, one module for each family of ops.

A rule is `rule(s, call, *dys)`, as `register_gradient` describes. For complex numbers,
a gradient is d/d(real part) + i * d/d(imaginary part).
"""

from ...._binding import Scope as Scope
from ...._binding import Tensor as Tensor
from ...._binding.base import dtypes as dtypes
from ... import ops as ops
from ..call import Call as Call
from ..registry import Gradients as Gradients
from ..registry import rule as rule

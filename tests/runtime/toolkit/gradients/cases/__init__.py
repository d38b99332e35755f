"""Uses of ops whose gradients test_rules.py checks, in one module for each family.

A module has `CASES`. It may have `EXEMPT`, which says why no case changes an optional
attr from its default: `{"Conv*.use_cudnn_on_gpu": "only a GPU reads it"}`.
"""

import pkgutil
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from typing import NamedTuple

import numpy as np

import genop_runtime as rt

TESTED_ELSEWHERE = [
    *("PartitionedCall", "If", "Case", "While", "TensorList*"),
    *("StatefulPartitionedCall", "StatelessIf", "StatelessCase", "StatelessWhile"),
    *("RefIdentity", "AccumulateNV2"),  # They run only in a graph.
    "QuantizeAndDequantize",  # Only old graphs have it.
]
MODES = "eager", "static", "unknown sizes", "unknown rank"
WRONG = "finite differences disagree with it"
UNINITIALIZED = "it gives uninitialized memory"
bfloat16 = rt.bfloat16.numpy


@dataclass(frozen=True)
class Options:
    fixed: tuple = ()
    """The names of float inputs that are not differentiated."""
    ignored: tuple = ()
    """The flat indices of the float outputs that are left out."""
    magnitudes: bool = False
    """Whether the results' absolute values count, since their phases are arbitrary."""
    smooth: bool = True
    """False at a tie or a kink, where finite differences tell nothing."""
    second: bool = False
    """Whether the gradient is differentiated too."""
    refused: str = ""
    """A pattern for the UnimplementedError that the gradient raises."""
    no_oracle: str = ""
    """Why GradientTape's answer cannot be the expected one."""


class Variable(NamedTuple):
    """An input that is the handle of a variable with this value."""

    value: np.ndarray


class Case:
    """An op, with keywords that both tf.raw_ops and the generated function take.

    An input that is a NumPy value, or a list of them, is fed, and differentiated if it
    is float or complex. One that is a Python value stays a constant.
    """

    def __init__(self, op, /, **keywords):
        self.op, self.keywords, self.how = op, keywords, Options()

    def options(self, **options):
        """Set fields of `Options`."""
        self.how = replace(self.how, **options)
        return self

    def arguments(self, convert):
        """The keywords, with `convert(value, is_differentiated)` for each fed input."""

        def visit(name, value):
            if isinstance(value, list):
                return [visit(name, item) for item in value]
            if isinstance(value, Variable):
                return convert(value, name not in self.how.fixed)
            if isinstance(value, np.ndarray | np.generic):
                moves = is_inexact(value.dtype) and name not in self.how.fixed
                return convert(np.asarray(value), moves)
            return value

        return {name: visit(name, value) for name, value in self.keywords.items()}

    @property
    def point(self):
        """The values of the inputs that are differentiated."""
        found = []
        self.arguments(lambda x, moves: moves and found.append(x))
        return found

    def results(self, returned):
        """Those of the op's outputs that are differentiated."""
        outputs = enumerate(_flat(returned))
        ys = (y for place, y in outputs if place not in self.how.ignored)
        return [abs(y) if self.how.magnitudes else y for y in ys if is_inexact(y.dtype)]


def _flat(nest):
    if isinstance(nest, list | tuple):
        return [leaf for item in nest for leaf in _flat(item)]
    return [nest]


def is_inexact(dtype):
    return dtype.name.startswith(("float", "bfloat", "complex"))


_random = np.random.RandomState()


def normal(*shape, dtype=np.float64, random=_random):
    real, imaginary = random.standard_normal((2, *shape))
    return np.array(
        real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype
    )


def uniform(low, high, *shape, dtype=np.float64):
    """If complex, both parts lie between the bounds."""
    real, imaginary = _random.uniform(low, high, (2, *shape))
    return np.array(
        real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype
    )


def positive(*shape, dtype=np.float64):
    return uniform(0.5, 2, *shape, dtype=dtype)


def distinct(*shape, dtype=np.float64):
    """Numbers that lie at least 0.1 apart, and 0.05 from zero."""
    count = int(np.prod(shape))
    steps = _random.permutation(count) - count // 2 + 0.5
    return np.array(steps.reshape(shape) / 10, dtype)


def integers(high, *shape, dtype=np.int32):
    return np.array(_random.randint(0, high, shape), dtype)


def int32(values):
    return np.array(values, np.int32)


def int64(values):
    return np.array(values, np.int64)


def weights(ys):
    """Return a weight for each array, which is the same in every process."""
    random = np.random.RandomState(1)
    return [normal(*y.shape, dtype=y.dtype, random=random) for y in ys]


@cache
def families():
    """Return the modules by name. Each has random numbers of its own."""
    found = {}
    for module in pkgutil.iter_modules(__path__):
        _random.seed(0)
        found[module.name] = import_module(f".{module.name}", __name__)
    return found


@cache
def all_cases():
    """Each case by a name such as "linalg-MatrixSolve-0", an op's first."""
    found, counts = {}, Counter()
    for family, module in families().items():
        for case in module.CASES:
            found[f"{family}-{case.op}-{counts[case.op]}"] = case
            counts[case.op] += 1
    return found

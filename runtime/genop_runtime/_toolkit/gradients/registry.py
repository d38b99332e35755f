"""The registry of gradient rules."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import TypeAlias, TypeVar

from ..._binding import Tensor, protos
from ..._binding.base import dtypes
from ..._binding.base.errors import ArgumentTypeError
from ..control_flow.function_bodies import BodyTensor
from ..support.markers import OVERRIDE

Gradients: TypeAlias = Sequence[Tensor | None]
"""A tensor or None for each input of a call."""
Rule: TypeAlias = Callable[..., Gradients]
SomeRule = TypeVar("SomeRule", bound=Rule)

_DIFFERENTIABLE = dtypes.FLOATING | dtypes.COMPLEX | {dtypes.resource, dtypes.variant}

_built_in: dict[str, Rule] = {}
_registered: dict[str, Rule] = {}


def is_differentiable(tensor: Tensor | BodyTensor) -> bool:
    """Whether it can have a gradient: a float, or a handle or variant of floats."""
    return tensor.dtype in _DIFFERENTIABLE


def register_gradient(*op_types: str) -> Callable[[SomeRule], SomeRule]:
    """Return a decorator that makes `rule(scope, call, *dys)` these ops' gradient.

    The rule is given a `Call` and, for each output, the gradient with respect to it:
    zeros if it was unused, and None if its dtype has no gradient. It returns a tensor
    or None for each input. It replaces any earlier rule, built-in ones included.
    """
    if not op_types or not all(isinstance(op_type, str) for op_type in op_types):
        raise ArgumentTypeError('name the op, as in @rt.register_gradient("Cube")')
    return _registering(_registered, op_types)


def has_gradient(op_type: str) -> bool:
    """Whether a rule, built in or registered, lets gradients pass through an op."""
    return rule_for(op_type) not in (None, no_gradient)


def rule(*op_types: str) -> Callable[[SomeRule], SomeRule]:
    """Register a built-in rule. One from `register_gradient` takes precedence."""
    return _registering(_built_in, op_types)


def no_gradient(*_: object) -> Gradients:
    """Marks an op as not differentiable, like `tf.no_gradient`. It is never called."""
    raise AssertionError("the backward pass never reaches such an op")


def rule_name(op_type: str, attrs: Mapping[str, protos.AttrValue]) -> str:
    """Return a node's op type, or the name that overrides it."""
    return str(attrs[OVERRIDE].s.decode()) if OVERRIDE in attrs else op_type


def rule_for(op_type: str) -> Rule | None:
    return _registered.get(op_type) or built_in_rules().get(op_type)


@cache
def built_in_rules() -> dict[str, Rule]:
    rules = import_module(".rules", __package__)
    for module in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}."):
        import_module(module.name)
    return _built_in


def _registering(
    table: dict[str, Rule], op_types: Sequence[str]
) -> Callable[[SomeRule], SomeRule]:
    def register(function: SomeRule) -> SomeRule:
        table.update(dict.fromkeys(op_types, function))
        return function

    return register

"""Which rule gives each op's gradient."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import TypeAlias, TypeVar

from .. import protos
from .._core.tensor import Tensor
from ..errors import ArgumentTypeError

Gradients: TypeAlias = Sequence[Tensor | None]
"""A tensor or None for each input of a call."""
Rule: TypeAlias = Callable[..., Gradients]
SomeRule = TypeVar("SomeRule", bound=Rule)

OVERRIDE = "_gradient_op_type"
"""The attr by which TensorFlow's Python gives a node another rule than its op's."""

_built_in: dict[str, Rule] = {}
_registered: dict[str, Rule] = {}


def register_gradient(*op_types: str) -> Callable[[SomeRule], SomeRule]:
    """A decorator that makes `rule(scope, call, *dys)` the gradient of these ops.

    The rule is given a `Call` and, for each output, the gradient with respect to it:
    zeros if it was unused, and None if its dtype has no gradient. It returns a tensor
    or None for each input. It replaces any earlier rule, built-in ones included.
    """
    if not op_types or not all(isinstance(op_type, str) for op_type in op_types):
        raise ArgumentTypeError('name the op, as in @rt.register_gradient("Cube")')
    return _recorder(_registered, op_types)


def has_gradient(op_type: str) -> bool:
    """Whether a rule, built in or registered, lets gradients pass through an op."""
    return rule_for(op_type) not in (None, stops)


def rule(*op_types: str) -> Callable[[SomeRule], SomeRule]:
    """`register_gradient` for the built-in rules, which yield to users' own."""
    return _recorder(_built_in, op_types)


def stops(*_: object) -> Gradients:
    """The rule of an op whose results do not follow small moves of its inputs."""
    raise AssertionError("the backward pass never reaches such an op")


def rule_name(op_type: str, attrs: Mapping[str, protos.AttrValue]) -> str:
    """What a node's rule is registered under, without the number in an override."""
    if OVERRIDE in attrs:
        return str(attrs[OVERRIDE].s.decode().partition("-")[0])
    return op_type


def rule_for(op_type: str) -> Rule | None:
    return _registered.get(op_type) or built_in_rules().get(op_type)


@cache
def built_in_rules() -> dict[str, Rule]:
    rules = import_module(".rules", __package__)
    for module in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}."):
        import_module(module.name)
    return _built_in


def _recorder(
    table: dict[str, Rule], op_types: Sequence[str]
) -> Callable[[SomeRule], SomeRule]:
    def record(function: SomeRule) -> SomeRule:
        table.update(dict.fromkeys(op_types, function))
        return function

    return record

"""All the ops as one Python package."""

from collections import defaultdict
from collections.abc import Sequence

from genop_runtime.wrappers import FORMAT

from ..messages import GenopError, note
from ..model import Op
from .dtype_sets import DTypeSet, TypeVariable
from .functions import build_function
from .names import class_name, function_name, module_name
from .namespace import Namespace
from .view import Module, Package


def build_package(ops: Sequence[Op], tensorflow: str | None) -> Package:
    aliases = _aliases(ops, _owners(ops))
    groups: dict[str, list[Op]] = defaultdict(list)
    for op in sorted(ops, key=lambda op: function_name(op.name)):
        groups[module_name(op.name)].append(op)
    modules = []
    sets: set[DTypeSet] = set()
    variables: set[TypeVariable] = set()
    for name, group in groups.items():
        taken = [n for op in group for n in (function_name(op.name), *aliases[op.name])]
        names = Namespace(taken)
        functions = tuple(build_function(op, names, aliases[op.name]) for op in group)
        modules.append(Module(name, names.runtime_alias, names.imports(), functions))
        sets |= names.sets
        variables |= names.variables
    return Package(
        FORMAT,
        tensorflow,
        tuple(modules),
        tuple(sorted(sets)),
        tuple(sorted(variables)),
    )


def _owners(ops: Sequence[Op]) -> dict[str, str]:
    """The op that each Python name stands for."""
    owners: dict[str, str] = {}
    for op in ops:
        for name in function_name(op.name), class_name(op.name, "Attrs"):
            if (owner := owners.setdefault(name, op.name)) != op.name:
                raise GenopError(
                    f"the ops {owner!r} and {op.name!r} would both be called {name!r}: "
                    "leave one out with --exclude"
                )
    return owners


def _aliases(ops: Sequence[Op], owners: dict[str, str]) -> dict[str, dict[str, bool]]:
    """Each op's endpoints, with whether they are deprecated. An op's own name wins."""
    aliases: dict[str, dict[str, bool]] = defaultdict(dict)
    for op in ops:
        for endpoint in op.endpoints:
            name = function_name(endpoint.name)
            if name not in owners:
                owners[name] = op.name
                aliases[op.name][name] = endpoint.deprecated
            elif owners[name] != op.name:
                note(f"{op.name} gets no alias {name!r}, which means {owners[name]}.")
    return aliases

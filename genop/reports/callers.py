"""The changes between two generated Python packages that break their callers.

The packages are read as source, so they may come from any release or templates.
"""

import ast
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..files import read_text
from ..messages import GenopError
from ..ops.spelling import function_name
from ..targets.python.names import class_name, module_name

_IMPORT_ALIAS = re.compile(r"\b_(\w+)_alias\b")  # See `Namespace`.


@dataclass(frozen=True)
class _Function:
    positional: Sequence[str]
    defaults: Mapping[str, str | None]
    """Every parameter's default, as source."""


@dataclass
class _Interface:
    functions: dict[str, _Function] = field(default_factory=dict)
    fields: dict[str, list[str]] = field(default_factory=dict)
    """The fields of each class."""
    aliases: dict[str, str] = field(default_factory=dict)
    """The function that each alias stands for."""


def breaks(old: Path, new: Path, ops: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield an op and a description for each change to the functions of `ops`."""
    modules = sorted({f"{module_name(op)}.py" for op in ops})
    before, after = _read(old, modules), _read(new, modules)
    for op in sorted(ops):
        name, result = function_name(op), class_name(op, "Result")
        if name not in before.functions:
            continue
        if name not in after.functions:
            yield op, f"function {name} removed"
            continue
        texts = [*_compare(before.functions[name], after.functions[name])]
        fields = before.fields.get(result, []), after.fields.get(result, [])
        texts += _compare_places("result", *fields, known=fields)
        yield from ((op, text) for text in texts)
    owners = {function_name(op): op for op in ops}
    for alias, name in before.aliases.items():
        now = alias if alias in after.functions else after.aliases.get(alias)
        if name in owners and now != name:
            fate = f"now means {now}" if now else "removed"
            yield owners[name], f"alias {alias} {fate}"


def _compare(old: _Function, new: _Function) -> Iterator[str]:
    known = old.defaults, new.defaults
    yield from _compare_places("parameter", old.positional, new.positional, known)
    lost = [name for name in old.defaults if name not in new.defaults]
    gained = [name for name in new.defaults if name not in old.defaults]
    for name, default in old.defaults.items():
        if name in lost and name not in old.positional:
            is_rename = len(lost) == len(gained)
            fate = f"renamed to {gained[lost.index(name)]}" if is_rename else "removed"
            yield f"parameter {name} {fate}"
        elif name not in lost and default not in (None, now := new.defaults[name]):
            fate = f"default changed from {default} to {now}" if now else "is required"
            yield f"parameter {name} {fate}"
    for name in new.positional[len(old.positional) :]:
        if name in gained and new.defaults[name] is None:
            yield f"parameter {name} added without a default"


def _compare_places(
    what: str,
    old: Sequence[str],
    new: Sequence[str],
    known: tuple[Collection[str], Collection[str]],
) -> Iterator[str]:
    """Yield what became of each name that is no longer at its position.

    Args:
        known: All the old names and all the new ones, with or without a position.
    """
    for place, name in enumerate(old):
        successor = new[place] if place < len(new) else None
        if name == successor:
            continue
        if name in new:
            yield f"{what} {name} moved from position {place} to {new.index(name)}"
        elif name in known[1]:
            yield f"{what} {name} is now keyword-only"
        elif successor and successor not in known[0]:
            yield f"{what} {name} renamed to {successor}"
        else:
            yield f"{what} {name} removed"


def _read(package: Path, modules: Sequence[str]) -> _Interface:
    interface = _Interface()
    for path in (package / name for name in modules):
        try:
            tree = ast.parse(read_text(path))
        except (SyntaxError, ValueError) as error:
            raise GenopError(f"{path} is not valid Python: {error}") from None
        for node in tree.body:
            match node:
                case ast.FunctionDef(name, arguments):  # It comes after its overloads.
                    interface.functions[name] = _function(arguments)
                case ast.ClassDef(name, body=body):
                    members = (x.target for x in body if isinstance(x, ast.AnnAssign))
                    interface.fields[name] = [*map(ast.unparse, members)]
                case ast.Assign(
                    [ast.Name(alias)],
                    ast.Name(name) | ast.Call(args=[ast.Name(name), *_]),
                ):
                    interface.aliases[alias] = name
    return interface


def _function(arguments: ast.arguments) -> _Function:
    required = [None] * (len(arguments.args) - len(arguments.defaults))
    parameters = *arguments.args, *arguments.kwonlyargs
    defaults = *required, *arguments.defaults, *arguments.kw_defaults
    return _Function(
        [parameter.arg for parameter in arguments.args],
        {
            parameter.arg: _source(default)
            for parameter, default in zip(parameters, defaults, strict=True)
        },
    )


def _source(default: ast.expr | None) -> str | None:
    return _IMPORT_ALIAS.sub(r"\1", ast.unparse(default)) if default else None

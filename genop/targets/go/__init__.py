"""`--target go`: the wrappers of the `op` package of TensorFlow's Go binding.

It imports only what a plug-in can.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ... import Catalog, Op, Target, View, check_distinct
from .signatures import Function, function

_BINDINGS_OWN = "Const", "Gradients", "NewScope", "NewScopeWithGraph", "Scope"


def leave_out(op: Op) -> str | None:
    if op.name == "Const":
        return "written by hand"
    if op.name in ("PyFunc", "PyFuncStateless"):
        return "that call Python"
    if any(attr.element == "func" and not attr.has_default for attr in op.attrs):
        return "with a function attr"  # The binding cannot set one.
    return None


def import_path(path: object) -> str:
    if not isinstance(path, str) or path.split() != [path]:
        raise ValueError("import_path must be the import path of a Go package")
    return path


def view(catalog: Catalog) -> View:
    functions = [*map(function, catalog.ops)]
    check_distinct(_exported_names(functions))
    return {"functions": functions}


def _exported_names(functions: Sequence[Function]) -> Iterator[tuple[str, str]]:
    yield from ((name, f"the binding's own {name}") for name in _BINDINGS_OWN)
    for each in functions:
        yield each.name, f"the op {each.op.name}"
        if each.options:
            yield each.option_type, f"the option type of {each.op.name}"
        for option in each.options:
            yield option.name, f"the attr {option.attr.name} of {each.op.name}"


TARGET = Target(
    templates=Path(__file__).parents[2] / "templates" / "go",
    filters={"import_path": import_path},
    leave_out=leave_out,
    skip=lambda op: "removed from TensorFlow" if op.is_removed else None,
    view=view,
    out="generated/op",
)

"""`genop list` and `genop show`."""

import difflib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

import genop_runtime as rt
from genop_runtime._binding.protos.decoding import attr_value
from genop_runtime._toolkit.c import tf_kernels

from ..catalog import Catalog, build, is_named, matches
from ..messages import GenopError
from ..ops.model import Op
from ..ops.spelling import function_name
from ..options import Options
from ..targets.genop.namespace import RuntimeNamespace
from ..targets.genop.scoped_function import ScopedFunction


class Row(TypedDict):
    name: str
    function: str
    summary: str
    deprecated: bool
    gradient: bool


def list_ops(catalog: Catalog, glob: str) -> list[Row]:
    return [
        {
            "name": op.name,
            "function": function_name(op.name),
            "summary": " ".join(op.summary.split()),
            "deprecated": op.deprecation is not None,
            "gradient": rt.has_gradient(op.name),
        }
        for op in catalog.ops
        if matches(op.name, [glob])
    ]


def format_list(rows: Sequence[Row]) -> str:
    if not rows:
        return "No op matches. A glob looks like 'Conv*' or '*_v2'."
    width = min(max(len(row["name"]) for row in rows), 36)
    return "\n".join(
        f"{row['name']:{width}}  {row['function']:{width + 4}}  "
        f"{'(deprecated) ' if row['deprecated'] else ''}{row['summary']}".rstrip()
        for row in rows
    )


def show(options: Options, name: str) -> str:
    catalog = build(options, named=[name])
    op = _find(catalog, name)
    function = ScopedFunction(op, RuntimeNamespace()).build({})
    signature = function.signature
    return "\n".join(
        [
            f"def {function.name}(",
            *(f"    {parameter}," for parameter in signature.parameters),
            f") -> {signature.returns}",
            "",
            function.doc,
            "",
            f"Gradient: {'yes' if rt.has_gradient(op.name) else 'none built in'}",
            "",
            "Kernels:",
            *(f"    {line}" for line in _kernels(op, options.op_library)),
        ]
    )


def _find(catalog: Catalog, name: str) -> Op:
    known = {n: op for op in catalog.ops for n in (op.name, function_name(op.name))}
    aliases = {function_name(e.name): op for op in catalog.ops for e in op.endpoints}
    if name in (known := aliases | known):
        return known[name]
    if name.startswith("_"):
        raise GenopError(f"{name} is internal, as is any op whose name starts with _")
    for op_type, reason in catalog.left_out.items():
        if is_named(op_type, [name]):
            raise GenopError(f"{op_type} has no function: it is among the ops {reason}")
    near = difflib.get_close_matches(name, known, n=5, cutoff=0.7)
    hint = f"; did you mean {', '.join(near)}?" if near else ""
    raise GenopError(f"{catalog.source.label} has no op {name!r}{hint}")


def _kernels(op: Op, libraries: Sequence[Path]) -> list[str]:
    """Return a line for each device, with the dtypes that its kernels take."""
    try:
        for library in libraries:
            rt.load_op_library(library)
        kernels = tf_kernels.kernels(op.name)
    except rt.LibraryNotFoundError:
        return ["unknown, since no libtensorflow is installed"]
    devices: dict[str, dict[str, set[str]]] = {}
    for kernel in kernels:
        constraints = devices.setdefault(kernel.device_type, defaultdict(set))
        for constraint in kernel.constraint:
            constraints[constraint.name].update(
                map(str, attr_value(constraint.allowed_values))
            )
    lines = [f"{name}: {_allowed(attrs)}" for name, attrs in sorted(devices.items())]
    return lines or ["none in this library"]


def _allowed(attrs: Mapping[str, set[str]]) -> str:
    parts = (f"{name} in {', '.join(sorted(attrs[name]))}" for name in sorted(attrs))
    return "; ".join(parts) or "any dtypes"

"""All the ops as one Python package."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from ...catalog import Catalog
from ...emit.render import BUILT_IN, SUFFIX
from ...manifest import REGISTRY_FILE
from ...messages import GenopError, note
from ...ops.model import Op
from ...ops.spelling import function_name
from ..interface import Files, Render, Target, View, check_distinct
from .annotations import Names
from .function_builder import FunctionBuilder
from .layout import bracketed, lay_out
from .literals import quoted
from .names import class_name, module_name
from .view import Module, Package

_CREDIT = (
    "# Docstrings include text from the TensorFlow wheel, by the TensorFlow Authors,\n"
    "# under the Apache License 2.0.\n"
)
_OWN_CREDIT = "# Docstrings include model-written text from genop, not TensorFlow's.\n"


def build_modules(
    ops: Sequence[Op],
    namespace: Callable[[Collection[str]], Names],
    builder: Callable[[Op, Names], FunctionBuilder[Names]],
) -> tuple[tuple[Module, ...], list[Names]]:
    """Return the modules, and the namespace of each."""
    aliases = aliases_of(ops)
    groups: dict[str, list[Op]] = defaultdict(list)
    for op in sorted(ops, key=lambda op: function_name(op.name)):
        groups[module_name(op.name)].append(op)
    modules, namespaces = [], []
    for name, group in groups.items():
        taken = [n for op in group for n in (function_name(op.name), *aliases[op.name])]
        namespaces.append(names := namespace(taken))
        functions = tuple(builder(op, names).build(aliases[op.name]) for op in group)
        modules.append(
            Module(name, names.RUNTIME, names.runtime_alias, names.imports(), functions)
        )
    return tuple(modules), namespaces


def python_target(
    name: str, view: Callable[[Catalog], Package], support: Sequence[str], out: str
) -> Target:
    """Return the target of a package. `support` names its files that hold no op."""

    def files(catalog: Catalog, view: View, render: Render) -> Files:
        package: Package = view["package"]
        for file in support:
            yield file, render(file + SUFFIX)
        for module in package.modules:
            names = {function.op.name for function in module.functions}
            header = _CREDIT if names & catalog.from_wheel else ""
            header += _OWN_CREDIT if names & catalog.model_written else ""
            source = render(f"module.py{SUFFIX}", module=module)
            yield f"{module.name}.py", header + source
        yield REGISTRY_FILE, catalog.op_list
        yield "py.typed", b""

    return Target(
        templates=[BUILT_IN / name, BUILT_IN / "python"],
        filters={"bracketed": bracketed, "lay_out": lay_out, "quoted": quoted},
        view=lambda catalog: {"package": view(catalog)},
        files=files,
        out=out,
        is_python=True,
    )


def _owners(ops: Sequence[Op]) -> dict[str, str]:
    """Return the op that each Python name stands for."""
    names = [
        (name, op.name)
        for op in ops
        for name in (function_name(op.name), class_name(op.name, "Attrs"))
    ]
    check_distinct((name, repr(op)) for name, op in names)
    return dict(names)


def aliases_of(ops: Sequence[Op]) -> dict[str, dict[str, bool]]:
    """Return each op's aliases and whether they are deprecated. Ops' own names win."""
    owners = _owners(ops)
    aliases: dict[str, dict[str, bool]] = defaultdict(dict)
    for op in ops:
        for endpoint in op.endpoints:
            name = function_name(endpoint.name)
            if name not in owners:
                owners[name] = op.name
                aliases[op.name][name] = endpoint.deprecated
            elif (owner := owners[name]) == op.name:
                continue
            elif name in aliases[owner]:
                raise GenopError(
                    f"ApiDefs give both {owner!r} and {op.name!r} the alias {name!r}"
                )
            else:
                note(f"{op.name} gets no alias {name!r}, which means {owner}.")
    return aliases

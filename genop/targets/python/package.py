"""All the ops as one Python package."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from ...catalog import Catalog
from ...emit.draft import Draft
from ...emit.manifest import NOTICE, REGISTRY_FILE
from ...emit.render import SUFFIX, Renderer
from ...messages import GenopError, note
from ...ops.model import Op
from ...ops.sources import serialize
from ...ops.spelling import function_name
from ...options import Options
from .annotations import Names
from .functions import FunctionBuilder
from .names import class_name, module_name
from .view import Module, Package

HEADER = f"# {NOTICE}\n"
_CREDIT = (
    "# Docstrings include text from the TensorFlow wheel, by the TensorFlow Authors,\n"
    "# under the Apache License 2.0.\n"
)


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


def draft_package(
    catalog: Catalog,
    options: Options,
    renderer: Renderer,
    target: str,
    package: Package,
    support: Sequence[str],
) -> Draft:
    """Render a package. `support` names its files that hold no op."""
    note_unless_importable(options.out)
    templates = renderer.extended([target, "python"], {"package": package})
    draft = Draft(package.tensorflow, package.libraries)
    for name in support:
        draft.add_python(name, HEADER + templates.fill(name + SUFFIX))
    for module in package.modules:
        credited = any(f.op.name in catalog.from_wheel for f in module.functions)
        source = templates.fill(f"module.py{SUFFIX}", module=module)
        header = HEADER + (_CREDIT if credited else "")
        draft.add_python(f"{module.name}.py", header + source)
    generated = {op.name for op in catalog.ops}
    op_defs = (each for each in catalog.source.op_defs if each.name in generated)
    draft.add(REGISTRY_FILE, serialize(op_defs))
    draft.add("py.typed", b"")
    for path, text in templates.extras("op", catalog.ops):
        if path.endswith(".py"):
            draft.add_python(path, HEADER + text)
        else:
            draft.add(path, text.encode())
    return draft


def note_unless_importable(out: Path) -> None:
    if not (name := out.resolve().name).isidentifier():
        note(f"An import statement cannot name a package called {name!r}.")


def _owners(ops: Sequence[Op]) -> dict[str, str]:
    """Return the op that each Python name stands for."""
    owners: dict[str, str] = {}
    for op in ops:
        for name in function_name(op.name), class_name(op.name, "Attrs"):
            if (owner := owners.setdefault(name, op.name)) != op.name:
                raise GenopError(
                    f"the ops {owner!r} and {op.name!r} would both be called {name!r}: "
                    "leave one out with --exclude"
                )
    return owners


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
            elif owners[name] != op.name:
                note(f"{op.name} gets no alias {name!r}, which means {owners[name]}.")
    return aliases

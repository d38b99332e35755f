"""`genop inspect`: a model's inputs, outputs and variables, and the ops it needs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict

import genop_runtime as rt
from genop_runtime._binding import protos
from genop_runtime._toolkit.formats.file_kinds import Kind, ModelFile
from genop_runtime._toolkit.formats.meta_graphs import (
    VariableSpec,
    asset_defs,
    signature_specs,
)
from genop_runtime._toolkit.formats.object_graph import ObjectGraph
from genop_runtime._toolkit.formats.traces import FunctionSpec

from ..messages import GenopError, count, note
from ..models import inner_tensors
from ..models.graph_signatures import infer_signature
from ..models.model_files import function_specs, meta_graphs, ops_used, variable_specs
from ..models.running import default_signature
from ..ops.sources import choose


class Array(TypedDict):
    dtype: str | None
    shape: list[int | None] | None


class Spec(Array):
    tensor: str
    kind: str
    components: NotRequired[list[Spec]]
    optional: NotRequired[bool]


class Variable(Array):
    name: str
    """The name that it was created with. The key of a TF2 variable is its path."""


class InnerTensor(Array):
    op: str


class Signature(TypedDict):
    inputs: dict[str, Spec]
    outputs: dict[str, Spec]


class Function(TypedDict):
    parameters: str
    traces: list[str]


class Graph(TypedDict):
    tags: list[str]
    tensorflow: str | None
    signatures: dict[str, Signature]
    functions: dict[str, Function]
    variables: dict[str, Variable]
    assets: list[str]
    inputs: NotRequired[dict[str, Spec]]
    """Present, like `outputs`, only for a graph file."""
    outputs: NotRequired[dict[str, Spec]]


class Report(TypedDict):
    graphs: list[Graph]
    ops: dict[str, int]
    library: str
    missing_ops: list[str]


class CheckpointReport(TypedDict):
    checkpoint: str
    variables: dict[str, Array]


def inspect(found: ModelFile, op_libraries: Sequence[Path]) -> Report:
    graphs = meta_graphs(found)
    sources = [
        choose(None, ()),
        *([choose(None, op_libraries)] if op_libraries else []),
    ]
    used = ops_used(graphs)
    missing = used.keys() - {op.name for source in sources for op in source.op_defs}
    described = [*map(_graph, graphs)]
    if found.kind is not Kind.SAVED_MODEL:
        loaded = None if missing else _load(found.path, op_libraries)
        signature = _signature(*infer_signature(graphs[0].graph_def, loaded))
        described[0]["inputs"] = signature["inputs"]
        described[0]["outputs"] = signature["outputs"]
    return {
        "graphs": described,
        "ops": dict(sorted(used.items(), key=lambda item: (-item[1], item[0]))),
        "library": sources[0].label,
        "missing_ops": sorted(missing),
    }


def inspect_checkpoint(prefix: Path) -> CheckpointReport:
    specs = rt.read_checkpoint(prefix).specs
    arrays = {key: _array(spec) for key, spec in specs.items()}
    return {"checkpoint": str(prefix), "variables": arrays}


def inspect_tensors(
    found: ModelFile,
    glob: str,
    key: str | None,
    tags: Sequence[str] | None,
    op_libraries: Sequence[Path],
) -> dict[str, InnerTensor]:
    """Describe the tensors in a signature. Only a loaded model has their shapes."""
    if found.kind is not Kind.SAVED_MODEL:
        raise GenopError(
            f"{found.path} is {found.kind.noun}: --tensors needs a SavedModel"
        )
    for library in op_libraries:
        rt.load_op_library(library)
    with rt.load_saved_model(found.path, tags) as model:
        if (key := default_signature(model) if key is None else key) is None:
            raise GenopError(f"choose a --signature of {[*model.signatures]}")
        tensors = inner_tensors.matching(model, model.signatures[key], glob)
        if not tensors:
            raise GenopError(f"--tensors {glob!r} matches no tensor of {key}")
        return {name: {**_array(x), "op": x.op.type} for name, x in tensors.items()}


def _load(path: Path, op_libraries: Sequence[Path]) -> rt.Graph | None:
    """Load the graph, since only libtensorflow infers shapes; None on failure."""
    try:
        for library in op_libraries:
            rt.load_op_library(library)
        return rt.load_graph(path)
    except rt.Error as error:
        note(f"The outputs' dtypes and shapes are unknown: {error}")
        return None


def _graph(meta_graph: protos.MetaGraphDef) -> Graph:
    signatures, functions = signature_specs(meta_graph), function_specs(meta_graph)
    return {
        "tags": sorted(meta_graph.meta_info_def.tags),
        "tensorflow": meta_graph.meta_info_def.tensorflow_version or None,
        "signatures": {key: _signature(*spec) for key, spec in signatures.items()},
        "functions": {path: _function(functions[path]) for path in sorted(functions)},
        "variables": _variables(meta_graph),
        "assets": sorted({asset.filename for asset in asset_defs(meta_graph)}),
    }


def _signature(
    inputs: Mapping[str, rt.TensorSpec],
    outputs: Mapping[str, rt.TensorSpec],
    optional: Collection[str],
) -> Signature:
    input_specs = {key: _spec(spec) for key, spec in inputs.items()}
    for key in input_specs.keys() & optional:
        input_specs[key]["optional"] = True
    return {"inputs": input_specs, "outputs": {k: _spec(x) for k, x in outputs.items()}}


def _variables(meta_graph: protos.MetaGraphDef) -> dict[str, Variable]:
    objects = ObjectGraph(meta_graph)
    names = {k: objects.nodes[n].variable.name for k, n in objects.variables.items()}
    return {
        key: {**_array(spec), "name": names.get(key, key)}
        for key, spec in variable_specs(meta_graph).items()
    }


def _function(spec: FunctionSpec) -> Function:
    return {"parameters": str(spec.signature), "traces": [*map(str, spec.traces)]}


def _spec(spec: rt.TensorSpec) -> Spec:
    array = _array(spec)
    described = Spec(
        tensor=spec.name, dtype=array["dtype"], shape=array["shape"], kind=spec.kind
    )
    if spec.kind != "dense":
        described["components"] = [*map(_spec, spec.components)]
    return described


def _array(spec: rt.TensorSpec | VariableSpec | rt.Tensor) -> Array:
    return {
        "dtype": spec.dtype.name if spec.dtype else None,
        "shape": None if spec.shape is None else list(spec.shape),
    }


def format_inspection(report: Report) -> str:
    lines = [line for graph in report["graphs"] for line in _graph_lines(graph)]
    ops = report["ops"]
    lines.append(f"{count(sum(ops.values()), 'node')} of {count(len(ops), 'op type')}")
    lines += (f"  {number:7,} {name}" for name, number in ops.items())
    missing = ", ".join(report["missing_ops"]) or "none"
    return _printable([*lines, f"Ops that {report['library']} lacks: {missing}"])


def format_checkpoint(report: CheckpointReport) -> str:
    arrays = report["variables"]
    title = f"Checkpoint {report['checkpoint']} of {count(len(arrays), 'array')}"
    return _printable([title, *(f"  {k}: {_show(x)}" for k, x in arrays.items())])


def format_tensors(tensors: Mapping[str, InnerTensor]) -> str:
    return _printable([f"{k} {_show(x)} from {x['op']}" for k, x in tensors.items()])


def _graph_lines(graph: Graph) -> Iterator[str]:
    yield f"Graph tagged {', '.join(graph['tags'])}" if graph["tags"] else "Graph"
    if graph["tensorflow"]:
        yield f"  saved by TensorFlow {graph['tensorflow']}"
    yield from _signature_lines("  ", graph.get("inputs", {}), graph.get("outputs", {}))
    for key, signature in graph["signatures"].items():
        yield f"  signature {key}"
        yield from _signature_lines("    ", **signature)
    for path, function in graph["functions"].items():
        yield f"  function {path}{function['parameters']}"
        yield from (f"    {trace}" for trace in function["traces"])
    for key, variable in graph["variables"].items():
        is_redundant = variable["name"] in (key, "Variable")  # TensorFlow's default.
        name = "" if is_redundant else f", named {variable['name']}"
        yield f"  variable {key}: {_show(variable)}{name}"
    yield from (f"  asset {name}" for name in graph["assets"])


def _signature_lines(
    indent: str, inputs: Mapping[str, Spec], outputs: Mapping[str, Spec]
) -> Iterator[str]:
    for direction, specs in ("input", inputs), ("output", outputs):
        for key, spec in specs.items():
            optional = ", optional" * ("optional" in spec)
            yield f"{indent}{direction:6} {key}: {_show_spec(spec)}{optional}"


def _show_spec(spec: Spec) -> str:
    if spec["kind"] == "dense":
        return _show(spec)
    if spec["dtype"]:
        return f"{spec['kind']} {_show(spec)}"
    return f"{spec['kind']} of {', '.join(map(_show, spec['components']))}"


def _show(array: Array) -> str:
    shape = "of unknown rank" if array["shape"] is None else array["shape"]
    return f"{array['dtype']} {shape}" if array["dtype"] else "unknown"


def _printable(lines: Sequence[str]) -> str:
    """Join lines, escaping any line breaks or terminal codes in a model's names."""
    return "\n".join(
        line if line.isprintable() else line.encode("unicode_escape").decode()
        for line in lines
    )

"""`genop run`: one call of a signature, a saved function or a graph."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import genop_runtime as rt
from genop_runtime._binding.base.errors import MissingOpError
from genop_runtime._toolkit.formats.file_kinds import Kind, ModelFile

from ..files import write_file
from ..messages import GenopError, count, one_line
from . import inner_tensors
from .graph_signatures import infer_signature
from .model_files import find, meta_graphs
from .results import name_outputs, to_json, to_npz

_DEFAULT = "serving_default"


@dataclass(frozen=True)
class Request:
    inputs: Mapping[str, object]
    outputs: Sequence[str]
    """The outputs to return; if empty, all of them."""
    signature: str | None
    function: str | None
    tags: Sequence[str] | None
    op_libraries: Sequence[Path]


def run(path: Path, request: Request, out: Path | None) -> str:
    """Run the model. Return its outputs as JSON, or write them to `out` and say so."""
    if out and out.suffix != ".npz":
        raise GenopError(f"--out {out}: expected a name ending in .npz")
    found = find(path)
    for library in request.op_libraries:
        rt.load_op_library(library)
    try:
        outputs = _run(found, request)
    except MissingOpError as error:  # The runtime's advice is for Python.
        problem = str(error).removesuffix(error.ADVICE)
        raise GenopError(f"{problem}for a custom op, pass --op-library") from None
    except rt.Error as error:
        raise GenopError(one_line(str(error))) from None
    if not out:
        return to_json(outputs)
    write_file(out, to_npz(outputs))
    return f"Wrote {out}, {count(len(outputs), 'output')}."


def default_signature(model: rt.SavedModel) -> str | None:
    keys = [*model.signatures]
    return keys[0] if len(keys) == 1 else _DEFAULT if _DEFAULT in keys else None


def _run(found: ModelFile, request: Request) -> Mapping[str, object]:
    if found.kind is Kind.SAVED_MODEL:
        with rt.load_saved_model(found.path, request.tags) as model:
            return _call(model, request)
    if request.signature or request.function or request.tags:
        raise GenopError(
            f"{found.path} is {found.kind.noun}: --signature, --function and --tag "
            "need a SavedModel"
        )
    return _run_graph(found, request)


def _call(model: rt.SavedModel, request: Request) -> Mapping[str, object]:
    keys, key, function = [*model.signatures], request.signature, request.function
    if key is None and function is None:
        key = default_signature(model)
        if not keys and "__call__" in model.functions:
            function = "__call__"
    if key is not None:
        signature = model.signatures[key]
        inputs = _batched(request.inputs, signature.inputs)
        with _naming(inputs):
            if set(request.outputs) - signature.outputs.keys():
                return inner_tensors.fetch(model, signature, inputs, request.outputs)
            return signature.run(inputs, outputs=request.outputs or None)
    if function is None:
        raise GenopError(
            f"choose a --signature of {keys} or a --function of {[*model.functions]}"
        )
    with _naming(request.inputs):
        outputs = name_outputs(model.functions[function](**request.inputs))
    if unknown := [key for key in request.outputs if key not in outputs]:
        raise GenopError(
            f"{function} has no output {unknown[0]!r}; it has {[*outputs]}"
        )
    return {key: outputs[key] for key in request.outputs or outputs}


def _run_graph(found: ModelFile, request: Request) -> Mapping[str, object]:
    [meta_graph] = meta_graphs(found)
    graph = rt.load_graph(found.path)
    inputs, outputs, _ = infer_signature(meta_graph.graph_def, graph)
    if not (fetches := request.outputs or [*outputs]):
        raise GenopError("the graph has no evident output: name a tensor with --output")
    with rt.Session(graph, config=rt.Config(soft_placement=True)) as session:
        feeds = _batched(request.inputs, inputs)
        try:
            with _naming(feeds):
                return dict(session.run({name: name for name in fetches}, feeds))
        except rt.FailedPreconditionError as error:
            raise error.within(
                f"{found.path} is not frozen, and a graph file holds no state"
            ) from None


@contextmanager
def _naming(inputs: Mapping[str, object]) -> Iterator[None]:
    """Add the inputs' keys to a kernel's error, which names only its node."""
    try:
        yield
    except rt.InvalidArgumentError as error:
        if inputs and "{{node " in str(error):
            raise error.within(f"the model rejects {', '.join(inputs)}") from None
        raise


def _batched(
    inputs: Mapping[str, object], specs: Mapping[str, rt.TensorSpec]
) -> dict[str, object]:
    """Wrap a single file or record in a list, for each input of rank 1."""
    vectors = {key for key, spec in specs.items() if len(spec.shape or ()) == 1}
    return {
        key: [value] if isinstance(value, bytes) and key in vectors else value
        for key, value in inputs.items()
    }

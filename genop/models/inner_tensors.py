"""The tensors inside a signature, for `genop inspect` and `genop run`."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import islice

import genop_runtime as rt

from ..messages import GenopError


def matching(
    model: rt.SavedModel, signature: rt.Signature, glob: str
) -> dict[str, rt.Tensor]:
    """Return the tensors whose name, or whose node's name, matches a glob."""
    inputs: dict[str, object] = {}
    for key, spec in signature.inputs.items():
        parts = tuple(model.graph.tensor(part.name) for part in spec.components)
        inputs[key] = parts[0] if spec.kind == "dense" else parts
    _, tensors = _build(model, signature, inputs)
    return {
        name: tensor
        for name, tensor in tensors.items()
        if fnmatchcase(name, glob) or fnmatchcase(name.rpartition(":")[0], glob)
    }


def fetch(
    model: rt.SavedModel,
    signature: rt.Signature,
    inputs: Mapping[str, object],
    names: Sequence[str],
) -> dict[str, object]:
    """Compute some of a signature's outputs and inner tensors, in one run."""
    outputs, tensors = _build(model, signature, inputs)
    known = {name.removesuffix(":0"): x for name, x in tensors.items()}
    known |= tensors | outputs
    if unknown := [name for name in names if name not in known]:
        raise GenopError(
            f"{signature.key} has no output {unknown[0]!r}; it has {[*outputs]}, and "
            "the tensors that `genop inspect --tensors` lists"
        )
    return dict(model.session.run({name: known[name] for name in names}))


def _build(
    model: rt.SavedModel, signature: rt.Signature, inputs: Mapping[str, object]
) -> tuple[dict[str, rt.Tensor], dict[str, rt.Tensor]]:
    """Return the outputs by key, and by name each tensor that a run can fetch."""
    count = len(model.graph)
    outputs = signature.build(rt.Scope(model.graph).sub_scope("inner"), **inputs)
    added = (y for op in islice(model.graph, count, None) for y in op.outputs)
    tensors = {y.name.partition("/")[2]: y for y in added if not y.dtype.is_opaque}
    return outputs, {k: y for k, y in tensors.items() if not k.startswith("arguments/")}

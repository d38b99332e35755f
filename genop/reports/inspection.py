"""`genop inspect`: a model's signatures and ops."""

from collections.abc import Mapping
from typing import TypedDict

from genop_runtime.protos import Message
from genop_runtime.protos.models import signature_defs, tensor_specs

from ..messages import count
from ..models.graphs import ops_used
from ..ops.sources import Source


class Spec(TypedDict):
    tensor: str
    dtype: str | None
    shape: list[int | None] | None


class Graph(TypedDict):
    tags: list[str]
    tensorflow: str | None
    signatures: dict[str, dict[str, dict[str, Spec]]]
    """By key, then by "inputs" or "outputs", then by name."""


class Report(TypedDict):
    graphs: list[Graph]
    ops: dict[str, int]
    library: str
    missing_ops: list[str]


def inspect(meta_graphs: list[Message], sources: list[Source]) -> Report:
    """`sources` are the library, then any op libraries."""
    used = ops_used(meta_graphs)
    known = {op_def.name for source in sources for op_def in source.op_defs}
    return {
        "graphs": [
            {
                "tags": sorted(meta.meta_info_def.tags),
                "tensorflow": meta.meta_info_def.tensorflow_version or None,
                "signatures": {
                    key: {"inputs": _specs(s.inputs), "outputs": _specs(s.outputs)}
                    for key, s in signature_defs(meta).items()
                },
            }
            for meta in meta_graphs
        ],
        "ops": dict(sorted(used.items(), key=lambda item: (-item[1], item[0]))),
        "library": sources[0].label,
        "missing_ops": sorted(used.keys() - known),
    }


def _specs(infos: Mapping[str, Message]) -> dict[str, Spec]:
    return {
        key: {
            "tensor": spec.name,
            "dtype": spec.dtype.name if spec.dtype else None,
            "shape": None if spec.shape is None else list(spec.shape),
        }
        for key, spec in tensor_specs(infos).items()
    }


def format_inspection(report: Report) -> str:
    lines = []
    for graph in report["graphs"]:
        if graph["tags"]:
            lines.append(f"Graph tagged {', '.join(graph['tags'])}")
        for key, signature in graph["signatures"].items():
            lines.append(f"  signature {key}")
            for side, specs in signature.items():
                for name, spec in specs.items():
                    shape = (
                        "of unknown rank" if spec["shape"] is None else spec["shape"]
                    )
                    lines.append(f"    {side[:-1]:6} {name}: {spec['dtype']} {shape}")
    ops = report["ops"]
    lines.append(f"{count(sum(ops.values()), 'node')} of {count(len(ops), 'op type')}")
    lines += (f"  {number:7,} {name}" for name, number in ops.items())
    missing = ", ".join(report["missing_ops"]) or "none"
    return "\n".join([*lines, f"Ops that {report['library']} lacks: {missing}"])

"""The cost of adding a gradient, for each variable or level, at ten times the size."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import genop_ops as ops
import genop_runtime as rt

from .exports import exported
from .measure import Case, Work, scaling

Weights = Sequence[rt.Variable[rt.Float32]]


def chain(weights: Weights, y: rt.Tensor, s: rt.Scope) -> rt.Tensor:
    for weight in weights:
        y = ops.tanh(s, y * weight.read(s))
    return y


def start(size: int) -> tuple[rt.Scope, rt.Tensor, Weights]:
    x = ops.placeholder(s := rt.Scope(), rt.float32, shape=[])
    return s, x, [rt.Variable(s, 1.0) for _ in range(size)]


def loop(folder: Path, size: int) -> Work:
    s, x, weights = start(size)
    _, y = rt.while_loop(
        s, lambda s, i, y: i < 3, lambda s, i, y: (i + 1, chain(weights, y, s)), (0, x)
    )
    return partial(rt.gradients, s, y, weights)


def branch(folder: Path, size: int) -> Work:
    s, x, weights = start(size)
    y = rt.cond(s, x > 0, partial(chain, weights, x), lambda s: x)
    return partial(rt.gradients, s, y, weights)


def nested(folder: Path, depth: int) -> Work:
    def level(remaining: int, y: rt.Tensor, s: rt.Scope) -> rt.Tensor:
        if not remaining:
            return y
        return rt.cond(s, y > 0, partial(level, remaining - 1, y * y), lambda s: y)

    s, x, _ = start(0)
    return partial(rt.gradients, s, level(depth, x, s), x)


def loaded(folder: Path, size: int, *, build: bool) -> Work:
    model = rt.load_saved_model(exported(folder, "variables", size))
    s, serve = rt.Scope(model.graph), model.signatures["serving_default"]
    x, y = (model.graph.tensor(z.name) for z in (serve.inputs["x"], serve.outputs["y"]))
    weights = list(model.variables.handles.values())
    return lambda: rt.gradients(s, serve.build(s, x=x)["y"] if build else y, weights)


_BY_VARIABLES = "for each of 200 variables against 20"
CASES: dict[str, Case] = {
    f"gradient of a loop, {_BY_VARIABLES}": scaling(loop, 20),
    f"gradient of a branch, {_BY_VARIABLES}": scaling(branch, 20),
    f"gradient of a signature, {_BY_VARIABLES}": scaling(
        partial(loaded, build=False), 20
    ),
    f"`build` and its gradient, {_BY_VARIABLES}": scaling(
        partial(loaded, build=True), 20
    ),
    "gradient of nested branches, for each of 50 levels against 5": scaling(nested, 5),
}

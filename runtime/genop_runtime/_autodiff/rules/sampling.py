"""Random draws, as functions of their distribution's parameters."""

from ... import _ops as ops
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..registry import Gradients, rule, stops
from .common import cast, sum_to, widened

rule("RandomPoisson", "RandomPoissonV2", "StatelessRandomPoisson")(stops)
rule("StatefulRandomBinomial", "StatelessRandomBinomial")(stops)
rule("SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2")(stops)
rule("StatelessSampleDistortedBoundingBox")(stops)


@rule("RandomGamma", "StatelessRandomGammaV2", "StatelessRandomGammaV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """A draw moves with `alpha` so that it stays at the same quantile."""
    *others, alpha = call.inputs
    slope = ops.random_gamma_grad(s, widened(s, alpha), widened(s, call.outputs[0]))
    return [*[None] * len(others), sum_to(s, dy * cast(s, slope, dy.dtype), alpha)]

"""Random samples, as functions of their distribution's parameters."""

from ..registry import no_gradient
from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import cast, sum_to, upcast

rule("RandomPoisson", "RandomPoissonV2", "StatelessRandomPoisson")(no_gradient)
rule("StatefulRandomBinomial", "StatelessRandomBinomial")(no_gradient)
rule("SampleDistortedBoundingBox", "SampleDistortedBoundingBoxV2")(no_gradient)
rule("StatelessSampleDistortedBoundingBox")(no_gradient)


@rule("RandomGamma", "StatelessRandomGammaV2", "StatelessRandomGammaV3")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    """Implicit reparameterization: the sample keeps its quantile as `alpha` varies."""
    *others, alpha = call.inputs
    dy_dalpha = ops.random_gamma_grad(s, upcast(s, alpha), upcast(s, call.outputs[0]))
    return [*[None] * len(others), sum_to(s, dy * cast(s, dy_dalpha, dy.dtype), alpha)]

"""Differentiating a case with the runtime, in each of the modes."""

import numpy as np

import genop_ops as ops
import genop_runtime as rt
from genop.ops.spelling import function_name
from tests.runtime.toolkit.gradients.cases import Variable, normal, weights


class Trial:
    """A scope of one mode, with a case's inputs in it."""

    def __init__(self, case, mode, point=None):
        self.case, self.mode, self.feeds = case, mode, {}
        self.scope = rt.EagerScope() if mode == "eager" else rt.Scope()
        self.xs = [self._input(x, True) for x in point or case.point]

    def _input(self, value, moves):
        if isinstance(value, Variable):
            return rt.Variable(self.scope, value.value)
        constant = self.scope.constant(value)
        if self.mode == "eager" or (self.mode == "static" and not moves):
            return constant
        shapes = {"static": value.shape, "unknown sizes": [None] * value.ndim}
        fed = ops.placeholder(self.scope, constant.dtype, shape=shapes.get(self.mode))
        self.feeds[fed] = value
        return fed

    def call(self, s, *xs):
        remaining = iter(xs)

        def convert(value, moves):
            x = next(remaining) if moves else self._input(value, False)
            return x.handle if isinstance(x, rt.Variable) else x

        function = getattr(ops, function_name(self.case.op))
        return function(s, **self.case.arguments(convert))

    def results(self, s, *xs):
        return self.case.results(self.call(s, *xs))

    def grads(self, s, function, xs, grad_ys):
        _, found = rt.value_and_gradients(s, function, xs, grad_ys)
        return [
            (
                ops.zeros_like(s, x.read(s) if isinstance(x, rt.Variable) else x)
                if dx is None
                else dx
            )
            for x, dx in zip(xs, found, strict=True)
        ]

    def run(self, tensors):
        if self.mode == "eager":
            return [np.asarray(tensor.numpy()) for tensor in tensors]
        with rt.Session(self.scope.graph) as session:
            session.initialize()
            return list(map(np.asarray, session.run(tensors, self.feeds)))


class Derivative:
    """The first or second derivative of a case, with random weights on the results.

    The second is that of the gradient of the results' squares, so that what flows into
    the op's rule depends on the inputs too.
    """

    def __init__(self, case, order):
        self.case, self.order = case, order
        trial = Trial(case, "eager")
        self._inner_grad_ys = weights(trial.run(trial.results(trial.scope, *trial.xs)))
        self.values = self._values(case.point)
        self.grad_ys = weights(self.values)
        assert self.values and case.point, "the case has nothing to differentiate"

    def _function(self, trial):
        def squares(s, *xs):
            return [y * y for y in trial.results(s, *xs)]

        def grads(s, *xs):
            return trial.grads(s, squares, xs, self._inner_grad_ys)

        return trial.results if self.order == 1 else grads

    def _values(self, point):
        trial = Trial(self.case, "eager", point)
        return trial.run(self._function(trial)(trial.scope, *trial.xs))

    def by_rules(self, mode):
        trial = Trial(self.case, mode)
        found = trial.grads(trial.scope, self._function(trial), trial.xs, self.grad_ys)
        for x, dx in zip(trial.xs, found):
            assert dx.dtype is x.dtype
            assert dx.shape == x.shape or mode.startswith("unknown")
        return trial.run(found)

    def by_differences(self, index, step):
        """Random directions for one input, each with a directional derivative."""
        random, point = np.random.RandomState(2), self.case.point
        x = array_of(point[index])

        def values(move):
            moved = np.asarray(x + move, x.dtype)
            point[index] = (
                Variable(moved) if isinstance(point[index], Variable) else moved
            )
            return _joined(self._values(point))

        for _ in range(2):
            direction = normal(*x.shape, dtype=x.dtype, random=random)
            ahead, behind = values(step * direction), values(-step * direction)
            moves = ahead != behind  # The others may be infinite, or huge.
            grad_ys, ahead, behind = (
                v[moves] for v in (_joined(self.grad_ys), ahead, behind)
            )
            yield direction, np.vdot(grad_ys, ahead - behind).real / (2 * step), ahead


def _joined(arrays):
    return np.concatenate([array.astype(complex).ravel() for array in arrays])


def array_of(x):
    return x.value if isinstance(x, Variable) else x

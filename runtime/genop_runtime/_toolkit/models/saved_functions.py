"""Calling a model's saved `tf.function`s."""

from collections.abc import Mapping
from inspect import BoundArguments

from ..._binding import Scope, Tensor
from ..._binding.base.errors import ArgumentTypeError, Error, UnimplementedError
from ..._binding.c.ownership import CWrapper
from ..._binding.values.host import Value
from ..._binding.values.nests import map_structure
from .. import ops
from ..control_flow.function import GraphFunction
from ..formats.object_graph import ObjectGraph
from ..formats.specs import LEAF_TYPES, Structure, TensorSpec, components_in
from ..formats.traces import Trace
from ..sessions.interrupts import PreparedStep
from . import building
from .captures import Captures
from .composites import from_components
from .matching import MatchLevel, match_arguments, summarize


class SavedFunction(CWrapper):
    """A saved `tf.function`, which takes and returns arrays in place of tensors."""

    def __init__(self, objects: ObjectGraph, captures: Captures, node_id: int) -> None:
        spec = objects.function(node_id)
        self.name = objects.paths[node_id]
        """Its attribute path."""
        self.traces = spec.traces
        """The combinations of arguments that it was saved for."""
        self.__signature__ = spec.signature
        self._levels = [x for x in MatchLevel if spec.converts or x < MatchLevel.CAST]
        self._expected = {x.name: self._by_position(x.arguments) for x in spec.traces}
        self._captures = captures
        self._steps: dict[str, PreparedStep] = {}

    def __call__(self, /, *args: object, **kwargs: object) -> Value:
        trace, feeds = self._choose_trace(args, kwargs)
        session = self._captures.session
        session.connection.live()
        step = self._steps.get(trace.name) or self._prepare(trace)
        arrays = iter(step.run(feeds, session.options()))

        def fill(x: object) -> object:
            return from_components(x, arrays) if isinstance(x, TensorSpec) else x

        return map_structure(fill, trace.result, LEAF_TYPES)

    def build(self, scope: Scope, /, *args: object, **kwargs: object) -> Value:
        """Add its nodes to a scope of the model's graph, as `Signature.build` does.

        The trace is chosen as for a call. The result has the trace's structure or, if
        that holds no tensor, is the operation that runs it.
        """
        scope = building.checked_scope(scope, self._captures.session.graph)
        result = self.traces[0].result if self.traces else None
        try:
            scope.error_state.check()
            trace, values = self._choose_trace(args, kwargs)
            function, captures = self._function(trace)
            specs, result = components_in(self._expected[trace.name]), trace.result
            inputs = building.arguments(scope, specs, values, [self.name] * len(specs))
            return building.build_function(scope, function, inputs + captures, result)
        except Error as error:
            scope.error_state.raise_or_defer(error, "build")
            return building.unbuilt(scope, result)

    def _choose_trace(
        self, args: tuple[object, ...], kwargs: Mapping[str, object]
    ) -> tuple[Trace, list[object]]:
        try:
            given = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise self._mismatch_error(str(error)) from None
        explicit = set(given.arguments)
        given.apply_defaults()
        for level in self._levels:
            for trace in self.traces:
                feeds = self._match(trace, given.arguments, explicit, level)
                if feeds is not None:
                    return trace, feeds
        shown = [repr(summarize(value)) for value in args]
        shown += (f"{key}={summarize(value)!r}" for key, value in kwargs.items())
        raise self._mismatch_error(f"no trace fits ({', '.join(shown)})")

    def _match(
        self,
        trace: Trace,
        given: Mapping[str, object],
        explicit: set[str],
        level: MatchLevel,
    ) -> list[object] | None:
        # An argument that the trace omitted must equal the parameter's default.
        for name in explicit - trace.arguments.keys():
            default = self.__signature__.parameters[name].default
            if match_arguments(default, given[name], level) is None:
                return None
        traced = {name: given[name] for name in trace.arguments}
        expected = self._expected[trace.name]
        return match_arguments(expected, self._by_position(traced), level)

    def _by_position(self, arguments: Mapping[str, object]) -> Structure:
        """Return (args, kwargs) in TensorFlow's order, with the keywords sorted."""
        bound = BoundArguments(self.__signature__, arguments)  # type: ignore[arg-type]
        return bound.args, dict(sorted(bound.kwargs.items()))

    def _function(self, trace: Trace) -> tuple[GraphFunction, list[Tensor]]:
        """Return a trace's function and captures, if its specs describe its tensors."""
        try:
            function, captures = self._captures.function(trace.name)
        except Error as error:
            raise error.within(self.name) from None
        taken = len(function.input_dtypes) - len(captures)
        dtypes, results = function.input_dtypes[:taken], function.output_dtypes
        expected = [
            len(components_in(x)) for x in (self._expected[trace.name], trace.result)
        ]
        is_opaque = any(dtype.is_opaque for dtype in (*dtypes, *results))
        if is_opaque or [len(dtypes), len(results)] != expected:
            raise UnimplementedError(
                f"{self.name}{trace} takes or returns a value that has no host form"
            )
        return function, captures

    def _prepare(self, trace: Trace) -> PreparedStep:
        captures = self._captures
        inputs = components_in(self._expected[trace.name])
        with captures.state.lock:
            function, captured = self._function(trace)
            fed = [
                ops.placeholder(captures.scope, dtype, shape=spec.shape)
                for dtype, spec in zip(function.input_dtypes, inputs)
            ]
            call = captures.call(function, [*fed, *captured])
        labels = [self.name] * len(fed)
        targets = [] if call.outputs else [call]
        step = captures.session.step(call.outputs, fed, targets, labels)
        return self._steps.setdefault(trace.name, step)

    def _mismatch_error(self, why: str) -> Error:
        if not self.traces:
            return ArgumentTypeError(
                f"{self.name} was saved without a trace: give it an input_signature, "
                "or call it before saving"
            )
        traces = self._format_traces()
        return ArgumentTypeError(f"{self.name}: {why}. It was saved for:{traces}")

    def _format_traces(self) -> str:
        return "".join(f"\n  {trace}" for trace in self.traces)

    def __repr__(self) -> str:
        return f"<SavedFunction {self.name}{self._format_traces()}>"

"""Calling a model's saved `tf.function`s."""

from collections.abc import Mapping
from inspect import BoundArguments

from .. import _ops as ops
from .._c.ownership import Handle
from .._graph.steps import Step
from .._values.host import Value
from .._values.nests import map_structure
from ..errors import ArgumentTypeError, Error, UnimplementedError
from ..protos.functions import Trace
from ..protos.objects import ObjectGraph
from ..protos.specs import LEAF_TYPES, Structure, TensorSpec, components_in
from .captures import Captures
from .composites import join
from .matching import Fit, feeds_for, outline


class SavedFunction(Handle):
    """Takes and gives what its Python original did, with arrays in place of tensors."""

    def __init__(self, objects: ObjectGraph, captures: Captures, number: int) -> None:
        spec = objects.function(number)
        self.name = objects.paths[number]
        """Its attribute path."""
        self.traces = spec.traces
        """The combinations of arguments that it was saved for."""
        self.__signature__ = spec.signature
        self._fits = [fit for fit in Fit if spec.converts or fit < Fit.CAST]
        self._captures = captures
        self._steps: dict[str, Step] = {}

    def __call__(self, /, *args: object, **kwargs: object) -> Value:
        trace, feeds = self._choose(args, kwargs)
        session = self._captures.session.live()
        step = self._steps.get(trace.name) or self._prepare(trace)
        arrays = iter(step.run(session, feeds))
        return map_structure(
            lambda leaf: join(leaf, arrays) if isinstance(leaf, TensorSpec) else leaf,
            trace.result,
            LEAF_TYPES,
        )

    def _choose(
        self, args: tuple[object, ...], kwargs: Mapping[str, object]
    ) -> tuple[Trace, list[object]]:
        try:
            given = self.__signature__.bind(*args, **kwargs)
        except TypeError as error:
            raise self._misfit(str(error)) from None
        explicit = set(given.arguments)
        given.apply_defaults()
        for fit in self._fits:
            for trace in self.traces:
                feeds = self._feeds(trace, given.arguments, explicit, fit)
                if feeds is not None:
                    return trace, feeds
        shown = [repr(outline(value)) for value in args]
        shown += (f"{key}={outline(value)!r}" for key, value in kwargs.items())
        raise self._misfit(f"no trace fits ({', '.join(shown)})")

    def _feeds(
        self, trace: Trace, given: Mapping[str, object], explicit: set[str], fit: Fit
    ) -> list[object] | None:
        left_at_default = explicit - trace.arguments.keys()  # When it was traced.
        for name in left_at_default:
            default = self.__signature__.parameters[name].default
            if feeds_for(default, given[name], fit) is None:
                return None
        traced = {name: given[name] for name in trace.arguments}
        return feeds_for(self._in_order(trace.arguments), self._in_order(traced), fit)

    def _in_order(self, arguments: Mapping[str, object]) -> Structure:
        """As TensorFlow flattens them: by position, then the rest by keyword."""
        bound = BoundArguments(self.__signature__, arguments)  # type: ignore[arg-type]
        return bound.args, dict(sorted(bound.kwargs.items()))

    def _prepare(self, trace: Trace) -> Step:
        captures = self._captures
        inputs = components_in(self._in_order(trace.arguments))
        with captures.store.lock:
            function = captures.store.function(trace.name)
            taken = len(function.input_dtypes) - len(trace.captures)
            dtypes, results = function.input_dtypes[:taken], function.output_dtypes
            expected = len(inputs), len(components_in(trace.result))
            is_opaque = any(dtype.is_opaque for dtype in (*dtypes, *results))
            if is_opaque or (len(dtypes), len(results)) != expected:
                raise UnimplementedError(
                    f"{self.name}{trace} takes or gives a value that has no host form"
                )
            fed = [
                ops.placeholder(captures.scope, dtype, shape=spec.shape)
                for dtype, spec in zip(dtypes, inputs, strict=True)
            ]
            try:
                call = captures.call(trace.name, fed)
            except Error as error:
                raise error.within(self.name) from None
        labels = [self.name] * len(fed)
        step = Step(
            call.graph, call.outputs, fed, [] if call.outputs else [call], labels
        )
        return self._steps.setdefault(trace.name, step)

    def _misfit(self, why: str) -> Error:
        if not self.traces:
            return ArgumentTypeError(
                f"{self.name} was saved without a trace: give it an input_signature, "
                "or call it before saving"
            )
        return ArgumentTypeError(
            f"{self.name}: {why}. It was saved for:{self._listing()}"
        )

    def _listing(self) -> str:
        return "".join(f"\n  {trace}" for trace in self.traces)

    def __repr__(self) -> str:
        return f"<SavedFunction {self.name}{self._listing()}>"

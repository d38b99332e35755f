"""Calling a model's signatures."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NoReturn, TypeAlias

from ..._binding import Scope, Tensor
from ..._binding.base.errors import ArgumentTypeError, Error, NameNotFoundError
from ..._binding.c.ownership import CWrapper
from ..._binding.values.host import Value
from ..formats.meta_graphs import SignatureSpec
from ..formats.specs import TensorSpec
from ..sessions.interrupts import PreparedStep
from ..sessions.session import Session
from .composites import Ragged, Sparse, components, from_components, to_components

_StepAndOutputs: TypeAlias = tuple[PreparedStep, Mapping[str, TensorSpec]]


class Signature(CWrapper):
    """A model's entry point. It takes arrays by keyword, and returns a dict."""

    def __init__(
        self, key: str, spec: SignatureSpec, session: Session, node: str | None
    ) -> None:
        self.key = key
        """Its key in `SavedModel.signatures`."""
        self.inputs = spec.inputs
        """The spec of each input, by name."""
        self.outputs = spec.outputs
        """The spec of each output, by name."""
        self.defaults = spec.defaults
        """The value of each input that a call may leave out."""
        self._session = session
        self._node = node
        self._steps: dict[tuple[str, ...] | None, _StepAndOutputs] = {}
        specs = *self.inputs.values(), *self.outputs.values()
        self._is_dense = all(each.kind == "dense" for each in specs)

    def __call__(self, only: object = None, /, **arrays: object) -> dict[str, Value]:
        """Call it with inputs by keyword, or with a single input by position."""
        if only is not None:
            if arrays or len(self.inputs) != 1:
                raise ArgumentTypeError(
                    f"{self.key} takes ({_describe(self.inputs)}), by keyword"
                )
            arrays = dict.fromkeys(self.inputs, only)
        return self.run(arrays)

    def run(
        self,
        inputs: Mapping[str, object],
        *,
        outputs: Iterable[str] | None = None,
        timeout: float | None = None,
    ) -> dict[str, Value]:
        """Call it with a dict, whose keys need not be valid names.

        Args:
            outputs: The outputs to return, if not all.
            timeout: Seconds until DeadlineExceededError.
        """
        if type(inputs) is not dict or inputs.keys() != self.inputs.keys():
            inputs = self._complete_inputs(inputs)
        if outputs is not None:
            outputs = (outputs,) if isinstance(outputs, str) else tuple(outputs)
        options = self._session.options(timeout)
        step, specs = self._steps.get(outputs) or self._prepare(outputs)
        if self._is_dense:
            feeds = [inputs[key] for key in self.inputs]
            return dict(zip(specs, step.run(feeds, options), strict=True))
        feeds = [x for key in self.inputs for x in self._components(key, inputs[key])]
        results = iter(step.run(feeds, options))
        return {key: from_components(spec, results) for key, spec in specs.items()}

    def build(self, scope: Scope, /, **inputs: object) -> dict[str, Tensor]:
        """Add its nodes to a scope of the model's graph, and return its outputs.

        The inputs are tensors or host values. The nodes keep their names under the
        scope's prefix, and use the model's own variables, tables and assets. A ragged
        or sparse value is the tuple of its components.
        """
        from .building import build_signature  # A call needs none of that.

        def components() -> list[object]:
            given = self._complete_inputs(inputs)
            return [x for key in self.inputs for x in self._components(key, given[key])]

        return build_signature(scope, self, self._session.graph, components)

    def _prepare(self, keys: tuple[str, ...] | None) -> _StepAndOutputs:
        outputs = self.outputs if keys is None else {k: self._output(k) for k in keys}
        fed = [(k, part) for k, spec in self.inputs.items() for part in spec.components]
        step = self._session.step(
            [part.name for spec in outputs.values() for part in spec.components],
            [part.name for _, part in fed],
            [self._node] if self._node and not outputs else [],  # For side effects.
            labels=[f"{self.key}: {key}" for key, _ in fed],
        )
        return self._steps.setdefault(keys, (step, outputs))

    def _components(self, key: str, value: object) -> Sequence[object]:
        try:
            return to_components(self.inputs[key], value)
        except Error as error:
            raise error.within(f"{self.key}: {key}") from None

    def _complete_inputs(self, given: Mapping[str, object]) -> Mapping[str, object]:
        """Add defaults, expand composite values, and check the keys."""
        if not isinstance(given, Mapping):
            raise ArgumentTypeError(
                f"inputs must be a dict, not {type(given).__name__}"
            )
        if not given.keys() <= self.inputs.keys():
            given = self._restore_keys(given)
        inputs = {**self.defaults, **given}
        for key, value in given.items():
            # TF2 exports a composite input `x` as the dense inputs x, x_1, x_2...
            if isinstance(value, Ragged | Sparse) and f"{key}_1" not in given:
                if key in self.inputs and self.inputs[key].kind == "dense":
                    inputs[key], *others = components(value)
                    inputs |= {f"{key}_{n}": part for n, part in enumerate(others, 1)}
        if inputs.keys() != self.inputs.keys():
            raise ArgumentTypeError(
                f"{self.key} takes ({_describe(self.inputs)}), "
                f"but was given ({', '.join(map(str, inputs))})"
            )
        return inputs

    def _restore_keys(self, given: Mapping[str, object]) -> Mapping[str, object]:
        """Map `a_b` to a key such as "a/b", as TensorFlow's Python does."""
        names = {key: re.sub(r"\W", "_", key) for key in self.inputs.keys() - given}
        keys = {name: key for key, name in names.items() if name not in self.inputs}
        is_ambiguous = len({*names.values()}) < len(names)
        return given if is_ambiguous else {keys.get(k, k): x for k, x in given.items()}

    def _output(self, key: str) -> TensorSpec:
        if key not in self.outputs:
            raise NameNotFoundError(
                f"{self.key} has no output {key!r}; it has {[*self.outputs]}"
            )
        return self.outputs[key]

    def __repr__(self) -> str:
        inputs, outputs = _describe(self.inputs), _describe(self.outputs)
        return f"<Signature {self.key}({inputs}) -> ({outputs})>"


class Signatures(dict[str, Signature]):
    def __missing__(self, key: str) -> NoReturn:
        others = [*self] or "none: see model.functions"
        raise NameNotFoundError(f"the model has no signature {key!r}; it has {others}")


def _describe(specs: Mapping[str, TensorSpec]) -> str:
    return ", ".join(f"{key}: {spec}" for key, spec in specs.items())

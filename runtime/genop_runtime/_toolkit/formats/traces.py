"""Reading a saved `tf.function`: its Python parameters and its traces."""

from __future__ import annotations

import inspect
import re
from collections.abc import Mapping
from inspect import Parameter
from keyword import iskeyword
from typing import NamedTuple

from ..._binding import protos
from ..._binding.base.dtype import from_code
from .call_types import CallTypes
from .specs import Structure, TensorSpec, components_in, show, specs_in, structure

_ANY_ARGUMENTS = inspect.signature(lambda *args, **kwargs: None)


class Trace(NamedTuple):
    """A concrete function: the graph for one combination of arguments."""

    name: str
    """The name of its FunctionDef, which takes the arguments and then the captures."""
    arguments: Mapping[str, Structure]
    """By parameter name. A call must pass an equal value for any Python value."""
    result: Structure
    captures: tuple[int, ...]
    """The node ids of the variables, tables, assets and constants that it uses."""

    @property
    def call_types(self) -> CallTypes:
        return CallTypes.of(self.arguments, {"result": self.result})

    def __str__(self) -> str:
        arguments = (f"{name}={show(nest)}" for name, nest in self.arguments.items())
        return f"({', '.join(arguments)}) -> {show(self.result)}"


class FunctionSpec(NamedTuple):
    signature: inspect.Signature
    """The parameters and their defaults, without `self`."""
    traces: tuple[Trace, ...]
    converts: bool
    """Whether it has an `input_signature`, to whose dtypes arrays are converted."""


def function_spec(
    saved: protos.SavedObject, meta_graph: protos.MetaGraphDef
) -> FunctionSpec:
    """Describe a SavedObject that is a function or a bare concrete function."""
    if saved.HasField("bare_concrete_function"):
        return _bare_function_spec(saved.bare_concrete_function, meta_graph)
    spec, names = saved.function.function_spec, saved.function.concrete_functions
    converts = structure(spec.input_signature) is not None
    try:
        signature = _signature(spec)
        traces = [_trace(name, signature, meta_graph) for name in names]
    except (TypeError, ValueError):  # A decorator can hide the true parameters.
        signature = _ANY_ARGUMENTS
        traces = [_trace(name, signature, meta_graph) for name in names]
    return FunctionSpec(signature, tuple(traces), converts)


def _signature(spec: protos.FunctionSpec) -> inspect.Signature:
    declared = structure(spec.fullargspec)
    names = declared.args[spec.is_method or declared.args[:1] == ["self"] :]
    defaults = dict(zip(names[::-1], (declared.defaults or ())[::-1], strict=False))
    defaults |= declared.kwonlydefaults or {}
    kinds = [
        *((name, Parameter.POSITIONAL_OR_KEYWORD) for name in names),
        (declared.varargs, Parameter.VAR_POSITIONAL),
        *((name, Parameter.KEYWORD_ONLY) for name in declared.kwonlyargs or ()),
        (declared.varkw, Parameter.VAR_KEYWORD),
    ]
    return inspect.Signature(
        [
            Parameter(name, kind, default=defaults.get(name, Parameter.empty))
            for name, kind in kinds
            if name
        ]
    )


def _trace(
    name: str,
    signature: inspect.Signature,
    meta_graph: protos.MetaGraphDef,
    given: Structure = None,
) -> Trace:
    saved = meta_graph.object_graph_def.concrete_functions[name]
    args, kwargs = given or structure(saved.canonicalized_input_signature)
    arguments = signature.bind_partial(*args, **kwargs).arguments
    result = structure(saved.output_signature)
    return Trace(name, arguments, result, tuple(saved.bound_inputs))


def _bare_function_spec(
    bare: protos.SavedObject.BareConcreteFunction, meta_graph: protos.MetaGraphDef
) -> FunctionSpec:
    """Describe a concrete function saved alone. Its Python arguments are optional."""
    name = bare.concrete_function_name
    try:
        signature = _signature(bare.function_spec)
        trace = _trace(name, signature, meta_graph)
    except (AttributeError, TypeError, ValueError):
        return _flat_function_spec(bare, meta_graph)
    fixed = {k: v for k, v in trace.arguments.items() if not specs_in(v)}
    parameters = [
        parameter.replace(default=fixed.get(key, Parameter.empty))
        for key, parameter in signature.parameters.items()
    ]
    # A fixed argument may precede a tensor, which Python forbids for a default.
    signature = inspect.Signature(parameters, __validate_parameters__=False)
    return FunctionSpec(signature, (trace,), converts=True)


def _flat_function_spec(
    bare: protos.SavedObject.BareConcreteFunction, meta_graph: protos.MetaGraphDef
) -> FunctionSpec:
    """Describe a trace without Python parameters, as from TF1: it takes tensors."""
    name = bare.concrete_function_name
    saved = meta_graph.object_graph_def.concrete_functions[name]
    specs = components_in(structure(saved.canonicalized_input_signature))
    if len(specs) != len(bare.argument_keywords):
        library = meta_graph.graph_def.library.function
        inputs = next(
            f.signature.input_arg for f in library if f.signature.name == name
        )
        explicit = inputs[: len(inputs) - len(saved.bound_inputs)]
        specs = [TensorSpec("", from_code(arg.type), None) for arg in explicit]
    names = [re.sub(r"\W|^(?=\d)", "_", key) for key in bare.argument_keywords]
    names = [f"{key}_" if iskeyword(key) else key for key in names]
    signature = _ANY_ARGUMENTS
    if len(set(names)) == len(names) == len(specs):
        kind = Parameter.POSITIONAL_OR_KEYWORD
        signature = inspect.Signature([Parameter(key, kind) for key in names])
    trace = _trace(name, signature, meta_graph, (specs, {}))
    return FunctionSpec(signature, (trace,), converts=True)

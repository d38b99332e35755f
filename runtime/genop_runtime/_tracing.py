"""Tracing Python callables into TensorFlow functions."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from ._attrs import as_list, encode_type
from ._capi import NULL, checked, lib, owned, text
from ._functions import Function
from ._graph import Graph, Operation
from ._scope import Scope
from .dtypes import DType
from .errors import UnimplementedError


class _FunctionGraph(Graph):
    _foreign_hint = ": to use an outer tensor in a function, pass it as an argument"
    _is_function = True


def function(fn: Callable[..., Any], input_dtypes: Sequence[DType]) -> Function:
    """Trace `fn(scope, *args)`, once and now, into a value for function attrs.

    `fn` returns a tensor, a host value, or a list or tuple of them. Ops without
    outputs run on every call, as does an Operation among the returned values.
    """
    graph = _FunctionGraph()
    scope = Scope(graph)
    arguments = [
        scope._node("Placeholder", dtype=encode_type(dtype)).outputs[0]
        for dtype in as_list(input_dtypes)
    ]
    values, effects = split_results(scope, fn(scope, *arguments))
    outputs = [scope._tensor(value) for value in values]
    callees = tuple(filter(None, graph._functions.values()))
    if len(callees) < len(graph._functions):
        raise UnimplementedError("a function cannot import a GraphDef with functions")
    scope.finalize()
    name = re.sub(r"[^A-Za-z0-9_]|^[^A-Za-z]+", "", getattr(fn, "__name__", ""))
    pointer = checked(
        lib.TF_GraphToFunctionWithControlOutputs,
        graph._c,
        (name or "function").encode(),
        True,  # Append a hash of the body to the name.
        -1,  # Take every operation.
        NULL,
        len(arguments),
        [tensor._c for tensor in arguments],
        len(outputs),
        [tensor._c for tensor in outputs],
        NULL,
        len(effects),
        [operation._c for operation in effects],
        NULL,
        NULL,
        NULL,
    )
    return Function(
        text(lib.TF_FunctionName(pointer)),
        tuple(tensor.dtype for tensor in arguments),
        tuple(tensor.dtype for tensor in outputs),
        owned(pointer, lib.TF_DeleteFunction),
        callees,
    )


def split_results(scope: Scope, returned: Any) -> tuple[list[Any], Sequence[Operation]]:
    """The values that a callable returned, and the ops that must run beside them."""
    if not isinstance(returned, list | tuple):
        returned = [] if returned is None else [returned]
    effects = [item for item in returned if isinstance(item, Operation)]
    if isinstance(scope._owner, Graph):  # An op without outputs exists for its effect.
        prefix = scope._prefix.decode()
        built = (op for op in scope.graph if op.name.startswith(prefix))
        effects += (op for op in built if not op.outputs and not op.control_outputs)
    values = [item for item in returned if not isinstance(item, Operation)]
    return values, scope._own(*effects)

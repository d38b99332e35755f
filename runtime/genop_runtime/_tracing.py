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


class _FunctionGraph(Graph):
    _foreign_hint = ": to use an outer tensor in a function, pass it as an argument"


def function(fn: Callable[..., Any], input_dtypes: Sequence[DType]) -> Function:
    """Trace `fn(scope, *args)`, once and now, into a value for function attrs.

    `fn` returns a tensor, a host value, or a list or tuple of them. An Operation among
    them is no output, but runs on every call.
    """
    graph = _FunctionGraph()
    scope = Scope(graph)
    arguments = [
        scope._node("Placeholder", dtype=encode_type(dtype)).outputs[0]
        for dtype in as_list(input_dtypes)
    ]
    returned = fn(scope, *arguments)
    if not isinstance(returned, list | tuple):
        returned = [] if returned is None else [returned]
    effects = scope._own(*(item for item in returned if isinstance(item, Operation)))
    outputs = [
        scope._tensor(item) for item in returned if not isinstance(item, Operation)
    ]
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
        tuple(filter(None, graph._functions.values())),
    )

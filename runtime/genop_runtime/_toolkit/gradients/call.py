"""The record of one executed op, from which its gradient is computed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property

from ..._binding import protos
from ..._binding.base.errors import NameNotFoundError
from ..._binding.core.tensor import Tensor
from ..._binding.op_defs.registry import op_def
from ..._binding.protos.decoding import attr_value
from ..._binding.values.host import Value
from ..control_flow.function import GraphFunction


class Call:
    """A graph's node, or an op that ran eagerly, as a gradient rule sees it."""

    type: str
    """The op's name in the registry, such as "MatMul"."""
    inputs: Sequence[Tensor]
    """Its input tensors, with lists flattened."""
    outputs: Sequence[Tensor]
    """Its output tensors, with lists flattened."""
    needs: Sequence[bool]
    """For each input, whether it requires a gradient. If not, None is a valid one."""
    reached: Sequence[bool]
    """For each output, whether it received a gradient. If not, the rule gets zeros."""
    rereads = False
    """Set by a rule that reads variables again, so that updates wait for it."""

    def __init__(
        self,
        op_type: str,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        read_attrs: Callable[[], Mapping[str, protos.AttrValue]],
        find_function: Callable[[str], GraphFunction],
    ) -> None:
        self.type = op_type
        self.inputs = inputs
        self.outputs = outputs
        self.needs = [True] * len(inputs)
        self.reached = [True] * len(outputs)
        self._read_attrs = read_attrs
        self.find_function = find_function

    @cached_property
    def attrs(self) -> Mapping[str, protos.AttrValue]:
        """The AttrValue message of each attr, those at their defaults included."""
        return {**_defaults(self.type), **self._read_attrs()}

    def attr(self, name: str) -> Value:
        """Return an attr's value, in the form that op functions take."""
        if name not in self.attrs:
            raise NameNotFoundError(
                f"{self.type} has no attr {name!r}; it has {sorted(self.attrs)}"
            )
        return attr_value(self.attrs[name], self.find_function)

    @property
    def rule_name(self) -> str:
        """The name of its gradient rule: the op's type, or a saved node's override."""
        return self.type

    def is_overwritten(self, handle: Tensor) -> bool:
        """Whether a resource may change after this call, and before its gradient."""
        return False

    def __repr__(self) -> str:
        return f"<Call of {self.type}>"


@cache
def _defaults(op_type: str) -> dict[str, protos.AttrValue]:
    attrs = op_def(op_type).attr
    return {a.name: a.default_value for a in attrs if a.HasField("default_value")}

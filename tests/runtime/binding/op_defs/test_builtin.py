"""The ops that the binding declares by hand agree with the library's OpDefs."""

import pytest

import genop_runtime as rt
from genop_runtime._binding.base.dtype import BY_CODE
from genop_runtime._binding.op_defs import builtin
from genop_runtime.wrappers import Op

DECLARED = {
    x
    for x in (*vars(builtin).values(), *builtin.ON_BOOLS.values())
    if isinstance(x, Op)
}


@pytest.mark.parametrize(
    "op", sorted(DECLARED, key=lambda op: op.type), ids=lambda op: op.type
)
def test_a_declaration_fits_its_op_def(op):
    op_def = rt.op_def(op.type)
    for ours, theirs in (op.inputs, op_def.input_arg), (op.outputs, op_def.output_arg):
        assert [(x.dtype, x.length or "") for x in ours] == [
            (x.type_attr or BY_CODE[x.type], x.number_attr) for x in theirs
        ]
    assert [x.name for x in op.inputs] == [x.name for x in op_def.input_arg]
    assert {x.name for x in op_def.attr if not x.HasField("default_value")} <= {
        *op.attrs
    }
    assert op.restated_defaults == []

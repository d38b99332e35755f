import json

import pytest

from genop_runtime._binding.values import fields
from tests.support import python


@pytest.mark.slow
@pytest.mark.wheel
def test_field_numbers_match_tensorflows():
    code = """
        import json, tensorflow as tf
        from tensorflow.core.protobuf import rewriter_config_pb2
        from tensorflow.core.framework import op_def_pb2
        v1 = tf.compat.v1
        classes = [
            *(v1.AttrValue, v1.AttrValue.ListValue, v1.NameAttrList, v1.ConfigProto),
            *(v1.GPUOptions, v1.GraphOptions, v1.OptimizerOptions, v1.RunOptions),
            *(tf.train.ServerDef, rewriter_config_pb2.RewriterConfig),
            op_def_pb2.OpDef.AttrDef,
            type(tensor := tf.make_tensor_proto([1])),
            *(type(tensor.tensor_shape), type(tensor.tensor_shape.dim[0])),
        ]
        def numbers(d):
            named = *d.fields, *d.enum_values_by_name.values()
            return {item.name: item.number for item in named}
        print(json.dumps({c.DESCRIPTOR.name: numbers(c.DESCRIPTOR) for c in classes}))
    """
    theirs = json.loads(python(code).stdout)
    for message, numbers in vars(fields).items():
        if isinstance(numbers, type):
            ours = {k: v for k, v in vars(numbers).items() if k[0] != "_"}
            assert ours == {name: theirs[message][name] for name in ours}

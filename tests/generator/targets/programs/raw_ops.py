"""Calls `tf_ops`, the package of the whole registry."""

import inspect
import warnings

import numpy as np
import pytest
import tensorflow as tf
import tf_ops as ops

from genop.ops.spelling import function_name
from genop.targets.python.names import constant_name
from tests.generator.targets.programs.support import same

warnings.simplefilter("ignore", DeprecationWarning)


def check_every_call_fits_its_wrapper():
    """Each function passes on exactly its wrapper's keywords, under the same names."""
    checked, replaced, graph = 0, set(), tf.Graph()
    for op_type, raw in vars(tf.raw_ops).items():
        function = op_type[0].isupper() and getattr(ops, function_name(op_type), None)
        if function:
            function = inspect.unwrap(function)
            constant = constant_name(function.__name__)
            wrapper, seen = function.__globals__[constant], {}
            attrs = graph.op_def_for_type(op_type).attr
            shapes = (a.default_value for a in attrs if a.type == "shape")
            is_known = any(s.ByteSize() and not s.shape.unknown_rank for s in shapes)
            if wrapper is not inspect.unwrap(raw) and not is_known:
                replaced.add(op_type)

            def record(seen=seen, **keywords):
                seen.update(keywords)
                raise StopIteration

            function.__globals__[constant] = record
            given = {name: name for name in inspect.signature(function).parameters}
            with pytest.raises(StopIteration):
                function(**given)
            function.__globals__[constant] = wrapper
            assert seen.keys() == inspect.signature(raw).parameters.keys(), op_type
            names = {k: v for k, v in seen.items() if isinstance(v, str)}
            assert all(
                k.rstrip("_") == v.rstrip("_") for k, v in names.items()
            ), op_type
            checked += 1
    assert checked > 1400 and replaced == {"Const", "ImageSummary"}, replaced


def check_results():
    x = tf.constant([[1.0, 3.0, 2.0]])
    for run in lambda f: f(), lambda f: tf.function(f)():
        top = run(lambda: ops.top_k_v2(x, 2, **ops.TopKV2Attrs(index_type=tf.int64)))
        assert type(top) is ops.TopKV2Result and top.indices.dtype == tf.int64
        same(top, [[[3, 2]], [[1, 2]]])
        same(run(lambda: ops.split(1, x, 3)), [[[1]], [[3]], [[2]]])
        same(run(lambda: ops.sum(x, axis=[1])), [6])
        same(run(lambda: ops.unique_with_counts([1, 1, 2]).count), [2, 1])
        same(run(lambda: ops.const(np.float32([1, 2]), tf.float32)), [1, 2])
        image = tf.zeros([1, 1, 1, 3])
        expected = tf.function(lambda i: tf.raw_ops.ImageSummary(tag="t", tensor=i))(
            image
        )
        same(run(lambda image=image: ops.image_summary("t", image)), expected)
    double = tf.function(lambda v: v * 2).get_concrete_function(x)
    same(ops.partitioned_call([x], [tf.float32], double), [x * 2])
    assert ops.no_op() is None


def check_ops_that_raw_ops_lacks():
    assert not hasattr(tf.raw_ops, "XlaPad")
    padded = tf.function(lambda: ops.xla_pad([1], 0, [1], [2], [0]), jit_compile=True)
    same(padded(), [0, 1, 0, 0])
    x = tf.constant(1.0)
    negate = tf.function(tf.negative).get_concrete_function(x)
    call = ops._package.by_graph("PartitionedCall")
    same(call(args=[x], Tout=[tf.float32], f=negate, name=None), [-x])
    absent = ops._package.by_wrapper("Absent")
    with pytest.raises(NotImplementedError, match="does not have the op Absent"):
        absent(name=None)


check_every_call_fits_its_wrapper()
check_results()
check_ops_that_raw_ops_lacks()

"""The rules of the tensor-list ops, against finite differences."""

import numpy as np
import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.support import evaluate

POINT = np.random.RandomState(0).standard_normal((3, 2))


def listed(s, x):
    return ops.tensor_list_from_tensor(s, x, [2])


def stacked(s, items):
    return ops.tensor_list_stack(s, items, [2], rt.float64)


def item(s, items, index, shape=-1):
    return ops.tensor_list_get_item(s, items, index, shape, rt.float64)


def shuffled(s, x):
    first = item(s, items := listed(s, x), 0)
    items, last = ops.tensor_list_pop_back(s, items, -1, x.dtype)
    items = ops.tensor_list_set_item(s, items, 1, first * last)
    items = ops.tensor_list_set_item(
        s, items, 4, ops.sin(s, last), resize_if_index_out_of_bounds=True
    )
    items = ops.tensor_list_push_back(s, items, first * first)
    _, again = ops.tensor_list_pop_back(s, items, -1, x.dtype)
    return stacked(s, items) * again


def gather(indices):
    indices = np.int32(indices)
    return lambda s, x: ops.tensor_list_gather(s, listed(s, x), indices, [2], x.dtype)


def scatter(s, x):
    return stacked(s, ops.tensor_list_scatter(s, x, [3, 0, 3], [2]))


def scatter_and_read_one(s, x):
    return item(s, ops.tensor_list_scatter_v2(s, x, [1, 4, 0], [2], 6), 4)


def scatter_into(s, x):
    items = ops.tensor_list_scatter_into_existing_list(
        s, listed(s, x), x * x, [3, 1, 1]
    )
    return stacked(s, items)


def split(s, x, lengths=(1, 0, 2)):
    return ops.tensor_list_split(s, x, [-1, 2], np.int64(lengths))


def concat(s, x):
    return ops.tensor_list_concat(s, split(s, x), x.dtype).tensor


def concat_with_an_unset_item(s, x):
    items, lengths = ops.tensor_list_resize(s, split(s, x), 4), [1, 0, 2, 3]
    return ops.tensor_list_concat_v2(s, items, [-1, 2], lengths, x.dtype).tensor


def concat_lists(s, x):
    items = ops.tensor_list_concat_lists(s, split(s, x), split(s, -x, [2, 1]), x.dtype)
    return item(s, items, 2) * item(s, items, 3)


def resize(size):
    return lambda s, x: stacked(s, ops.tensor_list_resize(s, listed(s, x), size))


PROGRAMS = {
    "push and pop": shuffled,
    "gather": gather([2, 0, 2]),
    "gather nothing": gather([]),
    "scatter": scatter,
    "scatter and read one": scatter_and_read_one,
    "scatter into": scatter_into,
    "split and read one": lambda s, x: item(s, split(s, x), 2),
    "concat": concat,
    "concat with an unset item": concat_with_an_unset_item,
    "concat lists": concat_lists,
    "shrink": resize(2),
    "grow": resize(5),
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_first_and_second_derivatives(s, e, program):
    def loss(s, x):
        return ops.sin(s, program(s, x) + 1)

    def gradient(s, x):
        return rt.value_and_gradients(s, loss, [x])[1][0]

    rt.check_gradients(loss, POINT)
    rt.check_gradients(gradient, POINT)
    x = ops.placeholder(s, rt.float64)
    found = evaluate(s, gradient(s, x), {x: POINT})
    np.testing.assert_allclose(found, gradient(e, POINT).numpy())

"""A script that pickles GradientTape's answers for the cases that it is told."""

import pickle
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf

import genop_runtime as rt
from tests.runtime.toolkit.gradients.cases import Variable, all_cases, weights


def apply(case, xs):
    remaining = iter(xs)

    def convert(value, moves):
        x = next(remaining) if moves else source(value)
        return x.handle if isinstance(x, tf.Variable) else x

    keywords = {name: plain(value) for name, value in case.arguments(convert).items()}
    return case.results(getattr(tf.raw_ops, case.op)(**keywords))


def source(value):
    return (
        tf.Variable(value.value) if isinstance(value, Variable) else tf.constant(value)
    )


def plain(value):
    if isinstance(value, list):
        return list(map(plain, value))
    return tf.as_dtype(value.code) if isinstance(value, rt.DType) else value


def grads(function, xs):
    with tf.GradientTape() as tape:
        tape.watch(xs)
        ys = function(xs)
    grad_ys = [tf.constant(w) for w in weights([np.asarray(y) for y in ys])]
    found = tape.gradient(ys, xs, grad_ys, unconnected_gradients="zero")
    return list(map(tf.convert_to_tensor, found))


def answers(case):
    """The gradients of each order, or what went wrong."""

    def grads_of_squares(xs):
        return grads(lambda xs: [y * y for y in apply(case, xs)], xs)

    functions = [lambda xs: apply(case, xs), grads_of_squares][: 1 + case.how.second]
    try:
        xs = list(map(source, case.point))
        return [list(map(np.asarray, grads(f, xs))) for f in functions]
    except Exception as error:
        return repr(error)


if __name__ == "__main__":
    _, path, *names = sys.argv
    found = {name: answers(all_cases()[name]) for name in names}
    Path(path).write_bytes(pickle.dumps(found))

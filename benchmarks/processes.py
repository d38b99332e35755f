"""The cost of starting a process."""

import sys
from pathlib import Path

from .exports import IMAGE, IMAGES, SEQUENCE, exported
from .measure import Case, Comparison, Trial, per_call, run
from .native import HERE, compiled

_OUR_NODE = """
import genop_ops as ops, genop_runtime as rt
ops.sum(rt.Scope(), [1.0], 0)
"""
_THEIR_NODE = """
import tensorflow as tf
with tf.Graph().as_default():
    tf.raw_ops.Sum(input=[1.0], axis=0)
"""
_OUR_RESULT = """
import sys, numpy as np, genop_runtime as rt
x = np.zeros(list(map(int, sys.argv[2:])), np.float32)
rt.load_saved_model(sys.argv[1]).signatures["serving_default"](x=x)
"""
_THEIR_RESULT = """
import sys, tensorflow as tf
model, x = tf.saved_model.load(sys.argv[1]), tf.zeros(list(map(int, sys.argv[2:])))
[y.numpy() for y in model.signatures["serving_default"](x=x).values()]
"""
_FINE_TUNE = "from benchmarks.fine_tuning import main; main()\n"
# Unlike getrusage, this does not include the peak of the process that forked.
_PRINT_PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
_PYTHON = sys.executable, "-c"
_SIDES = "ours", "theirs"
_ROUNDS = 3


def timed(*command: str | Path) -> Trial:
    return lambda: per_call(lambda: run(*command), 1)


def first_node(folder: Path) -> Comparison:
    ours, theirs = timed(*_PYTHON, _OUR_NODE), timed(*_PYTHON, _THEIR_NODE)
    return Comparison(ours, theirs, rounds=_ROUNDS)


def first_result(name: str, *shape: int) -> Case:
    def comparison(folder: Path) -> Comparison:
        arguments = list(map(str, [exported(folder, name), *shape]))
        return Comparison(
            timed(*_PYTHON, _OUR_RESULT, *arguments),
            timed(*_PYTHON, _THEIR_RESULT, *arguments),
            timed(compiled(HERE / "first_result.c", folder), *arguments),
            timed("env", "GENOP_PURE_PYTHON=1", *_PYTHON, _OUR_RESULT, *arguments),
            _ROUNDS,
        )

    return comparison


def peak(script: str, *arguments: str | Path) -> Trial:
    return lambda: int(run(*_PYTHON, script + _PRINT_PEAK, *arguments)) / 1024


def peak_memory(folder: Path) -> Comparison:
    arguments = exported(folder, "small"), "1"
    ours, theirs = peak(_OUR_RESULT, *arguments), peak(_THEIR_RESULT, *arguments)
    return Comparison(ours, theirs, rounds=1, unit="MB")


def first_gradient(folder: Path) -> Comparison:
    model = list(map(str, [exported(folder, "efficientnet"), *IMAGES]))
    ours, theirs = (timed(*_PYTHON, _FINE_TUNE, side, "1", *model) for side in _SIDES)
    return Comparison(ours, theirs, rounds=_ROUNDS)


def fine_tuning_memory(folder: Path) -> Comparison:
    model = list(map(str, [exported(folder, "efficientnet"), *IMAGES]))
    ours, theirs = (peak(_FINE_TUNE, side, "5", *model) for side in _SIDES)
    return Comparison(ours, theirs, rounds=1, unit="MB")


CASES: dict[str, Case] = {
    "new process to its first node": first_node,
    "new process to a small model's first result": first_result("small", 1),
    "that process's peak memory": peak_memory,
    "new process to MobileNetV2's first result": first_result("mobilenet", *IMAGE),
    "new process to ResNet152's first result": first_result("resnet", *IMAGE),
    "new process to a transformer's first result": first_result(
        "transformer", *SEQUENCE
    ),
    "new process to EfficientNetB0's first gradient": first_gradient,
    "that process's peak memory, after five steps": fine_tuning_memory,
}

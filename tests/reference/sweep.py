"""What the sweeps share. They import TensorFlow, so the tests run them as programs.

The checks run in forked children, so nothing may make a graph before that, not even
`rt.op_def`. The first graph starts the thread that folds constants; a child lacks it,
and oneDNN's kernels wait for it for ever.
"""

import json
import keyword
import multiprocessing
import signal
import sys
from pathlib import Path

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

import genop_ops as ops
import genop_runtime as rt
from genop.ops.overlays import Overlays
from genop.ops.parse import parse_op
from genop.ops.spelling import function_name

OVERLAYS = Overlays()
REACHED_GENOP = multiprocessing.RawValue("b")  # Which side to blame for an abort.
OPS = {
    name: OVERLAYS.apply(parse_op(op_def_registry.get(name)))
    for name in dir(tf.raw_ops)
    if not name.startswith("_")
}


def ours(op):
    REACHED_GENOP.value = True
    return getattr(ops, function_name(op.name))


def theirs(op):
    return getattr(tf.raw_ops, op.name)


class Refused(Exception):
    """The reference refuses the arguments. Any other exception fails the sweep."""


def call_theirs(op, **arguments):
    try:
        return theirs(op)(**arguments)
    except (tf.errors.OpError, NotImplementedError, TypeError, ValueError) as error:
        raise Refused(str(error)) from error


def parameter(member):
    return member.api_name + "_" * keyword.iskeyword(member.api_name)


def for_tensorflow(value):
    if isinstance(value, list | tuple):
        return list(map(for_tensorflow, value))
    if isinstance(value, rt.DType):
        return tf.as_dtype(value.code)
    return value.name if isinstance(value, rt.Function) else value


def flatten(result):
    if isinstance(result, list | tuple):
        return [tensor for item in result for tensor in flatten(item)]
    return [result] if hasattr(result, "dtype") else []


def sweep(check, names):
    """Write each op's verdict as JSON.

    Ops share a child process, and a kernel that is given bad arguments can damage it.
    So an abort, a hang or a difference counts only for the first op of a fresh child.
    """
    verdicts = []
    while pending := names[len(verdicts) :]:
        *sound, last = in_child(check, pending)
        suspect = sound and (last.startswith("DIFFERS") or last.endswith("aborts"))
        verdicts += sound if suspect else [*sound, last]
    Path(sys.argv[1]).write_text(json.dumps(dict(zip(names, verdicts, strict=True))))


def in_child(check, names):
    """The verdicts of one process, up to its first abort, hang or difference."""

    def work():
        for name in names:
            signal.alarm(60)
            REACHED_GENOP.value = False
            try:
                sender.send(check(OPS[name]))
            except Exception as error:
                sender.send(f"DIFFERS: {error!r}"[:300])
                return

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=work)
    child.start()
    sender.close()
    for _ in names:
        try:
            yield (verdict := receiver.recv())
        except EOFError:
            yield "DIFFERS: aborts" if REACHED_GENOP.value else "the reference aborts"
            break
        if verdict.startswith("DIFFERS"):
            break
    child.join()

"""What the sweeps share. They import TensorFlow, so the tests run them as programs."""

import json
import keyword
import multiprocessing
import signal
import sys
from pathlib import Path

import tensorflow as tf

import genop_ops as ops
import genop_runtime as rt
from genop.overlays import Overlays
from genop.parse import parse_op
from genop.python.names import function_name

OVERLAYS = Overlays()
REACHED_GENOP = multiprocessing.RawValue("b")  # Whom to blame for an abort.
OPS = {
    name: OVERLAYS.apply(parse_op(rt.op_def(name)))
    for name in dir(tf.raw_ops)
    if not name.startswith("_")
}


def ours(op):
    REACHED_GENOP.value = True
    return getattr(ops, function_name(op.name))


def theirs(op):
    return getattr(tf.raw_ops, op.name)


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
    """Write each op's verdict as JSON. A child that aborts or hangs is replaced."""

    def work(pending, pipe):
        for name in pending:
            signal.alarm(60)
            REACHED_GENOP.value = False
            try:
                pipe.send(check(OPS[name]))
            except Exception as error:
                pipe.send(f"DIFFERS: {error!r}"[:300])

    verdicts, context = {}, multiprocessing.get_context("fork")
    while pending := names[len(verdicts) :]:
        receiver, sender = context.Pipe(duplex=False)
        child = context.Process(target=work, args=(pending, sender))
        child.start()
        sender.close()
        for name in pending:
            try:
                verdicts[name] = receiver.recv()
            except EOFError:
                ours_did = REACHED_GENOP.value
                verdicts[name] = (
                    "DIFFERS: aborts" if ours_did else "the reference aborts"
                )
                break
        child.join()
    Path(sys.argv[1]).write_text(json.dumps(verdicts))

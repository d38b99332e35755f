"""The cost of whole processes: start-up and generation."""

import shutil
import sys
from pathlib import Path

from .exports import IMAGE, exported
from .measure import Case, Rivals, Trial, per_call, run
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
# Unlike getrusage, this does not include the peak of the process that forked.
_PRINT_PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
_PYTHON = sys.executable, "-c"
_GENERATE = sys.executable, "-m", "genop", "generate", "--out"
_ROUNDS = 3


def timed(*command: str | Path) -> Trial:
    return lambda: per_call(lambda: run(*command), 1)


def generating(target: Path, *flags: str | Path) -> Trial:
    def trial() -> float:
        shutil.rmtree(target, ignore_errors=True)
        return timed(*_GENERATE, target, *flags)()

    return trial


def first_node(folder: Path) -> Rivals:
    ours, theirs = timed(*_PYTHON, _OUR_NODE), timed(*_PYTHON, _THEIR_NODE)
    return Rivals(ours, theirs, rounds=_ROUNDS)


def first_result(name: str, *shape: int) -> Case:
    def rivals(folder: Path) -> Rivals:
        arguments = list(map(str, [exported(folder, name), *shape]))
        return Rivals(
            timed(*_PYTHON, _OUR_RESULT, *arguments),
            timed(*_PYTHON, _THEIR_RESULT, *arguments),
            timed(compiled(HERE / "first_result.c", folder), *arguments),
            timed("env", "GENOP_PURE_PYTHON=1", *_PYTHON, _OUR_RESULT, *arguments),
            _ROUNDS,
        )

    return rivals


def peak_memory(folder: Path) -> Rivals:
    def peak(script: str) -> Trial:
        command = *_PYTHON, script + _PRINT_PEAK, exported(folder, "small"), "1"
        return lambda: int(run(*command)) / 1024

    return Rivals(peak(_OUR_RESULT), peak(_THEIR_RESULT), rounds=1, unit="MB")


def full_generation(folder: Path) -> Rivals:
    black = timed(sys.executable, "-m", "black", "-q", "--no-cache", folder / "package")
    return Rivals(generating(folder / "package"), black, rounds=1)


def unchanged_generation(folder: Path) -> Rivals:
    (ours := timed(*_GENERATE, folder / "package"))()
    return Rivals(ours, timed(*_PYTHON, "import tensorflow"), rounds=_ROUNDS)


def library_generation(folder: Path) -> Rivals:
    source = HERE.parent / "examples" / "custom_op" / "zero_out.cc"
    library = compiled(source, folder, "-std=c++17", "-shared", "-fPIC")
    ours = generating(folder / "custom", "--op-library", library)
    return Rivals(ours, timed(*_PYTHON, "import tensorflow"), rounds=_ROUNDS)


def scaling(folder: Path) -> Rivals:
    from genop.ops import sources
    from genop_runtime import protos

    op_defs = list(sources.bundled().op_defs)

    def generate(count: int) -> float:
        op_list = protos.new("OpList")
        for index in range(count):
            copy, place = divmod(index, len(op_defs))
            op_list.op.append(op_defs[place])
            op_list.op[-1].name += f"Copy{copy}"
        (registry := folder / "ops.pb").write_bytes(op_list.SerializeToString())
        return generating(folder / "copies", "--ops", registry)()

    start_up = min(generate(1), generate(1))

    def per_op(count: int) -> Trial:
        return lambda: (generate(count) - start_up) / count

    return Rivals(per_op(10 * len(op_defs)), per_op(len(op_defs)), rounds=1)


CASES: dict[str, Case] = {
    "new process to its first node": first_node,
    "new process to a small model's first result": first_result("small", 1),
    "that process's peak memory": peak_memory,
    "new process to MobileNetV2's first result": first_result("mobilenet", *IMAGE),
    "full generation, against black": full_generation,
    "generation, nothing changed, against `import tensorflow`": unchanged_generation,
    "generation, one op library, against `import tensorflow`": library_generation,
    "generating an op of a tenfold registry, against the real one": scaling,
}

"""The cost of whole processes: start-up and generation."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from genop.ops import sources
from genop_runtime import protos
from genop_runtime.library import wheel_folder

from .measure import Row, medians, python, run

_OUR_FIRST_RESULT = """
import sys, genop_runtime as rt
rt.load_saved_model(sys.argv[1]).signatures["serving_default"](x=[1.0])
"""
_THEIR_FIRST_RESULT = """
import sys, tensorflow as tf
model = tf.saved_model.load(sys.argv[1])
model.signatures["serving_default"](x=tf.constant([1.0]))["y"].numpy()
"""
# Unlike getrusage, this does not include the peak of the process that forked.
_PRINT_PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
_OUR_IMPORT = """
import time, numpy
start = time.perf_counter()
import genop_ops
genop_ops.sum  # In the largest module.
print(time.perf_counter() - start)
"""
_GENERATE = "-m", "genop", "generate", "--out"


def rows(folder: Path) -> Iterator[Row]:
    scripts, model = (_OUR_FIRST_RESULT, _THEIR_FIRST_RESULT), folder / "small"
    ours, theirs = medians(*(python("-c", s, model) for s in scripts), rounds=7)
    yield Row("new process to first result", ours, theirs, 6)
    ours, theirs = (
        int(run(sys.executable, "-c", s + _PRINT_PEAK, model)) for s in scripts
    )
    yield Row("its peak memory", ours / 1024, theirs / 1024, 1 / 0.7, unit="MB")

    package, library = folder / "package", _custom_library(folder)

    def generate_custom() -> float:
        shutil.rmtree(folder / "custom", ignore_errors=True)
        return python(*_GENERATE, folder / "custom", "--op-library", library)()

    imported, unchanged, custom, tensorflow = medians(
        lambda: float(run(sys.executable, "-c", _OUR_IMPORT)),
        python(*_GENERATE, package),
        generate_custom,
        python("-c", "import tensorflow"),
        rounds=7,
    )
    yield Row("import, against import tensorflow", imported, tensorflow, 1 / 0.03)
    yield Row("generation, nothing changed, against the same", unchanged, tensorflow, 2)
    yield Row("generation, one op library, against the same", custom, tensorflow, 2)

    black = python("-m", "black", "--no-cache", "--check", package)()
    yield Row(
        "full generation, against black",
        python(*_GENERATE, folder / "full")(),
        black,
        1 / 1.5,
    )
    small, large = _per_op(folder, copies=1), _per_op(folder, copies=10)
    yield Row("an op among 16,260, against 1,626", large, small, 1 / 1.25)


def _custom_library(folder: Path) -> Path:
    wheel, library = wheel_folder(), folder / "zero_out.so"
    source = Path(__file__).parent.parent / "examples" / "custom_op" / "zero_out.cc"
    flags = "-std=c++17", "-shared", "-fPIC", "-O2", "-DNDEBUG", f"-I{wheel}/include"
    run(
        "g++",
        *flags,
        source,
        "-o",
        library,
        f"-L{wheel}",
        "-l:libtensorflow_framework.so.2",
    )
    return library


def _per_op(folder: Path, copies: int) -> float:
    op_list = protos.new("OpList")
    for op_def in sources.bundled().op_defs:
        for copy in range(copies):
            op_list.op.append(op_def)
            op_list.op[-1].name += f"Copy{copy}"
    (registry := folder / f"{copies}.pb").write_bytes(op_list.SerializeToString())
    return python(*_GENERATE, folder / f"x{copies}", "--ops", registry)() / len(
        op_list.op
    )

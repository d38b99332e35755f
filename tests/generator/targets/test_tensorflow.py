"""`--target tensorflow`. The checks that import TensorFlow are in programs/."""

import inspect
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.generator.targets.test_custom_ops import TEXT_LIBRARIES
from tests.support import ROOT, compile_op, genop, python, run

pytestmark = [pytest.mark.wheel, pytest.mark.slow]

PROGRAMS = Path(__file__).with_name("programs")
TARGET = "generate", "--target", "tensorflow"
WITHOUT_GENOP = "import sys; sys.modules.update(genop=None, genop_runtime=None)\n"


def run_program(name, folder):
    path = os.pathsep.join([str(folder), str(ROOT), os.environ.get("PYTHONPATH", "")])
    module = f"tests.generator.targets.programs.{name}"
    return run(sys.executable, "-m", module, env={"PYTHONPATH": path})


def libraries(*paths):
    return [part for path in paths for part in ("--op-library", path)]


@pytest.mark.sweep
def test_the_whole_registry_is_a_typed_raw_ops(tmp_path):
    genop(*TARGET, "--out", "tf_ops", "--no-wheel-docs", cwd=tmp_path)
    run_program("raw_ops", tmp_path)
    run(sys.executable, "-m", "mypy", "--strict", "tf_ops", cwd=tmp_path)


@pytest.mark.sweep
def test_ops_that_tensorflow_cannot_wrap(tmp_path):
    text = (PROGRAMS / "awkward.cc").read_text()
    for build in "PLAIN", "UNCOMPILABLE", "HIDES_A_TYPE", "HIDES_A_BUILTIN":
        (source := tmp_path / f"{build}.cc").write_text(f"#define {build}\n{text}")
        compile_op(source, source.with_suffix(".so"))
    genop(
        *TARGET,
        *libraries(*tmp_path.glob("*.so")),
        "--out",
        "awkward_ops",
        cwd=tmp_path,
    )
    assert "retracing" not in run_program("awkward", tmp_path).stderr


@pytest.mark.sweep
def test_every_op_of_tensorflow_text(tmp_path):
    genop(*TARGET, *libraries(*TEXT_LIBRARIES), "--out", "text_ops", cwd=tmp_path)
    run_program("text", tmp_path)


def test_a_library_that_cannot_serve_is_explained(zero_out, tmp_path):
    shutil.copy(zero_out, tmp_path / "op.so")
    genop(*TARGET, *libraries("op.so"), "--out", "fits", cwd=tmp_path)
    (tmp_path / "gone.cc").write_text(
        "namespace tsl { extern int gone; } int* p = &tsl::gone;"
    )
    compile_op(tmp_path / "gone.cc", tmp_path / "gone.so")
    edits = {
        "older": ('= "2.', '= "1.'),
        "gone": ("op.so", "gone.so"),
        "lost": ("op.so", "no.so"),
    }
    for name, edit in edits.items():
        file = shutil.copytree(tmp_path / "fits", tmp_path / name) / "_package.py"
        file.write_text(file.read_text().replace(*edit))
    code = """
        import traceback
        for name in "older", "gone", "lost":
            try:
                __import__(name)
            except ImportError as error:
                assert "_ZN" not in traceback.format_exc()
                print(error)
        import fits
        print(fits.zero_out([5, 4, 3], keep=2).numpy())
    """
    output = python(WITHOUT_GENOP + inspect.cleandoc(code), cwd=tmp_path).stdout
    older, gone, lost, result = output.splitlines()
    assert "built for TensorFlow 1." in older and "this is TensorFlow 2." in older
    assert "gone.so needs a symbol" in gone and gone.count("TensorFlow 2.") == 2
    assert lost.endswith("no.so, which is missing") and result == "[5 4 0]"


@pytest.mark.parametrize("first", ["one", "two/op.so"])
def test_copies_of_a_library_never_break_the_first(zero_out, tmp_path, first):
    for name in "one", "two", "rebuilt":
        (tmp_path / name).mkdir()
        tail = b"\0" if name == "rebuilt" else b""
        (tmp_path / name / "op.so").write_bytes(zero_out.read_bytes() + tail)
        genop(*TARGET, *libraries(f"{name}/op.so"), "--out", name, cwd=tmp_path)
    code = """
        import sys, tensorflow as tf
        first = sys.argv[1]
        module = tf.load_op_library(first) if "." in first else __import__(first)
        for name in "rebuilt", "one", "two":
            try:
                print(name, __import__(name).zero_out([5, 4]).numpy())
            except ImportError as error:
                print(name, str(error).partition("has ")[2])
        print(module.zero_out([3, 2]).numpy())
    """
    refused = "already registered ZeroOut"
    assert python(code, first, cwd=tmp_path).stdout.splitlines() == [
        f"rebuilt {refused}",
        "one [5 0]" if first == "one" else f"one {refused}",
        "two [5 0]",
        "[3 0]",
    ]


@pytest.mark.parametrize("order", ["runtime package", "package runtime"])
def test_the_runtime_and_a_package_share_a_library(zero_out, tmp_path, order):
    for name in "one.so", "two.so":
        shutil.copy(zero_out, tmp_path / name)
    genop(*TARGET, *libraries("one.so"), "--out", "for_tf", cwd=tmp_path)
    genop("generate", *libraries("two.so"), "--out", "for_genop", cwd=tmp_path)
    code = """
        import sys, genop_runtime as rt
        for user in sys.argv[1:]:
            if user == "package":
                import for_tf
            else:
                assert rt.load_op_library("two.so").op_types == ["ZeroOut"]
        import for_genop
        print(for_tf.zero_out([5, 4]).numpy())
        print(for_genop.zero_out(rt.EagerScope(), [3, 2]).numpy())
    """
    assert python(code, *order.split(), cwd=tmp_path).stdout == "[5 0]\n[3 0]\n"


OTHER_OP_DEFS = """
op {
  name: "LeakyRelu"
  input_arg { name: "features" type_attr: "T" }
  output_arg { name: "activations" type_attr: "T" }
  attr { name: "T" type: "type" }
  attr { name: "alpha" type: "float" default_value { f: 0.5 } }
  NEWER
}
op {
  name: "XlaSort"
  input_arg { name: "input" type_attr: "T" }
  output_arg { name: "output" type_attr: "T" }
  attr { name: "T" type: "type" }
  NEWER
}
op {
  name: "Late"
  input_arg { name: "x" type: DT_FLOAT }
  output_arg { name: "y" type: DT_FLOAT }
  attr { name: "shape" type: "shape" default_value { shape { unknown_rank: true } } }
  NEWER
}
op {
  name: "RefLate"
  output_arg { name: "y" type: DT_FLOAT is_ref: true }
}
""".replace(
    "NEWER",
    """
  attr { name: "rate" type: "float" default_value { f: 0.1 } }
  attr { name: "modes" type: "list(string)" default_value { list { s: "a" } } }
  attr { name: "lambda" type: "type" default_value { type: DT_HALF } }
  attr { name: "hook" type: "func" default_value { func { name: "f" } } }
  attr { name: "size" type: "shape" default_value { shape { dim { size: -1 } } } }
""",
)


def test_a_call_means_what_its_signature_says_on_another_tensorflow(tmp_path):
    (tmp_path / "ops.pbtxt").write_text(OTHER_OP_DEFS)
    genop(*TARGET, "--ops", "ops.pbtxt", "--out", "other_ops", cwd=tmp_path)
    compile_op(PROGRAMS / "defaults.cc", tmp_path / "late.so")
    genop(*TARGET, *libraries("late.so"), "--out", "late_ops", cwd=tmp_path)
    run_program("defaults", tmp_path)


OVERLAY = """op {
  graph_op_name: "ZeroOut" visibility: HIDDEN
  in_arg { name: "values" rename_to: "x" }
  attr { name: "keep" rename_to: "count" default_value { i: 2 } }
  endpoint { name: "Old" deprecated: true }
}"""


def test_overlays_apply(zero_out, tmp_path):
    (tmp_path / "api.pbtxt").write_text(OVERLAY)
    flags = *libraries(zero_out), "--api-def", "api.pbtxt", "--out", "my_ops"
    genop(*TARGET, *flags, cwd=tmp_path)
    code = """
        import my_ops, pytest
        print(dir(my_ops), my_ops.zero_out(x=[5, 4, 3]).numpy())
        with pytest.warns(DeprecationWarning, match="Use zero_out"):
            print(my_ops.old([5, 4, 3], count=0).numpy())
    """
    assert python(code, cwd=tmp_path).stdout == "[] [5 4 0]\n[0 0 0]\n"


def test_a_path_names_a_file(tmp_path):
    wanted = "WriteFile", "ReadFile", "MatchingFiles", "StringJoin"
    flags = [part for op in wanted for part in ("--include", op)]
    genop(*TARGET, *flags, "--out", "tf_ops", cwd=tmp_path)
    code = """
        from pathlib import Path
        import tensorflow as tf, tf_ops as ops

        def use(path):
            ops.write_file(path.with_suffix(".out"), "written")
            joined = ops.string_join([[[path]], "x"], separator=Path("/"))
            found = ops.matching_files([path.absolute(), "no"])
            return ops.read_file(path), found[0], joined[0, 0]

        for name, call in ("é", use), ("b", tf.function(use)):
            Path(name).write_text("text")
            print(*(each.numpy().decode() for each in call(Path(name))))
    """
    output = python(code, cwd=tmp_path).stdout
    assert output == "".join(f"text {tmp_path / n} {n}/x\n" for n in "éb")
    assert [file.read_text() for file in tmp_path.glob("*.out")] == ["written"] * 2


USAGE = """\
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_ops as ops

x = tf.constant([1.0])
values: tf.Tensor = ops.top_k_v2(x, 1, **ops.TopKV2Attrs(sorted=False)).values
parts: list[tf.Tensor] = ops.split(0, np.zeros(2), 2)
ops.conv2d(tf.Variable(x), [[1.0]], [1, 1, 1, 1], "SAME")
ops.string_join([Path("a"), [Path("b")]], separator=Path("/"))
ops.split(0, Path("a"), 2)  # error
ops.top_k_v2(x, 1, sortd=False)  # error
ops.conv2d(x, x, [1, 1, 1, 1], "same")  # error
print(ops.top_k_v2(x, 1).value)  # error
ops.top_k_v2("text", 1)  # error
ops.top_k_v3(x, 1)  # error
"""


@pytest.mark.sweep
def test_type_checkers_accept_the_package_and_reject_mistakes(tmp_path):
    wanted = "TopKV2 Split Conv2D ImageSummary UniqueWithCounts Case Placeholder NoOp"
    wanted += " StringJoin"
    flags = [part for op in wanted.split() for part in ("--include", op)]
    genop(*TARGET, *flags, "--out", "tf_ops", cwd=tmp_path)
    (tmp_path / "usage.py").write_text(USAGE)
    lines = enumerate(USAGE.splitlines(), start=1)
    expected = {("usage.py", number) for number, line in lines if "# error" in line}

    def check(*command):
        files = "usage.py", "tf_ops"
        env = {"PYRIGHT_PYTHON_IGNORE_WARNINGS": 1}
        return run(
            sys.executable, "-m", *command, *files, cwd=tmp_path, env=env, status=1
        )

    reports = map(
        json.loads, check("mypy", "--strict", "--output=json").stdout.splitlines()
    )
    assert {
        (r["file"], r["line"]) for r in reports if r["severity"] == "error"
    } == expected
    report = check("pyright", "--outputjson", "--pythonpath", sys.executable).stdout
    assert {
        (Path(each["file"]).name, each["range"]["start"]["line"] + 1)
        for each in json.loads(report)["generalDiagnostics"]
    } == expected


TRAIN = """
import keras, numpy as np, tensorflow as tf, cube

x = np.linspace(-1, 1, 16, dtype="float32")[:, None]
w = tf.Variable(1.0)

def slope():
    with tf.GradientTape() as tape:
        y = cube.cube(w, scale=2.0)
    return tape.gradient(y, w)

assert slope() == tf.function(slope)() == 6

class Cube(keras.layers.Layer):
    def call(self, x):
        return cube.cube(x)

dense = keras.layers.Dense(1, use_bias=False, kernel_initializer="ones")
model = keras.Sequential([keras.Input([1]), dense, Cube()])
model.compile(keras.optimizers.SGD(0.02), "mse", jit_compile=False)
model.fit(np.tile(x, (200, 1)), np.tile(8 * x**3, (200, 1)), shuffle=False, verbose=0)
model.export("model", verbose=False)
"""
SERVE = """
import cube, tensorflow as tf
model = tf.saved_model.load("model")
print(round(float(model.serve([[1.0]])[0, 0]), 2))
"""


@pytest.mark.sweep
def test_the_example_goes_from_cc_to_a_wheel_that_trains(tmp_path):
    project = shutil.copytree(ROOT / "examples" / "op_package", tmp_path / "project")
    pip = sys.executable, "-m", "pip"
    offline = "--quiet", "--no-deps", "--no-index"
    run(*pip, "wheel", *offline, "--no-build-isolation", project, cwd=tmp_path)
    hooks = (ROOT / ".pre-commit-hooks.yaml").read_text().splitlines()
    [hook] = (line for line in hooks if "entry:" in line)
    assert (
        "Up to date" in run(sys.executable, "-m", *hook.split()[1:], cwd=project).stdout
    )
    shutil.rmtree(project)
    [wheel] = tmp_path.glob("cube-*.whl")
    assert "none-any" not in wheel.name
    run(*pip, "install", *offline, "--target", "site", wheel, cwd=tmp_path)
    place = {"cwd": tmp_path, "env": {"PYTHONPATH": tmp_path / "site"}}
    python(WITHOUT_GENOP + TRAIN, **place)
    assert python(WITHOUT_GENOP + SERVE, **place).stdout == "8.0\n"

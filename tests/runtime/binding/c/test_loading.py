"""Finding and loading the library."""

import os
from pathlib import Path

import pytest

import genop_runtime as rt
from genop_runtime._binding.c.library import VARIABLE, locate
from tests.support import ROOT, noise, python, run

USE = (
    "import genop_ops as ops, genop_runtime as rt; "
    "assert ops.neg(rt.EagerScope(), 1).numpy() == -1"
)


def test_the_graph_example_logs_nothing_and_imports_little():
    code = """
        import os, runpy, sys
        runpy.run_path(sys.argv[1])
        heavy = "tensorflow jinja2 click black genop pycparser".split()
        if sys.modules["genop_runtime"].tensorflow_version().startswith("2.22."):
            heavy.append("google.protobuf")  # Needed to check another version's ops.
            assert "TF_CPP_MIN_LOG_LEVEL" not in os.environ
        assert not set(heavy) & set(sys.modules)
    """
    process = python(code, ROOT / "examples" / "top_k.py")
    assert (process.stdout, noise(process)) == (
        "values: [[10.  8.]] indices: [[1 3]]\n",
        "",
    )


def test_importing_loads_neither_the_library_nor_every_module():
    code = """
        import sys, genop_ops
        assert "mat_mul" in dir(genop_ops) and genop_ops.mat_mul
        assert "genop_ops._a" not in sys.modules
        assert "libtensorflow" not in open("/proc/self/maps").read()
    """
    python(code)


def test_the_users_log_level_is_respected():
    env = {"TF_CPP_MIN_LOG_LEVEL": "0", "TF_CPP_MAX_VLOG_LEVEL": "1"}
    assert python(USE, env=env).stderr != ""


def test_a_failed_kernel_logs_nothing():
    code = """
        import contextlib, genop_ops as ops, genop_runtime as rt
        with contextlib.suppress(rt.NotFoundError):
            ops.read_file(rt.EagerScope(), "/no/such/file")
    """
    assert python(code).stderr == ""


def test_the_environment_variable_takes_precedence(monkeypatch):
    monkeypatch.setenv(VARIABLE, __file__)
    assert locate().path == __file__
    monkeypatch.setenv(VARIABLE, "/no/such.so")
    with pytest.raises(rt.NotFoundError, match=r"/no/such\.so, which is not a file"):
        locate()


def shared_object(folder, source, *flags, name="lib.so"):
    (folder / "lib.c").write_text(source)
    run("cc", "-shared", "-fPIC", "lib.c", "-o", name, *flags, cwd=folder)
    return folder / name


def test_a_file_that_is_not_libtensorflow(tmp_path):
    for path in __file__, shared_object(tmp_path, "int unrelated;"):
        failed = python(USE, env={VARIABLE: path}, status=1)
        assert f"cannot load {path} as libtensorflow" in failed.stderr


def test_a_clash_of_cpp_runtimes_is_explained(tmp_path):
    """The library needs a symbol version that the loaded libstdc++ does not have."""
    (tmp_path / "versions").write_text("GLIBCXX_9.9 { global: future; };")
    flags = "-Wl,--version-script=versions", "-Wl,-soname,libstdc++.so.6"
    shared_object(tmp_path, "int future;", *flags, name="new.so")
    path = shared_object(tmp_path, "extern int future; int* use = &future;", "new.so")
    assert "LD_LIBRARY_PATH" in python(USE, env={VARIABLE: path}, status=1).stderr


@pytest.mark.slow
@pytest.mark.wheel
@pytest.mark.parametrize("order", ["{tf}; {us}; {tf}", "{us}; {tf}; {us}"])
def test_sharing_a_process_with_tensorflows_python(order):
    theirs = "import tensorflow as tf; assert int(tf.negative(1)) == -1"
    python(order.format(tf=theirs, us=USE))


@pytest.mark.slow
@pytest.mark.wheel
@pytest.mark.parametrize(
    "code", [f"import tensorflow; {USE}", f"{USE}; import tensorflow"]
)
def test_a_second_copy_of_tensorflow_is_refused(tmp_path, code):
    wheel = Path(locate().path)
    other_library = shared_object(
        tmp_path, "", "-Wl,--no-as-needed", wheel, f"-Wl,-rpath,{wheel.parent}"
    )
    failed = python(code, env={VARIABLE: os.fspath(other_library)}, status=1)
    assert "a process can hold one TensorFlow library" in failed.stderr

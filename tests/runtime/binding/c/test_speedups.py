"""The choice of the extension. All the runtime's tests run with it, and without."""

import shutil
import sys

import pytest

from tests.support import ROOT, python, run

SHOW = """
    import genop_ops as ops, genop_runtime as rt
    from genop_runtime._binding.base import extension
    from genop_runtime._binding.c import tf_graph, tf_run, tfe_context
    hot = tfe_context.execute, tf_graph.add_simple_node, tf_run.run
    assert int(ops.neg(rt.EagerScope(), 1)) == -1
    print(*{type(each).__name__ for each in hot}, extension.IMPLEMENTATION)
"""
EXTENSION = "runtime/genop_runtime/_binding/base/_speedups.abi3.so"


def copy_sources(folder):
    leave = shutil.ignore_patterns("*.so")
    for name in "runtime", "tools":
        shutil.copytree(ROOT / name, folder / name, ignore=leave)


@pytest.fixture(scope="module")
def built(built_once):
    def build(folder):
        copy_sources(folder)
        run(sys.executable, folder / "tools" / "speedups.py")

    return built_once("speedups", build)


def show(folder, pure=None):
    code = f"    import sys; sys.path.insert(0, {str(folder / 'runtime')!r}){SHOW}"
    return python(code, env={"GENOP_PURE_PYTHON": pure}).stdout.strip()


@pytest.mark.parametrize("value", [None, "0"])
def test_the_extension_is_used_where_it_was_built(built, value):
    assert show(built, value) == "builtin_function_or_method the C extension"


def test_the_environment_variable_turns_it_off(built):
    assert show(built, "1") == "function pure Python, as GENOP_PURE_PYTHON asks"


def test_python_is_used_without_a_compiler_or_with_a_broken_file(tmp_path):
    copy_sources(tmp_path)
    (tmp_path / EXTENSION).write_text("not a library")
    assert show(tmp_path).startswith(
        "function pure Python, as the C extension does not"
    )
    tool = tmp_path / "tools" / "speedups.py"
    failed = run(sys.executable, tool, env={"CC": tmp_path / "absent"}, status=1)
    assert "was not built" in failed.stderr
    assert show(tmp_path) == "function pure Python, as the C extension was not built"


def test_it_is_not_linked_to_tensorflow(built):
    needed = run("nm", "--dynamic", "--undefined-only", built / EXTENSION).stdout
    assert "PyModule_Create" in needed and " TF" not in needed

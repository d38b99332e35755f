import importlib.util
import shutil
from pathlib import Path

import pytest

from tests.support import compile_op, genop, python

TEXT = Path(importlib.util.find_spec("tensorflow_text").origin).parent
TEXT_LIBRARIES = sorted(TEXT.glob("python/**/_*.so"))

pytestmark = pytest.mark.slow


def test_package_and_library_move_together(zero_out, tmp_path):
    (before := tmp_path / "before" / "lib").mkdir(parents=True)
    shutil.copy(zero_out, before / "op.so")
    twice = "--op-library", "lib/../lib/op.so", "--op-library", "lib/op.so"
    genop("generate", *twice, "--out", "my_ops", cwd=before.parent)
    after = before.parent.rename(tmp_path / "after")
    code = """
        import sys; sys.path.insert(0, sys.argv[1])
        import genop_runtime as rt, my_ops
        assert dir(my_ops) == ["ZeroOutAttrs", "zero_out"]
        assert "keep: How many leading elements survive." in my_ops.zero_out.__doc__
        assert "op.so" not in open("/proc/self/maps").read()
        s = rt.Scope()
        print(rt.Session(s.graph).run(my_ops.zero_out(s, [5, 4, 3])))
        print(my_ops.zero_out(rt.EagerScope(), [5.0, 4, 3], keep=2).numpy())
        assert "after/lib/op.so" in open("/proc/self/maps").read()
    """
    assert python(code, after).stdout == "[5 0 0]\n[5. 4. 0.]\n"
    (after / "lib" / "op.so").unlink()
    assert "ZeroOut: cannot read" in python(code, after, status=1).stderr
    assert "op.so is missing" in genop("doctor", after / "my_ops", status=1).stdout


def test_importing_the_package_lets_saved_graphs_load(zero_out, tmp_path):
    genop("generate", "--op-library", zero_out, "--out", "my_ops", cwd=tmp_path)
    export = """
        import sys, tensorflow as tf
        zero_out = tf.load_op_library(sys.argv[1]).zero_out
        f = tf.function(lambda x: {"y": zero_out(x)})
        trace = f.get_concrete_function(tf.TensorSpec([2], name="x"))
        tf.saved_model.save(tf.Module(), "model", trace)
        tf.io.write_graph(trace.graph, ".", "graph.pb", as_text=False)
    """
    python(export, zero_out, cwd=tmp_path)
    for load in (
        "model = rt.load_saved_model('model'); "
        "print(model.signatures['serving_default'](x=[5, 4])['y'])",
        "g = rt.Graph.from_bytes(open('graph.pb', 'rb').read()); "
        "print(rt.Session(g).run(g.tensor('Identity:0'), {g.tensor('x:0'): [5, 4]}))",
    ):
        code = f"import genop_runtime as rt; {load}"
        assert "ZeroOut" in python(code, cwd=tmp_path, status=1).stderr
        assert python(f"import my_ops; {code}", cwd=tmp_path).stdout == "[5. 0.]\n"


def test_show_and_diff_read_libraries(zero_out):
    assert (
        "CPU: T in float32, int32"
        in genop("show", "ZeroOut", "--op-library", zero_out).stdout
    )
    assert "0 breaking" in genop("diff", zero_out, zero_out).stdout


def test_libraries_that_cannot_serve_are_explained(tmp_path):
    cases = {
        "int nothing;": "adds no ops",
        # What a library built against another release looks like to the loader.
        "namespace tsl { extern int gone; } int* p = &tsl::gone;": "another TensorFlow",
        "int crash = (__builtin_trap(), 0);": "crashed while loading",
    }
    for source, message in cases.items():
        (tmp_path / "op.cc").write_text(source)
        library = compile_op(tmp_path / "op.cc", tmp_path / "op.so")
        failed = genop("generate", "--op-library", library, cwd=tmp_path, status=2)
        assert message in failed.stderr and "op.so" in failed.stderr


def test_an_op_whose_name_is_taken_is_refused(zero_out, tmp_path):
    (source := tmp_path / "op.cc").write_text("""
        #include "tensorflow/core/framework/op.h"
        REGISTER_OP("Mine");
        REGISTER_OP(TAKEN);
    """)
    for name, earlier in ("Roll", []), ("ZeroOut", ["--op-library", zero_out]):
        library = compile_op(source, tmp_path / f"{name}.so", f'-DTAKEN="{name}"')
        flags = *earlier, "--op-library", library
        failed = genop("generate", *flags, cwd=tmp_path, status=2)
        assert f"{name}.so defines the op {name}, which" in failed.stderr
    copy = shutil.copy(library, tmp_path / "copy.so")
    listed = genop("list", "--op-library", library, "--op-library", copy).stdout
    assert listed.split() == ["Mine", "mine", "ZeroOut", "zero_out"]


def test_a_package_never_runs_another_librarys_kernel(zero_out, tmp_path):
    other = tmp_path / "other.so"
    other.write_bytes(zero_out.read_bytes() + b"another build")
    for name, library in ("first", zero_out), ("second", other):
        genop("generate", "--op-library", library, "--out", name, cwd=tmp_path)
    code = """
        import first, second, genop_runtime as rt
        first.zero_out(rt.EagerScope(), [1])
        second.zero_out(rt.EagerScope(), [1])
    """
    stderr = python(code, cwd=tmp_path, status=1).stderr
    assert "zero_out.so took this op's name first" in stderr


def test_every_library_of_tensorflow_text(tmp_path):
    flags = [part for path in TEXT_LIBRARIES for part in ("--op-library", path)]
    summary = genop("generate", *flags, "--out", "text_ops", cwd=tmp_path).stdout
    assert len(TEXT_LIBRARIES) == 23 and "38 ops" in summary
    code = """
        import genop_runtime as rt, text_ops
        assert all(getattr(text_ops, name) for name in dir(text_ops))
        assert text_ops.tf_text_whitespace_tokenize_with_offsets_v2
        print(text_ops.case_fold_utf8(rt.EagerScope(), ["Straße"]).numpy())
    """
    assert python(code, cwd=tmp_path).stdout == "[b'strasse']\n"

"""Generated packages on other runtimes and other libraries."""

import shutil

import pytest

import genop_runtime as rt
from genop_runtime.wrappers import Arg, Attr, Op, Package
from tests.support import FIXTURES, evaluate, import_package, python

FORMAT_1 = FIXTURES / "format_1" / "frozen_ops"


def test_a_package_of_format_1_still_runs(scope):
    """The fixture is never regenerated: it stands for what users have stored."""
    ops = import_package(FORMAT_1)
    assert all(getattr(ops, name) for name in dir(ops))
    best = ops.top_k_v2(scope, ops.add_v2(scope, [1.0, 9, 3, 7], 1), 2)
    halves = ops.split(scope, 0, ops.cast(scope, best.values, rt.int64), 2)
    negate = rt.function(ops.neg, [rt.int64])
    [result] = ops.partitioned_call(scope, halves[:1], [rt.int64], negate)
    flipped = ops.mat_mul(
        scope, [[1], [2]], [[3], [4]], **ops.MatMulAttrs(transpose_a=True)
    )
    assert evaluate(scope, [result, halves[1], flipped]) == [[-10], [8], [[11]]]


def test_a_graph_saved_with_format_1_still_runs():
    graph = rt.Graph.from_bytes((FORMAT_1.parent / "graph.binpb").read_bytes())
    assert rt.Session(graph).run("result:0", {"x:0": 2}) == -16


def test_a_newer_format_is_refused(tmp_path):
    file = shutil.copytree(FORMAT_1, tmp_path / "future_ops") / "_package.py"
    file.write_text(file.read_text().replace("format=1", "format=99"))
    with pytest.raises(ImportError, match=r"format 99.*upgrade genop"):
        import_package(file.parent)


def test_a_missing_op_or_attr_names_both_versions(scope):
    package = Package(__file__, format=1, tensorflow="3.0.0")
    versions = rf"TensorFlow {rt.tensorflow_version()} .* TensorFlow 3\.0\.0"
    with pytest.raises(rt.NotFoundError, match=f"Teleport: .*{versions}"):
        scope.apply(Op(package, "Teleport"), None)
    attrs = [Attr("T", "type"), Attr("gently", "float", default=0.5)]
    neg = Op(
        package, "Neg", inputs=[Arg("x", "T")], outputs=[Arg("y", "T")], attrs=attrs
    )
    with pytest.raises(rt.UnimplementedError, match=versions) as raised:
        scope.apply(neg, None, (1,), (0.25,))
    assert "'gently'" in str(raised.value)
    assert evaluate(scope, scope.apply(neg, None, (1,), (float("0.5"),))) == -1


def test_no_module_imports_protobuf_until_a_message_is_needed():
    code = """
        import pkgutil, sys, genop_runtime as rt
        for module in pkgutil.walk_packages(rt.__path__, "genop_runtime."):
            __import__(module.name)
        assert "google.protobuf" not in sys.modules
        assert type(rt.op_def("NoOp")) is rt.protos.OpDef
        assert not hasattr(rt.protos, "Unheard")
    """
    python(code)

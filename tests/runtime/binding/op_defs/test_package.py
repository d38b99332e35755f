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
    result = ops.neg(scope, halves[0])
    flipped = ops.mat_mul(
        scope, [[1], [2]], [[3], [4]], **ops.MatMulAttrs(transpose_a=True)
    )
    assert evaluate(scope, [result, halves[1], flipped]) == [[-10], [8], [[11]]]


def test_a_package_of_format_2_still_runs(s, tmp_path):
    ops = import_package(FIXTURES / "format_2" / "frozen_ops")
    assert all(getattr(ops, name) for name in dir(ops))
    (path := tmp_path / "word").write_text("stored")
    variable = ops.variable_v2(s, [], rt.string, shared_name=path)
    assert evaluate(s, ops.assign(s, variable, ops.read_file(s, path))) == b"stored"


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
            if module.name != "genop_runtime.clients":  # It only re-exports.
                __import__(module.name)
        assert "google.protobuf" not in sys.modules
        from genop_runtime._binding import protos
        assert type(rt.op_def("NoOp")) is protos.OpDef
        assert not hasattr(protos, "Unheard")
    """
    python(code)


@pytest.mark.parametrize("version", [None, rt.tensorflow_version()])
def test_a_default_means_what_the_package_says(scope, version):
    package = Package(__file__, format=1, tensorflow=version)

    def apply(op_type, x, attr, output="T"):
        attrs = [Attr("T", "type"), attr]
        op = Op(
            package,
            op_type,
            inputs=[Arg("x", "T")],
            outputs=[Arg("y", output)],
            attrs=attrs,
        )
        return evaluate(scope, scope.apply(op, None, [x], [attr.default]))

    assert apply("LeakyRelu", -2.0, Attr("alpha", "float", default=0.5)) == -1
    axes = Attr("squeeze_dims", "list(int)", default=(1,))
    assert apply("Squeeze", [[1]], axes).shape == (1,)
    wide = Attr("out_type", "type", default=rt.int64)
    assert apply("Size", [1], wide, "out_type").dtype == "int64"
    required = Attr("DstT", "type", default=rt.int8)
    cast = Op(
        package,
        "Cast",
        inputs=[Arg("x", "SrcT")],
        outputs=[Arg("y", "DstT")],
        attrs=[Attr("SrcT", "type"), required],
    )
    assert evaluate(scope, scope.apply(cast, None, [1.5], [rt.int8])) == 1


def test_defaults_that_the_library_shares_are_not_sent():
    from genop_ops import _c

    assert len(_c._CONV2D.attrs) > 5 and _c._CONV2D.restated_defaults == []


def test_an_older_library_may_lack_an_inferred_attr_at_its_default(scope):
    attrs = [
        Attr("N", "int"),
        Attr("T", "type"),
        Attr("Tidx", "type", default=rt.int32),
    ]
    inputs = [Arg("axis", "Tidx"), Arg("values", "T", "N")]
    package = Package(__file__, format=1, tensorflow="3.0.0")
    concat = Op(package, "Concat", inputs=inputs, outputs=[Arg("y", "T")], attrs=attrs)
    assert evaluate(scope, scope.apply(concat, None, [0, [[1], [2]]])).tolist() == [
        1,
        2,
    ]

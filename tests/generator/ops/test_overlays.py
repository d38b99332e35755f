import inspect

import pytest

import genop_runtime as rt
from genop.ops.overlays import Overlays
from genop.ops.parse import parse_default, parse_op
from genop.prose.renames import follow_api_names
from genop_runtime._binding import protos
from tests.support import evaluate, import_package, python

FIRST = """
op {
  graph_op_name: "MatMul"
  summary: "Multiplies `a` by `b`."
  description: <<END
A "block" with \\ in it,
  over two lines about `transpose_a`.
END
  visibility: SKIP
  endpoint { name: "Dropped" }
  in_arg { name: "a" rename_to: "left" description: "Comes before `b`." }
  in_arg { name: "b" rename_to: "other" }
  out_arg { name: "product" rename_to: "result" }
  attr { name: "transpose_a" rename_to: "flip" default_value { b: true } }
}
op { graph_op_name: "NotRegistered" summary: "Ignored." }
"""
SECOND = """
op {
  graph_op_name: "MatMul"
  description_prefix: "Before."
  description_suffix: "After."
  visibility: HIDDEN
  endpoint { name: "linalg.Product" }
  endpoint { name: "Dot" deprecated: true }
  in_arg { name: "b" rename_to: "right" }
  arg_order: ["b", "a"]
}
"""
API_DEF_MAP = """
    import ctypes as c, sys
    from genop_runtime._binding.c import library
    from genop_runtime._binding.op_defs import registry
    registry.tensorflow_version()
    tf = c.CDLL(library.locate().path)
    tf.TF_NewStatus.restype = tf.TF_GetAllOpList.restype = c.c_void_p
    tf.TF_NewApiDefMap.restype = c.c_void_p
    tf.TF_ApiDefMapGet.restype = c.POINTER(c.c_size_t)
    status = c.c_void_p(tf.TF_NewStatus())
    api = c.c_void_p(tf.TF_NewApiDefMap(c.c_void_p(tf.TF_GetAllOpList()), status))
    for text in map(str.encode, sys.argv[1:]):
        tf.TF_ApiDefMapPut(api, text, c.c_size_t(len(text)), status)
        assert tf.TF_GetCode(status) == 0
    buffer = tf.TF_ApiDefMapGet(api, b"MatMul", c.c_size_t(6), status)
    print(c.string_at(buffer[0], buffer[1]).hex())
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "api").mkdir()
    (folder / "1.pbtxt").write_bytes(FIRST.replace("\n", "\r\n").encode("utf-8-sig"))
    (folder / "2.pbtxt").write_text(SECOND)
    return folder


def test_the_merge_agrees_with_tensorflows(folder):
    theirs = protos.parse(
        "ApiDef", bytes.fromhex(python(API_DEF_MAP, FIRST, SECOND).stdout)
    )
    ours = follow_api_names(Overlays([folder]).apply(parse_op(rt.op_def("MatMul"))))
    assert (ours.summary, ours.description) == (theirs.summary, theirs.description)
    assert (ours.visibility, theirs.visibility) == ("HIDDEN", theirs.HIDDEN)
    assert ours.arg_order == tuple(theirs.arg_order)
    assert [(e.name, e.deprecated) for e in ours.endpoints] == [
        (e.name, e.deprecated) for e in theirs.endpoint
    ]
    assert [(m.api_name, m.description) for m in (*ours.members, *ours.outputs)] == [
        (m.rename_to, m.description)
        for m in (*theirs.in_arg, *theirs.attr, *theirs.out_arg)
    ]
    flip = parse_default(theirs.attr[0].default_value, "bool", False, ())
    assert ours.attrs[0].api_default is flip is True


def test_an_overlaid_op_runs(cli, folder, tmp_path, e):
    cli("generate", "--out", "overlaid", "--include", "MatMul", "--api-def", folder)
    ops = import_package(tmp_path / "overlaid")
    assert [*inspect.signature(ops.mat_mul).parameters][1:4] == [
        "right",
        "left",
        "flip",
    ]
    assert dir(ops) == [] and ops.linalg_product is ops.mat_mul
    # The overlay's default is not the library's, so it has to be sent.
    assert evaluate(e, ops.mat_mul(e, [[3], [4]], [[1], [2]])).tolist() == [[11]]
    with pytest.warns(DeprecationWarning, match="Use mat_mul"):
        assert evaluate(e, ops.dot(e, [[3]], [[1], [2]], flip=False)).tolist() == [
            [3],
            [6],
        ]


def test_skips_deprecations_and_taken_endpoints(generate, tmp_path):
    (overlay := tmp_path / "api.pbtxt").write_text("""
        op { graph_op_name: "Scale" deprecation_message: "No." }
        op { graph_op_name: "Scale" endpoint { name: "Idle" } }
    """)
    assert "Scale gets no alias 'idle'" in generate("--api-def", overlay).stderr
    assert import_package(tmp_path / "pkg").scale.__deprecated__ == "No."
    claim = 'op { graph_op_name: "OP" endpoint { name: "Both" } }'
    overlay.write_text(claim.replace("OP", "Idle") + claim.replace("OP", "Scale"))
    error = generate("--api-def", overlay, status=2).stderr
    assert "both 'Idle' and 'Scale' the alias 'both'" in error
    overlay.write_text('op { graph_op_name: "Idle" visibility: SKIP }')
    assert "1 skipped by an ApiDef" in generate("--api-def", overlay).stdout


@pytest.mark.parametrize(
    "body, message",
    [
        ('in_arg { name: "z" }', "it has no input 'z'"),
        ('arg_order: "y"', "arg_order must name each input once"),
        ('attr { name: "factor" rename_to: "x" }', "'x' is used twice"),
        ('in_arg { name: "x" rename_to: "x=1" }', "not a valid name"),
        ('attr { name: "factor" default_value { s: "" } }', "not of kind float"),
        ('endpoint { name: "a()" }', "not a valid name"),
    ],
)
def test_a_bad_overlay_names_its_file_and_op(generate, tmp_path, body, message):
    (tmp_path / "api.pbtxt").write_text(f'op {{ graph_op_name: "Scale" {body} }}')
    error = generate("--api-def", "api.pbtxt", status=2).stderr
    assert "api.pbtxt: op 'Scale'" in error and message in error


def test_what_has_no_effect_is_noted(generate, tmp_path):
    (hidden := tmp_path / "api" / ".backup").mkdir(parents=True)
    (hidden / "old.pbtxt").write_text('op { graph_op_name: "Idle" visibility: SKIP }')
    (hidden.parent / "a.pbtxt").write_text("""
        op { graph_op_name: "scale" }
        op { graph_op_name: "Scale"
             attr { name: "T" default_value { type: DT_INT32 } } }
    """)
    result = generate("--api-def", "api", "--exclude", "Idel")
    assert "2 ops" in result.stdout
    for note in "1 op of the ApiDefs: scale", "Scale infers T", "'Idel' matches no op":
        assert note in result.stderr


def test_an_exact_include_beats_a_skip(cli, generate, tmp_path):
    (tmp_path / "api.pbtxt").write_text('op { graph_op_name: "Idle" visibility: SKIP }')
    flags = "--api-def", "api.pbtxt", "--include", "*"
    assert generate(*flags, "--include", "Idl?", "--left-out").stdout.splitlines()[
        :-1
    ] == [
        "Idle: skipped by an ApiDef",
        "_Private: internal",
    ]
    for name in "Idle", "idle":
        generate(*flags, "--include", name)
        assert "idle" in dir(import_package(tmp_path / "pkg"))
    assert "Waits." in cli("show", "idle", "--ops", "ops.pbtxt", *flags[:2]).stdout

"""Reading OpLists: every sound spelling gives one package, and the rest one message."""

import itertools
import re
from collections import Counter

import pytest
from google.protobuf import text_format
from hypothesis import given, settings
from hypothesis import strategies as st

from genop import files
from genop.messages import GenopError
from genop.ops import overlays, textproto
from genop.ops.parse import UnknownDTypeError, parse_op
from genop.targets.genop import RuntimeNamespace, ScopedFunction
from genop.targets.python.package import build_modules
from genop_runtime._binding import protos
from tests.generator.conftest import OPS
from tests.support import ROOT, snapshot

# protobuf warns of the invalid escapes that fuzzing makes.
pytestmark = pytest.mark.filterwarnings("ignore:invalid escape sequence")

OP_LIST = textproto.parse(OPS, "OpList", "OPS")
REVERSED = protos.new("OpList", op=OP_LIST.op[::-1])
WITH_NEW_FIELD = protos.parse(
    "OpDef", OP_LIST.op[0].SerializeToString() + b"\xf8\x07\x01"
)


@pytest.mark.parametrize(
    "name, data",
    [
        ("crlf.pbtxt", OPS.replace("\n", "\r\n").encode()),
        ("bom.textproto", OPS.encode("utf-8-sig")),
        ("comments.txtpb", OPS.replace("\n", " # it's { not: <<END\n").encode()),
        ("angles.pbtxt", OPS.replace("{", "<").replace("}", ">").encode()),
        ("newer.pbtxt", OPS.replace("summary", "cost { flops: [1] } summary").encode()),
        ("reversed.pb", REVERSED.SerializeToString()),
        (
            "newer.pb",
            protos.new(
                "OpList", op=[WITH_NEW_FIELD, *OP_LIST.op[1:]]
            ).SerializeToString(),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_same_ops_give_the_same_package(generate, tmp_path, name, data):
    generate()
    (tmp_path / name).write_bytes(data)
    result = generate("--ops", name, "--out", "other")
    assert snapshot(tmp_path / "other") == snapshot(tmp_path / "pkg")
    assert ("newer.pbtxt:4: unknown field 'cost'" in result.stderr) == (
        "newer.pbtxt" in name
    )


def op(body):
    return f'op {{ name: "Bad" {body} }}'.encode()


@pytest.mark.parametrize(
    "name, data, message",
    [
        ("absent.pb", None, "cannot read absent.pb"),
        ("ops.json", b"{}", "ops.json: expected a name ending in"),
        ("empty.pb", b"", "empty.pb holds no ops"),
        ("empty.pbtxt", b"# Nothing.", "empty.pbtxt holds no ops"),
        ("cut.pb", REVERSED.SerializeToString()[:-3], "cut.pb: not a binary OpList"),
        ("cut.pbtxt", OPS[:90].encode(), "cut.pbtxt:5: .*truncated"),
        ("utf16.pbtxt", OPS.encode("utf-16"), "utf16.pbtxt:1: .*not UTF-8"),
        ("x.pbtxt", b"\nop { name: 3 }", "x.pbtxt:2: Expected string"),
        (
            "x.pbtxt",
            op('\nsumary: "a"'),
            "x.pbtxt:2: .*'sumary'; did you mean 'summary'",
        ),
        ("x.pbtxt", op("input_arg { type: DT_FLAOT }"), "did you mean 'DT_FLOAT'"),
        ("x.pbtxt", op("input_arg { type: DT_FLOAT32 }"), "did you mean 'DT_FLOAT'"),
        ("x.pbtxt", op("input { }"), "did you mean 'input_arg'"),
        ("x.pbtxt", op("summary: <<END\n"), "x.pbtxt:1: <<END is never closed"),
        ("x.pbtxt", op("") * 2, "op 'Bad' is defined 2 times"),
        ("x.pbtxt", b'op { name: "a b" }', "op 'a b': its name"),
        (
            "x.pbtxt",
            b'op { name: "AbC" } op { name: "Ab>C" }',
            "'Ab>C' and 'AbC' would",
        ),
        (
            "x.pbtxt",
            op('input_arg { name: "x" }'),
            "op 'Bad': arg 'x' needs exactly one",
        ),
        ("x.pbtxt", op('output_arg { name: "x" type_attr: "T" }'), "needs an attr 'T'"),
        ("x.pbtxt", op('attr { name: "a" type: "long" }'), "'long' is not a kind"),
        ("x.pbtxt", op('attr { name: "a=1" type: "int" }'), "not a valid name"),
        ("x.pbtxt", op('attr { name: "a" type: "int" }' * 2), "'a' is used twice"),
        (
            "x.pbtxt",
            op('attr { name: "a" type: "int" default_value { s: "" } }'),
            "default",
        ),
        (
            "x.pbtxt",
            op('attr { name: "a" type: "int" }' * 1001),
            "more than 1,000 args",
        ),
        ("x.pbtxt", b"op {" + b"deep {" * 10**5, "nested more than 64"),
        ("x.pbtxt", b"op {}" * 100_001, "more than 100,000 ops"),
        ("x.pb", b"\n\0" * 100_001, "more than 100,000 ops"),
        ("x.pbtxt", b" " * (files.MAX_BYTES + 1), "limit of 32 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_short_message(generate, tmp_path, name, data, message):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    error = generate("--ops", name, status=2).stderr.splitlines()[-1]
    assert re.search(message, error) and len(error) < 200
    assert not (tmp_path / "pkg").exists()


def test_a_newer_dtype_costs_only_the_ops_that_need_it(generate, tmp_path):
    text = OPS.replace("DT_INT32", "DT_INT32, DT_INT1").encode()
    (tmp_path / "ops.pbtxt").write_bytes(
        text + op('input_arg { name: "x" type: DT_INT1 }')
    )
    summary = generate().stdout
    assert (
        "2 ops from ops.pbtxt; left out 1 internal, 1 with an unknown dtype" in summary
    )


@pytest.mark.parametrize("file", ["all.pb", "all.pbtxt"])
def test_dump_saves_what_ops_reads(cli, generate, tmp_path, file):
    generate()
    cli("dump", file, "--ops", "ops.pbtxt")
    generate("--ops", file, "--check")


SAMPLES = [
    path.read_text("utf-8") for path in sorted(ROOT.glob("tests/golden/*.pbtxt"))
]
PIECES = [
    *"{}<>[]:\"'#\\\n-",
    "<<END\n",
    "\nEND",
    "DT_X",
    "9" * 30,
    "attr",
    "list",
    " ",
]


@st.composite
def damaged(draw, samples):
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from(["", *PIECES]))
        text = text[:start] + piece + text[start + draw(st.integers(0, 30)) :]
    return text


def outcomes(samples, kind, use, examples):
    """Count the damaged samples that `use` takes, and those that are refused."""
    counts = Counter()

    @settings(max_examples=examples)
    @given(damaged(samples))
    def attempt(text):
        try:
            message = textproto.parse(text, kind, "f")
            use(message.op)
        except (GenopError, UnknownDTypeError):
            counts["refused"] += 1
        else:
            counts["taken"] += bool(message.op)

    for text in samples:
        use(textproto.parse(text, kind, "f").op)
    attempt()
    return counts


def test_fuzzed_op_lists_generate_or_are_refused():
    def generate(op_defs):
        ops = [parse_op(op_def) for op_def in op_defs]
        modules, _ = build_modules(ops, RuntimeNamespace, ScopedFunction)
        assert sum(len(module.functions) for module in modules) == len(ops)

    counts = outcomes(SAMPLES, "OpList", generate, 1000)
    assert counts["taken"] > 30 and counts["refused"] > 300


API_DEF = """op { graph_op_name: "Scale" arg_order: "x" endpoint { name: "a.B" }
  in_arg { name: "x" rename_to: "values" }
  attr { name: "factor" default_value { f: 3 } }
  description: <<END
Text "in" a block.
END
}"""


def test_fuzzed_overlays_merge_or_are_refused():
    def merge(api_defs):
        for api_def in api_defs:
            merged = overlays.merge(parse_op(OP_LIST.op[0]), api_def)
            renames = [arg.rename_to for arg in api_def.in_arg if arg.rename_to]
            assert merged.inputs[0].api_name == ["x", *renames][-1]
            assert merged.description == api_def.description

    counts = outcomes([API_DEF], "ApiDefs", merge, 500)
    assert counts["taken"] > 15 and counts["refused"] > 150


def test_what_protobuf_reads_is_read_the_same():
    """With each piece at each place, so the check of names must see what it sees."""
    compared = 0
    for start, piece in itertools.product(range(len(OPS)), PIECES):
        text = OPS[:start] + piece + OPS[start:]
        try:
            expected = text_format.Parse(text, protos.new("OpList"))
        except (text_format.ParseError, ValueError):
            continue
        assert textproto.parse(text, "OpList", "f") == expected, text
        compared += 1
    assert compared > 1000

"""Whatever an OpDef may hold becomes valid code, and its text stays text."""

import inspect
import keyword
import tempfile
import typing
from pathlib import Path

import black
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genop import GenopError, generate
from genop.ops.spelling import function_name
from genop_runtime._binding import protos
from genop_runtime._binding.base.dtype import BY_CODE
from tests.support import import_package, run

OP_NAMES = "List Tensor Str Int Float Bool Bytes Complex Rt Overload Deprecated If Op T"
MEMBER_NAMES = """name scope lambda lambda_ in count index mro list int str float self
    rt Tensor Sequence Literal T None PACKAGE x"""
HOSTILE = [
    '"""',
    "'''",
    "\\",
    '"',
    "\n",
    "\r",
    "\0",
    "{{ x }}",
    "{% if %}",
    "# fmt: off",
]

op_names = st.sampled_from([*OP_NAMES.split(), "Addons>Foo", "Snake_Case9"])
op_names |= st.integers(1, 25).map(lambda n: "Long" * n)
member_names = st.sampled_from(MEMBER_NAMES.split())
member_names |= st.integers(1, 25).map(lambda n: "long" * n)
pieces = st.sampled_from([*HOSTILE, "'", " ", "\t", "字" * 12, "word " * 6])
texts = st.lists(pieces | st.text(max_size=4), max_size=5).map("".join)
floats = st.sampled_from([0.5, -0.0, 1e20, 1e-5, float("inf")])
codes = st.sampled_from([*BY_CODE])
# For each kind: AttrValue's field, and pairs of a proto value and its Python form.
DEFAULTS = {
    "string": ("s", texts.map(lambda text: (text.encode(), text))),
    "int": ("i", st.integers(-(2**63), 2**63 - 1).map(lambda i: (i, i))),
    "float": ("f", floats.map(lambda f: (f, f))),
    "bool": ("b", st.booleans().map(lambda b: (b, b))),
    "type": ("type", codes.map(lambda code: (code, BY_CODE[code]))),
    "shape": ("shape", st.just(({"dim": [{"size": -1}]}, (None,)))),
}


@st.composite
def op_defs(draw):
    """An OpDef, with the names of its parameters and their defaults."""
    op = protos.new("OpDef", name=draw(op_names), summary=draw(texts))
    op.description = draw(texts)
    if draw(st.booleans()):
        op.deprecation.explanation = draw(texts)
    names = draw(st.lists(member_names, unique=True, max_size=8))
    cut, defaults = draw(st.integers(0, len(names))), {}
    for name in names[cut:]:
        element, is_list = draw(st.sampled_from([*DEFAULTS])), draw(st.booleans())
        kind = f"list({element})" if is_list else element
        attr = op.attr.add(name=name, type=kind, description=draw(texts))
        if draw(st.booleans()):
            field, pairs = DEFAULTS[element]
            raw, value = draw(pairs)
            content = {"list": {field: [raw]}} if is_list else {field: raw}
            attr.default_value.CopyFrom(protos.new("AttrValue", **content))
            defaults[name] = (value,) if is_list else value
            if element in ("string", "type") and draw(st.booleans()):
                others = [pair[0] for pair in draw(st.lists(pairs, max_size=3))]
                getattr(attr.allowed_values.list, field).extend([raw, *others])

    def arg(name):
        choices = [{"type": draw(codes)}]
        for attr in op.attr:
            choices += {
                "type": [{"type_attr": attr.name}],
                "list(type)": [{"type_list_attr": attr.name}],
                "int": [{"type": draw(codes), "number_attr": attr.name}],
            }.get(attr.type, [])
        fields = draw(st.sampled_from(choices))
        return {"name": name, "description": draw(texts), **fields}

    inputs = list(map(arg, names[:cut]))
    for fields in inputs:
        op.input_arg.add(**fields)
    for name in draw(st.lists(member_names, unique=True, max_size=3)):
        op.output_arg.add(**arg(name))
    inferred = {
        v for fields in inputs for k, v in fields.items() if k.endswith("_attr")
    }
    explicit = [name for name in names if name not in inferred]
    return op, sorted(explicit, key=defaults.__contains__), defaults


libraries = st.lists(op_defs(), min_size=1, max_size=4, unique_by=lambda c: c[0].name)


@settings(max_examples=60)
@given(
    libraries,
    st.sampled_from(["genop", "tensorflow"]),
    st.just(88) | st.integers(60, 130),
)
def test_black_has_nothing_to_change_in_random_ops(cases, target, line_length):
    with tempfile.TemporaryDirectory() as name:
        file, out = Path(name, "ops.pb"), Path(name, "random_ops")
        file.write_bytes(
            protos.new("OpList", op=[c[0] for c in cases]).SerializeToString()
        )
        Path(name, "pyproject.toml").write_text(f"tool.black.{line_length = }")
        generate(target=target, ops=file, out=out, wheel_docs=False)
        for module in out.glob("*.py"):
            text, mode = module.read_text("utf-8"), black.Mode(line_length=line_length)
            assert black.format_str(text, mode=mode) == text


@settings(max_examples=40)
@given(libraries)
def test_random_ops_import_with_the_expected_signature(cases):
    with tempfile.TemporaryDirectory() as name:
        file, out = Path(name, "ops.pb"), Path(name, "random_ops")
        file.write_bytes(
            protos.new("OpList", op=[c[0] for c in cases]).SerializeToString()
        )
        generate(ops=file, out=out, wheel_docs=False)
        package = import_package(out)
        for export in dir(package):
            typing.get_type_hints(getattr(package, export))
    for op, expected, defaults in cases:
        function = getattr(package, function_name(op.name))
        scope, *parameters, last = inspect.signature(function).parameters.values()
        assert (scope.name, last.name) == ("scope", "name")
        for parameter, name in zip(parameters, expected, strict=True):
            escaped = keyword.iskeyword(name) or name in ("scope", "name")
            assert parameter.name.rstrip("_") == name.rstrip("_")
            assert (parameter.name != name) == escaped
            assert parameter.default == defaults.get(name, parameter.empty)
        for text in op.summary, op.description:
            assert "".join(text.split()) in "".join(function.__doc__.split())


@pytest.mark.sweep
@settings(max_examples=40)
@given(op_defs())
def test_a_random_op_is_valid_go_or_refused(case):
    with tempfile.TemporaryDirectory() as name:
        (file := Path(name, "ops.pb")).write_bytes(
            protos.new("OpList", op=[case[0]]).SerializeToString()
        )
        try:
            generate(target="go", ops=file, out=name, include=[case[0].name])
        except GenopError as error:
            assert "would both be called" in str(error)
        else:
            assert "func " in run("gofmt", Path(name, "wrappers.go")).stdout

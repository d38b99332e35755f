"""A target for the graph ops and the eager ops of tensorflow/rust.

The builders and functions have the names and the signatures that its users know.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from genop import Arg, Attr, Catalog, Op, Target, View, check_distinct

TYPES = {
    "string": "String",
    "int": "i64",
    "float": "f32",
    "bool": "bool",
    "type": "crate::DataType",
    "shape": "crate::Shape",
    "tensor": "Box<dyn crate::AnyTensor>",
    "func": "String",
}
KEYWORDS = frozenset("""
    Self abstract as async await become box break const continue crate do dyn else enum
    extern false final fn for if impl in let loop macro match mod move mut override priv
    pub ref return self static struct super trait true try type typeof unsafe unsized
    use virtual where while yield
    bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize
""".split())
RESERVED = {
    "graph": KEYWORDS | {"add_control_input", "build", "build_instance", "new"},
    "eager": KEYWORDS | {"call", "ctx", "new", "target_device_name"},
}
"""With the names that each kind of builder has for itself."""
PRELUDE = "Box", "From", "Into", "Option", "String", "Vec"


@dataclass(frozen=True)
class Edge:
    """An input or an output of an operation that has been built."""

    arg: Arg
    singles_before: int
    lists_before: Sequence[str]
    returns_result: bool


def leave_out(op: Op) -> str | None:
    has_tensors = any(attr.kind == "list(tensor)" for attr in op.attrs)
    return "with a list of tensors as an attr" if has_tensors else None


def identifier(name: str, module: str) -> str:
    return f"{name}_" if name in RESERVED[module] else name


def struct_name(op: Op) -> str:
    return identifier(op.name.replace(">", ""), "graph")


def function_name(op: Op, module: str) -> str:
    """A run of capitals is one word, and a digit ends one: `ctcloss`, `conv2_d`."""
    words = re.findall("[A-Z]+[^A-Z>]*", op.name)
    return identifier("_".join(words).lower(), module)


def rust_type(attr: Attr) -> str:
    return f"Vec<{TYPES[attr.element]}>" if attr.is_list else TYPES[attr.element]


def set_attr(attr: Attr, module: str) -> str:
    """Return the call that gives TensorFlow the attr, which `value` refers to."""
    kind, value = attr.element, "value"
    if kind == "func":  # Only a graph can name a function, and only one.
        kind = "func_name" if module == "graph" and not attr.is_list else "string"
    if attr.is_list:
        kind += "_list"
    elif kind == "tensor":
        kind, value = "any_tensor", "value.as_ref()"
    elif kind in ("int", "float", "bool", "type"):
        value = "*value"
    return f'set_attr_{kind}("{attr.name}", {value})'


def edges(args: Sequence[Arg]) -> Iterator[Edge]:
    for index, arg in enumerate(args):
        lists = [each.name for each in args[:index] if each.is_list]
        has_length = any(each.number_attr for each in args[: index + 1])
        yield Edge(arg, index - len(lists), lists, has_length)


def eager_result(op: Op) -> str:
    handle, count = "crate::eager::TensorHandle<'a>", len(op.outputs)
    return {0: "()", 1: handle}.get(count, f"[{handle}; {count}]")


def view(catalog: Catalog) -> View:
    names = [(name, f"Rust's own {name}") for name in PRELUDE]
    for op in catalog.ops:
        struct = struct_name(op)
        own = struct, f"{struct}Inst", function_name(op, "graph")
        names += ((name, op.name) for name in own)
    check_distinct(names)
    return {}


FILTERS = (
    identifier,
    struct_name,
    function_name,
    rust_type,
    set_attr,
    edges,
    eager_result,
)
TARGET = Target(
    templates=Path(__file__).parent,
    filters={function.__name__: function for function in FILTERS},
    leave_out=leave_out,
    view=view,
    out="src",
)

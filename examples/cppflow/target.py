"""A target for `include/cppflow/raw_ops.h` of serizba/cppflow, the C++ binding.

The functions have the names and the parameters that its users know.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from genop import Arg, Attr, Catalog, Op, Target, View, check_distinct
from genop_runtime import DType

TYPES = {
    "string": "std::string",
    "int": "int64_t",
    "float": "float",
    "bool": "bool",
    "type": "datatype",
    "shape": "std::vector<int64_t>",
    "tensor": "tensor",
}
RESERVED = frozenset("""
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class
    compl concept const const_cast consteval constexpr constinit continue decltype
    default delete do double dynamic_cast else enum explicit export extern false float
    for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
    operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename union unsigned using virtual
    void volatile while xor xor_eq assert errno int64_t datatype tensor
""".split())
BINDINGS_OWN = "context", "defer", "model", "raw_op", "status_check", "to_string"


@dataclass(frozen=True)
class Function:
    op: Op
    name: str
    parameters: list[str]
    steps: list[str]
    """The calls on a `raw_op` that give it its inputs and attrs."""


def leave_out(op: Op) -> str | None:
    if len(op.outputs) != 1:
        return "without exactly one output"
    if any(attr.element == "func" or attr.kind == "list(tensor)" for attr in op.attrs):
        return "with an attr that cppflow cannot set"
    return None


def function_name(op_type: str) -> str:
    """Every capital starts a word, so `CTCLoss` is `c_t_c_loss`."""
    name = "_".join(re.findall("[A-Z][^A-Z>]*", op_type)).lower()
    name = name.replace("const", "const_tensor")
    return f"{name}_op" if name in RESERVED else name


def parameter_name(member: Arg | Attr) -> str:
    name = member.name
    if isinstance(member, Arg) and not member.is_list:
        name = name.replace("tensor", "input_tensor")
    return f"{name}_arg" if name in RESERVED else name


def declaration(member: Arg | Attr) -> str:
    kind = "tensor" if isinstance(member, Arg) else TYPES[member.element]
    if member.is_list:
        kind = f"std::vector<{kind}>"
    if kind.startswith(("std::", "tensor")):
        kind = f"const {kind}&"
    if isinstance(member, Attr) and shows_default(member):
        return f"{kind} {parameter_name(member)} = {literal(member.default)}"
    return f"{kind} {parameter_name(member)}"


def shows_default(attr: Attr) -> bool:
    return attr.has_default and attr.kind in ("string", "int", "float", "bool", "type")


def literal(value: object) -> str:
    match value:
        case DType():
            return f"static_cast<datatype>({value.code})"
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return "std::numeric_limits<float>::quiet_NaN()"
        case float() if math.isinf(value):
            return "-" * (value < 0) + "std::numeric_limits<float>::infinity()"
        case float():
            return f"{value}f"
        case str():
            return literal(value.encode())
        case bytes():
            text = "".join(
                chr(c) if 32 <= c < 127 and c not in b'"\\?' else f"\\{c:03o}"
                for c in value
            )
            return f'std::string("{text}", {len(value)})' if 0 in value else f'"{text}"'
    return str(value)


def function(op: Op) -> Function:
    # TensorFlow infers these. It infers other dtypes too, but they are parameters.
    inferred = {"T", *(arg.number_attr for arg in op.inputs)}
    attrs = sorted((a for a in op.attrs if a.name not in inferred), key=shows_default)
    members: list[Arg | Attr] = [*op.inputs, *attrs]
    check_distinct((parameter_name(m), f"{m.name} of {op.name}") for m in members)
    steps = [f"input({parameter_name(arg)})" for arg in op.inputs]
    for attr in attrs:
        method = "shape" if attr.element == "shape" else "attr"
        steps.append(f'{method}("{attr.name}", {parameter_name(attr)})')
    return Function(op, function_name(op.name), [*map(declaration, members)], steps)


def view(catalog: Catalog) -> View:
    functions = [*map(function, catalog.ops)]
    names = [(name, f"cppflow's own {name}") for name in BINDINGS_OWN]
    check_distinct(names + [(each.name, each.op.name) for each in functions])
    return {"functions": functions}


TARGET = Target(
    templates=Path(__file__).parent,
    leave_out=leave_out,
    view=view,
    out="include/cppflow",
)

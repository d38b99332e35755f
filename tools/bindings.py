"""Compile the C declarations and the .proto files: `python -m tools.bindings FOLDER`.

The results are committed, so users need neither a C parser at start-up nor protoc.
"""

import io
import subprocess
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from itertools import filterfalse
from pathlib import Path

import black
import cffi
from google.protobuf.descriptor import Descriptor, FieldDescriptor, FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool

from . import dtypes

BINDING = Path(__file__).parent.parent / "runtime" / "genop_runtime" / "_binding"
HEADER = "# Compiled from this folder's headers by `make bindings`. Do not edit.\n"
_STUB_HEADER = """# Generated from genop.proto by `make bindings`. Do not edit.
from typing import Any, ClassVar, Literal, TypeAlias, overload

from google.protobuf import any_pb2, message
from google.protobuf.internal import containers

from .messages import graph_message as graph_message

Message: TypeAlias = Any
"""
_FUNCTIONS = "new(kind: {}, /, **fields: object)", "parse(kind: {}, data: bytes)"
_SCALARS = {
    FieldDescriptor.TYPE_BOOL: "bool",
    FieldDescriptor.TYPE_BYTES: "bytes",
    FieldDescriptor.TYPE_DOUBLE: "float",
    FieldDescriptor.TYPE_FLOAT: "float",
    FieldDescriptor.TYPE_STRING: "str",
}
"""Every other scalar type, enums included, is an int."""


def compile_declarations(target: Path) -> None:
    ffi = cffi.FFI()
    for header in sorted((BINDING / "c").glob("*.h")):
        ffi.cdef(header.read_text())
    ffi.set_source("declarations", None)
    code = io.StringIO()
    with redirect_stdout(None):
        ffi.emit_python_code(code)  # type: ignore[arg-type]
    _, _, body = code.getvalue().partition("\n")
    target.write_text(black.format_str(HEADER + body, mode=black.Mode()))


def compile_protos(target: Path) -> None:
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{BINDING / 'protos'}"]
    sources = "--include_imports", "genop.proto", "any_types.proto"
    subprocess.run([*protoc, f"-o{target}", *sources], check=True)


def read_proto(descriptors: Path) -> FileDescriptor:
    pool = DescriptorPool()
    for file in FileDescriptorSet.FromString(descriptors.read_bytes()).file:
        pool.Add(file)
    found: FileDescriptor = pool.FindFileByName("genop.proto")
    return found


def write_dtypes(proto: FileDescriptor, target: Path) -> None:
    enum = {x.name: x.number for x in proto.enum_types_by_name["DataType"].values}
    code = "\n".join(dtypes.module(enum))
    target.write_text(black.format_str(code, mode=black.Mode()))


def write_stub(proto: FileDescriptor, target: Path) -> None:
    """Write the type stub of the binding's `protos`.

    protoc's own stubs describe a `_pb2` module, which the runtime does not have, and
    they change with each release of protoc.
    """
    target.write_text(black.format_str(_stub(proto), mode=black.Mode(is_pyi=True)))


def _stub(file: FileDescriptor) -> str:
    """Return a class for each message, and overloads that return it by its name."""
    messages = file.message_types_by_name
    lines = [
        _STUB_HEADER,
        *(line for each in messages.values() for line in _class(each)),
    ]
    kinds = {f"Literal[{name!r}]": name for name in messages}
    kinds["str"] = "Message"
    for function in _FUNCTIONS:
        for kind, result in kinds.items():
            lines += "@overload", f"def {function.format(kind)} -> {result}: ..."
    return "\n".join(lines)


def _class(message: Descriptor) -> Iterator[str]:
    nested = filterfalse(_is_map_entry, message.nested_types)
    constants = (value.name for enum in message.enum_types for value in enum.values)
    body = [
        *(line for each in nested for line in _class(each)),
        *(f"{name}: ClassVar[int]" for name in constants),
        *(f"{field.name}: {_field_type(field)}" for field in message.fields),
    ]
    yield f"class {message.name}(message.Message):"
    yield from (f"    {line}" for line in body or ["..."])


def _field_type(field: FieldDescriptor) -> str:
    if (entry := field.message_type) and _is_map_entry(entry):
        key, value = entry.fields
        container = "MessageMap" if value.message_type else "ScalarMap"
        return f"containers.{container}[{_item_type(key)}, {_item_type(value)}]"
    if field.is_repeated:
        kind = "Composite" if field.message_type else "Scalar"
        return f"containers.Repeated{kind}FieldContainer[{_item_type(field)}]"
    return _item_type(field)


def _item_type(field: FieldDescriptor) -> str:
    if not field.message_type:
        return _SCALARS.get(field.type, "int")
    name: str = field.message_type.full_name
    return name.removeprefix("genop.").replace("google.protobuf", "any_pb2")


def _is_map_entry(message: Descriptor) -> bool:
    return message.GetOptions().map_entry


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for subfolder in "base", "c", "protos":
        (folder / subfolder).mkdir(exist_ok=True)
    compile_declarations(folder / "c" / "declarations.py")
    compile_protos(descriptors := folder / "protos" / "genop.binpb")
    write_stub(proto := read_proto(descriptors), descriptors.with_name("__init__.pyi"))
    write_dtypes(proto, folder / "base" / "dtypes.py")

"""The C declarations, against TensorFlow's own headers."""

import re

import pytest

from genop_runtime._binding.base.dtype import BY_CODE
from genop_runtime._binding.c.api import ffi, lib
from genop_runtime._binding.c.library import wheel_folder
from genop_runtime._binding.protos import new
from tests.support import ROOT, run

RUNTIME = ROOT / "runtime" / "genop_runtime"
PROTOTYPES = [
    line
    for header in sorted(RUNTIME.glob("_binding/c/*.h"))
    for line in header.read_text().splitlines()
    if line.endswith(");") and not line.startswith("typedef")
]
NAMES = [re.search(r"(\w+)\(", line)[1] for line in PROTOTYPES]
HEADERS = "c_api", "c_api_experimental", "eager/c_api", "eager/c_api_experimental"


def compiles(folder, prototypes):
    """C++ refuses a C function that is declared again with another signature."""
    lines = [f'#include "tensorflow/c/{header}.h"' for header in HEADERS]
    lines += [
        f"using {name}_exists = decltype(&::{name});"
        for name in NAMES
        if name != "TFE_NewTensorHandle"
    ]
    lines += ['extern "C" {', *prototypes, "}"]
    for kind in "TF_Code", "TF_DataType", "TF_Buffer", "TF_Input", "TF_Output":
        lines.append(f"static_assert(sizeof({kind}) == {ffi.sizeof(kind)});")
        for name, field in getattr(ffi.typeof(kind), "fields", []):
            lines.append(f"static_assert(offsetof({kind}, {name}) == {field.offset});")
    # What strings.py assumes of a string cell.
    lines += [
        "static_assert(sizeof(TF_TString) == 24);",
        "static_assert(offsetof(TF_TString_Small, str) == 1 && TF_TSTR_SMALL == 0);",
        "static_assert(offsetof(TF_TString_Large, ptr) == 16 && TF_TSTR_LARGE == 1);",
        "static_assert(offsetof(TF_TString_Offset, offset) == 4);",
        "static_assert(offsetof(TF_TString_View, ptr) == 8 && TF_TSTR_VIEW == 3);",
    ]
    (source := folder / "check.cc").write_text("\n".join(lines))
    include = f"-I{wheel_folder()}/include"
    return run("g++", "-std=c++17", "-fsyntax-only", include, source, status=None)


@pytest.mark.wheel
def test_the_declarations_match_the_headers(tmp_path):
    process = compiles(tmp_path, PROTOTYPES)
    assert process.returncode == 0, process.stderr
    assert "conflicting" in compiles(tmp_path, ["int TF_NumDims(TF_Graph*);"]).stderr


def test_every_declared_function_is_exported_and_used():
    modules = (path for path in RUNTIME.rglob("*.py") if path.name != "declarations.py")
    used = set(
        re.findall(
            r"\blib(?:rary)?\.(TFE?_\w+)", "".join(p.read_text() for p in modules)
        )
    )
    sources = (path.read_text() for path in (ROOT / "runtime" / "speedups").glob("*.c"))
    used.update(re.findall(r"\btf\.(TFE?_\w+)", "".join(sources)))
    assert used == set(NAMES)
    assert all(getattr(lib, name) for name in NAMES)


def test_every_dtype_of_the_proto_has_a_class():
    enum = new("TensorProto").DESCRIPTOR.fields_by_name["dtype"].enum_type
    assert {number for number in enum.values_by_number if 0 < number < 100} == set(
        BY_CODE
    )

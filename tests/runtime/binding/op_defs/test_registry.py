"""Loading op libraries."""

import shutil

import pytest

import genop_runtime as rt
from tests.support import python

pytestmark = pytest.mark.wheel


def test_every_path_and_copy_is_one_library(zero_out, tmp_path):
    shutil.copy(zero_out, tmp_path / "op.so")
    code = """
        import sys, pytest, genop_runtime as rt
        first = rt.load_op_library("op.so")
        assert first.op_types == ["ZeroOut"]
        assert first is rt.load_op_library("././op.so")
        assert first is rt.load_op_library(sys.argv[1])
        assert rt.op_def("ZeroOut").summary.startswith("Zeroes")
        with open("op.so", "ab") as file:
            file.write(b"rebuilt")
        with pytest.raises(rt.FailedPreconditionError, match="has changed"):
            rt.load_op_library("op.so")
    """
    python(code, zero_out, cwd=tmp_path)


@pytest.mark.parametrize(
    "path, message", [("absent.so", "cannot read"), (__file__, "ELF")]
)
def test_a_file_that_is_not_a_library(path, message):
    with pytest.raises(rt.NotFoundError, match=message):
        rt.load_op_library(path)

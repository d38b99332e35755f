"""One OpDef for each signature shape, beside its exact output. See `make golden`."""

import os
import sys

import pytest

from tests.support import ROOT, import_package, run, snapshot

GOLDEN = ROOT / "tests" / "golden"
CASES = sorted(GOLDEN.glob("*.pbtxt"))


def compare(actual, golden):
    if os.environ.get("GENOP_UPDATE_GOLDEN"):
        golden.parent.mkdir(parents=True, exist_ok=True)
        golden.write_text(actual, "utf-8")
    assert actual == golden.read_text("utf-8")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_module(generate, tmp_path, case):
    generate("--ops", case)
    [module] = (tmp_path / "pkg").glob("_?.py")
    compare(module.read_text("utf-8"), case.with_suffix(".py"))


@pytest.fixture
def all_cases(cli, tmp_path):
    (tmp_path / "ops.pbtxt").write_bytes(b"".join(case.read_bytes() for case in CASES))


@pytest.mark.parametrize(
    "folder, flags",
    [
        ("tensorflow", ["--target", "tensorflow"]),
        ("markdown", ["--target", "markdown"]),
        ("go", ["--target", "go", "--api-def", GOLDEN / "api" / "go.pbtxt"]),
        ("cppflow", ["--target", ROOT / "examples" / "cppflow" / "target.py"]),
        ("rust", ["--target", ROOT / "examples" / "rust" / "target.py"]),
    ],
)
def test_other_targets(generate, all_cases, tmp_path, folder, flags):
    generate(*flags)
    # The rest are their templates' own text, or are not text.
    fixed = "_manifest.json _registry.binpb py.typed _package.py _types.py"
    fixed += " _nodes.py _defaults.py _paths.py"
    files = snapshot(tmp_path / "pkg").keys() - fixed.split()
    for name in files:
        compare((tmp_path / "pkg" / name).read_text("utf-8"), GOLDEN / folder / name)
    assert snapshot(GOLDEN / folder).keys() == files


def test_pages_of_docstrings(generate, tmp_path):
    generate("--target", "markdown", "--ops", GOLDEN / "pages" / "ops.pbtxt")
    for name in "index.md", "fold_tokens.md", "merge_spans.md":
        compare((tmp_path / "pkg" / name).read_text("utf-8"), GOLDEN / "pages" / name)


def test_together_they_import_and_pass_mypy(generate, all_cases, tmp_path):
    generate()
    for name in "__init__", "_package", "_types":
        golden = CASES[0].with_name(f"package{name}.py")
        compare((tmp_path / "pkg" / f"{name}.py").read_text(), golden)
    package = import_package(tmp_path / "pkg")
    assert len(dir(package)) >= len(CASES)
    assert all(getattr(package, name) for name in dir(package))
    run(sys.executable, "-m", "mypy", "--strict", "pkg", cwd=tmp_path)


@pytest.mark.parametrize("name", ["signatures", "functions"])
def test_client(cli, request, tmp_path, name):
    is_written = name == "signatures"
    model = GOLDEN / "client" if is_written else request.getfixturevalue("zoo") / "hub"
    cli("client", model, "--out", "pkg")
    for file, suffix in ("__init__", ""), ("_interface", "_interface"):
        actual = (tmp_path / "pkg" / f"{file}.py").read_text("utf-8")
        compare(actual, GOLDEN / "client" / f"{name}{suffix}.py")

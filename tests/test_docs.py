"""The examples and the manual's code blocks run, and print what they say."""

import doctest
import inspect
import itertools
import os
import re
import shutil
import sys
import tomllib
from pathlib import Path

import griffe
import pytest
import yaml
from markdown_it import MarkdownIt

import genop_ops as ops
import genop_runtime as rt
from genop_runtime import _binding
from genop_runtime._binding.base import dtypes
from tests.support import ROOT, python, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TUTORIALS = ROOT / "docs" / "tutorials"
INSTALLS = "git clone ", "make", "pip install ", "pre-commit install"
"""These set up the environment that the tests run in."""
FOR_OTHER_LAYERS = {
    "backend",
    "connection",
    "error_state",
    "find_function",
    "node",
    "output",
    "owner",
    "placement",
    "tensors_at",
}
"""Attributes that the runtime's layers share, and that are no part of its interface."""


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks(page):
    """The language, the file name if there is one, and the text of each code block."""
    for token in tokens(page):
        assert token.type != "code_block", f"{page.name}: fence it, with a language"
        if token.type == "fence":
            info = re.fullmatch(r'(\w+)(?: title="(.+)")?', token.info)
            yield *info.groups(), token.content


def name_of(page):
    return str(page.relative_to(ROOT))


def follow(page):
    """Do what a reader would, in order. The Python blocks share one namespace."""
    namespace = {"__name__": "__main__"}
    for language, file, text in blocks(page):
        if file:
            os.makedirs(os.path.dirname(file) or ".", exist_ok=True)
            with open(file, "w") as stream:
                stream.write(text)
        elif language == "python":
            exec(text, namespace)
        elif language == "py":
            check_excerpt(text)
        elif language == "sh":
            assert "warning:" not in run("sh", "-ec", text, cwd=None).stderr  # g++
        elif language == "console":
            for command, shown in re.findall(
                r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M
            ):
                if not command.startswith(INSTALLS):
                    check_command(command, shown)
        else:
            {"toml": tomllib.loads, "yaml": yaml.safe_load, "text": str}[language](text)


def check_excerpt(text):
    """It is generated code, with `...` for what is left out."""
    source = inspect.getsource(
        inspect.getmodule(getattr(ops, re.search(r"def (\w+)", text)[1]))
    )
    assert matches(f"...{text}...", source), text


def check_command(command, shown):
    process = run("sh", "-c", f"exec 2>&1; {command}", cwd=None, status=None)
    assert process.returncode in (0, 1), process.stdout  # 1 is a finding.
    assert matches(shown, process.stdout), f"$ {command}\n{process.stdout}"


def matches(shown, actual):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    return doctest.OutputChecker().check_output(shown, actual, flags)


def runnable_pages():
    for page in PAGES:
        if any(blocks(page)):
            marks = [pytest.mark.sweep] if page.parent == TUTORIALS else []
            yield pytest.param(page, marks=marks, id=name_of(page))


@pytest.mark.slow
@pytest.mark.parametrize("page", [*runnable_pages()])
def test_code_blocks(page, models, zero_out, tmp_path):
    if page.parent != TUTORIALS:  # Those start from an empty folder.
        (tmp_path / "model").symlink_to(models / "tf2")
        (tmp_path / "my_ops").mkdir()
        shutil.copy(zero_out, tmp_path / "my_ops")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    program = f"""
        import pathlib, sys
        sys.path.append({str(ROOT)!r})
        from tests.test_docs import follow
        follow(pathlib.Path(sys.argv[1]))
    """
    process = python(program, page, cwd=tmp_path, env={"PATH": path, "GENOP": ROOT})
    code = "".join(text for *kind, text in blocks(page) if kind == ["python", None])
    assert process.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)
    assert process.stderr == ""


def anchors(page):
    headings = (
        inline.content.lower()
        for before, inline in itertools.pairwise(tokens(page))
        if before.type == "heading_open"
    )
    return {re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for child in (child for token in tokens(page) for child in token.children or ()):
        link = child.attrs.get("href") or child.attrs.get("src")
        if link and not link.startswith("https:"):
            target, _, anchor = link.partition("#")
            assert (file := page.parent / (target or page.name)).exists(), link
            assert not anchor or anchor in anchors(file), link


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_names(page):
    assert set(re.findall(r"\brt\.(\w+)", page.read_text())) <= {*rt.__all__}


def test_type_checkers_see_the_names_that_are_exported():
    text = "".join(Path(x.__file__).read_text() for x in (rt, _binding))
    exports = re.findall(r"import (\w+) as \1\b", text)
    assert sorted(exports + dtypes.__all__) == rt.__all__


def test_each_private_interface_names_a_test_that_exists():
    tests = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    page = ROOT / "docs" / "private-interfaces.md"
    named = re.findall(r"`(test_\w+)`", page.read_text())
    assert named and {*named} <= {*re.findall(r"def (test_\w+)", tests)}


def test_each_note_is_written_once_and_cited():
    files = (path for path in ROOT.glob("runtime/**/*") if path.suffix in (".py", ".c"))
    text = "".join(path.read_text() for path in files)
    written = re.findall(r"^Note (\[.+\])$", text, re.M)
    assert written
    assert sorted(written) == sorted({*re.findall(r"See Note (\[.+?\])", text)})


def test_docstrings():
    """The reference leaves out whatever has none."""
    package = griffe.load("genop_runtime", search_paths=[ROOT / "runtime"])
    missing = set()
    for name in rt.__all__:
        if isinstance(value := getattr(rt, name), rt.DType):
            name = type(value).__name__
        if not (item := package[name]).docstring:
            missing.add(name)
        owners = [item, *item.mro()] if item.is_class else []
        members = [member for owner in owners for member in owner.members.items()]
        documented = {key for key, member in members if member.docstring}
        bare = {key for key, _ in members if key[0] != "_"} - documented
        missing |= {f"{name}.{key}" for key in bare - FOR_OTHER_LAYERS}
    assert not missing


@pytest.mark.parametrize(
    "name, expected",
    [
        ("call_saved_model", r"x: float32\[None, 1\].*\n.*\[\[2\.5\]\]"),
        ("train_classifier", r"before: +0\.3\d+\ntrained: +(0\.99\d)\nrestored: \1"),
        ("while_loop", "graph: 111\neager: 111"),
    ],
)
def test_examples(models, name, expected):
    process = run(sys.executable, ROOT / "examples" / f"{name}.py", models / "tf2")
    assert re.search(expected, process.stdout) and process.stderr == ""


def test_the_first_example_calls_any_model(s, tmp_path):
    records = ops.placeholder(s, rt.string)  # Of unknown rank, as in TF1's models.
    required, names = s.constant([], rt.float32), s.constant([], rt.string)
    [x] = ops.parse_example(s, records, names, [], ["x"], [required], [], [[1]])[-1]
    size = ops.placeholder(s, rt.int32, shape=[])
    signatures = {
        "a_misfit": ({"size": size}, {"y": ops.reshape(s, [1, 2], size[None])}),
        "regress": ({"inputs": records}, {"y": x + 2}),
    }
    rt.save_model(tmp_path, rt.Session(s.graph), signatures)
    output = run(sys.executable, ROOT / "examples" / "call_saved_model.py", tmp_path)
    assert "It needs real inputs" in output.stdout and "[[3.]]" in output.stdout

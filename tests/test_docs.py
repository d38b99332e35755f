"""The examples and the manual's snippets run, and print what they say."""

import os
import re
import shutil
import sys

import pytest

from tests.support import ROOT, python, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return "".join(
        re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)
    )


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:python|sh)")], ids=lambda page: page.name
)
def test_snippets(page, models, tmp_path):
    (tmp_path / "model").symlink_to(models / "tf2")
    shutil.copy(ROOT / "examples" / "custom_op" / "zero_out.cc", tmp_path)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    run("sh", "-ec", blocks(page, "sh"), cwd=tmp_path, env={"PATH": path})
    code = blocks(page, "python")
    process = python(code, cwd=tmp_path)
    assert process.stdout.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)
    assert process.stderr == ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(
        r"\]\((?!https:)([^)#]+)#?([^)]*)\)", page.read_text()
    ):
        assert (file := page.parent / target).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in file.read_text().lower()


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

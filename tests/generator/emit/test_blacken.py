"""Whatever the templates and the settings, `black --check` accepts the output."""

import sys

import pytest

from tests.support import ROOT, python, run, snapshot

GOLDEN = sorted(ROOT.glob("tests/golden/*.pbtxt"))


def black_check(folder):
    run(sys.executable, "-m", "black", "--diff", "--check", folder)


@pytest.mark.parametrize(
    "setting",
    [
        "line-length = 72",
        "line_length = '120'",
        "skip-magic-trailing-comma = true",
        "skip-string-normalization = true",
        "preview = true\nenable-unstable-feature = ['string_processing']",
    ],
)
def test_the_projects_settings_apply(generate, tmp_path, setting):
    (tmp_path / "ops.pbtxt").write_bytes(b"".join(case.read_bytes() for case in GOLDEN))
    (tmp_path / "pyproject.toml").write_text(f"[tool.black]\n{setting}")
    for target in "genop", "tensorflow":
        generate("--target", target, "--out", f"src/{target}")
    black_check(tmp_path / "src")


def test_settings_outside_the_repository_do_not_apply(generate, tmp_path):
    generate()
    (tmp_path / "pyproject.toml").write_text("tool.black.line-length = 60")
    generate("--check", status=1)
    (tmp_path / "pkg" / ".git").mkdir()
    generate("--check")
    black_check(tmp_path / "pkg")


@pytest.mark.parametrize(
    "setting, message",
    [
        ("line-length = 'wide'", "line-length cannot be 'wide'"),
        ("enable-unstable-feature = 1", "enable-unstable-feature cannot be 1"),
        ("preview = true\nenable-unstable-feature = ['x']", "has no feature 'x'"),
    ],
)
def test_a_bad_setting_is_named(generate, tmp_path, setting, message):
    (tmp_path / "pyproject.toml").write_text(f"[tool.black]\n{setting}")
    assert message in generate(status=2).stderr


@pytest.mark.parametrize("name", ["function.py.jinja", "extra/mine.py.jinja"])
def test_users_templates_are_formatted_with_each_new_setting(generate, tmp_path, name):
    (template := tmp_path / "templates" / name).parent.mkdir(parents=True)
    template.write_text(f"x=f( 'a',{'b' * 40},{'c' * 40} )\n")
    outputs = []
    for length in 88, 120:
        (tmp_path / "pyproject.toml").write_text(f"tool.black.line-length = {length}")
        generate("--templates", "templates")
        black_check(tmp_path / "pkg")
        outputs.append(snapshot(tmp_path / "pkg"))
    assert outputs[0] != outputs[1]


@pytest.mark.parametrize("target", ["genop", "tensorflow"])
def test_short_lines_need_no_black(cli, tmp_path, target):
    code = "import sys, genop.cli; sys.modules['black'] = None; genop.cli.main()"
    flags = "--ops", "ops.pbtxt", "--target", target, "--out", "pkg"
    python(code, "generate", *flags, cwd=tmp_path)
    black_check(tmp_path / "pkg")

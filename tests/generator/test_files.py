"""Links among the user's files are followed, and what cannot be read is an error."""

import os
import stat
import subprocess

import pytest

from tests.support import snapshot

TEMPLATES = "--target", "templates", "--templates", "templates"


@pytest.fixture
def linked(cli, tmp_path):
    """A folder that `api/` and `templates/extra/` each have a link to."""
    (real := tmp_path / "real").mkdir()
    (real / "a.pbtxt").write_text('op { graph_op_name: "Idle" summary: "Linked." }')
    (real / "b.jinja").write_text("{{ ops[0].summary }}")
    for name in "api", "templates/extra":
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "sub").symlink_to(real)
    return real


def test_a_linked_subfolder_is_read(generate, linked, tmp_path):
    generate(*TEMPLATES, "--api-def", "api")
    assert snapshot(tmp_path / "pkg")["sub/b"] == b"Linked."


@pytest.mark.parametrize("flags", [TEMPLATES, ("--api-def", "api")])
@pytest.mark.parametrize(
    "goal, message",
    [(".", "a link to a folder that holds it"), ("absent", "a broken link")],
)
def test_a_link_that_leads_nowhere(generate, linked, flags, goal, message):
    (linked / "link").symlink_to(goal)
    assert f"sub/link is {message}" in generate(*flags, status=2).stderr


@pytest.mark.parametrize("name", ["link.pb", "link.json"])
def test_a_dump_goes_through_a_link_and_keeps_permissions(cli, tmp_path, name):
    (link := tmp_path / name).symlink_to(real := tmp_path / "real")
    cli("dump", name, "--ops", "ops.pbtxt")
    real.write_text("old")
    real.chmod(0o600)
    cli("dump", name, "--ops", "ops.pbtxt")
    assert link.is_symlink() and b"Scale" in real.read_bytes()
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    real.unlink()
    real.symlink_to(link)
    assert "loop" in cli("dump", name, "--ops", "ops.pbtxt", status=2).stderr


def test_a_dump_goes_into_a_pipe(cli):
    os.mkfifo("pipe.pbtxt")
    reader = subprocess.Popen(["timeout", "60", "cat", "pipe.pbtxt"], stdout=-1)
    cli("dump", "pipe.pbtxt", "--ops", "ops.pbtxt")
    assert b'name: "Scale"' in reader.communicate()[0]
    assert stat.S_ISFIFO(os.stat("pipe.pbtxt").st_mode)

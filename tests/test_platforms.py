"""What each platform installs, and whether the library is found there.

Nothing here runs another platform's code. Each file of fixtures/wheels/ is named after
a real wheel, and lists the `__init__.py` and the shared libraries of its top folder.
"""

import sys
import sysconfig
import tomllib
import venv

import pytest
from packaging.requirements import Requirement

from genop_runtime._binding.c.library import VARIABLE, locate
from hatch_build import BuildHook, platform_tag
from tests.support import FIXTURES, ROOT, run

PLATFORMS = {
    "linux x86_64": {"cpu": "tensorflow-cpu", "gpu": "tensorflow[and-cuda]"},
    "linux aarch64": {"cpu": "tensorflow", "gpu": "tensorflow[and-cuda]"},
    "darwin arm64": {"cpu": "tensorflow", "gpu": "tensorflow"},
}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
WHEELS = sorted((FIXTURES / "wheels").iterdir())


def tensorflow_for(platform, lines):
    """The one TensorFlow that these requirements ask for: its name and its versions."""
    environment = dict(zip(("sys_platform", "platform_machine"), platform.split()))
    [chosen] = (
        r
        for r in map(Requirement, lines)
        if r.name.startswith("tensorflow")
        and (r.marker is None or r.marker.evaluate(environment))
    )
    return chosen.name + "".join(f"[{x}]" for x in chosen.extras), chosen.specifier


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_extra_asks_for_a_tensorflow_that_the_platform_has(platform):
    extras = PROJECT["optional-dependencies"]
    _, supported = tensorflow_for("linux x86_64", extras["cpu"])
    for extra, name in PLATFORMS[platform].items():
        assert tensorflow_for(platform, extras[extra]) == (name, supported)
    assert tensorflow_for(platform, extras["dev"])[0] == PLATFORMS[platform]["cpu"]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_build_asks_for_the_tensorflow_that_is_tested(platform, monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)
    hook = BuildHook(str(ROOT), {}, None, None, "dist", "wheel")
    tested = tensorflow_for(platform, PROJECT["optional-dependencies"]["dev"])
    assert tensorflow_for(platform, hook.dependencies()) == tested


@pytest.mark.parametrize("wheel", WHEELS, ids=lambda wheel: wheel.stem)
def test_the_library_is_found_among_a_wheels_files(wheel, tmp_path, monkeypatch):
    (tmp_path / "tensorflow").mkdir()
    for name in wheel.read_text().split():
        (tmp_path / name).touch()
    monkeypatch.delenv(VARIABLE, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    assert "tensorflow" not in sys.modules
    [library] = tmp_path.glob("tensorflow/libtensorflow_cc*")
    assert locate().path == str(library)


def test_a_mac_wheel_is_tagged_for_the_machine_that_built_it(monkeypatch):
    monkeypatch.setattr(sysconfig, "get_platform", lambda: "macosx-10.9-universal2")
    monkeypatch.setattr("platform.mac_ver", lambda: ("14.5", ("", "", ""), "arm64"))
    assert platform_tag() == "macosx_14_0_arm64"


def test_the_build_can_generate_before_genop_is_installed(tmp_path):
    venv.create(tmp_path / "bare")
    paths = [str(ROOT), str(ROOT / "runtime"), sysconfig.get_path("purelib")]
    code = f"import sys; sys.path += {paths}; from genop.cli import main; main()"
    command = "bare/bin/python", "-c", code, "generate", "--include=Abs", "--out=ops"
    run(*command, cwd=tmp_path, env={"GENOP_CACHE_DIR": ""})
    assert (tmp_path / "ops" / "__init__.py").exists()

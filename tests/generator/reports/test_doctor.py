import pytest

import genop_runtime as rt
from genop.manifest import MANIFEST_FILE
from genop_runtime._binding.base import extension
from genop_runtime._binding.c import library
from tests.support import genop


def test_doctor(cli, generate, tmp_path):
    report = cli("doctor").stdout
    for part in library.locate().path, rt.tensorflow_version(), "CPU:0", "No problems":
        assert part in report
    assert f"runtime:  {extension.IMPLEMENTATION}" in report
    assert "pure Python" in genop("doctor", env={"GENOP_PURE_PYTHON": 1}).stdout
    generate()
    manifest = tmp_path / "pkg" / MANIFEST_FILE
    manifest.write_text(manifest.read_text().replace("null", '"2.15.0"'))
    assert "The versions differ" in cli("doctor", "pkg").stdout
    broken = genop("doctor", env={library.VARIABLE: "/no/such.so"}, status=1)
    assert "not a file" in broken.stdout


@pytest.mark.parametrize(
    "name", ["_s.py", "__init__.py", "_types.py", "_registry.binpb"]
)
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_damaged_package(cli, generate, tmp_path, name, kept):
    generate()
    data = (path := tmp_path / "pkg" / name).read_bytes()
    path.unlink()
    if kept is not None:
        path.write_bytes(data[: int(len(data) * kept)])
    report = cli("doctor", "pkg", status=1).stdout
    assert f"problem:  pkg/{name} is" in report and "No problems" not in report


def test_a_device_plugin_is_said_to_be_unused(tmp_path):
    (folder := tmp_path / "site-packages" / "tensorflow-plugins").mkdir(parents=True)
    plugins = [tmp_path / "own.so.1", folder / "libmetal_plugin.dylib", folder / "x.so"]
    for file in *plugins, folder / "__init__.py":
        file.touch()
    env = {"PYTHONPATH": folder.parent, "TF_PLUGGABLE_DEVICE_LIBRARY_PATH": plugins[0]}
    report = genop("doctor", env=env).stdout.splitlines()
    found = [line.split()[1:6] for line in report if line.startswith("plugin:")]
    assert found == [[str(p), "is", "installed", "but", "unused:"] for p in plugins]

import fcntl
import os
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import genop_runtime as rt

pytest.register_assert_rewrite("tests.support")

from tests import device  # noqa: E402
from tests.support import FIXTURES, ROOT, compile_op, run  # noqa: E402

os.environ["GENOP_CACHE_DIR"] = str(ROOT / "build" / "cache")

SEEDED = settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("seeded", SEEDED)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--device", help="Run on this device, such as GPU:0 or XLA_CPU:0.")


def pytest_configure(config):
    if name := config.getoption("device"):
        device.make_default(name)


def pytest_collection_modifyitems(config, items):
    if name := config.getoption("device"):
        device.skip_unfit(name, items)


@pytest.fixture
def s():
    return rt.Scope()


@pytest.fixture
def e():
    return rt.EagerScope()


@pytest.fixture(params=[rt.Scope, rt.EagerScope], ids=["graph", "eager"])
def scope(request):
    return request.param()


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Builds a slow fixture once for all of xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def build(name, make):
        with (shared / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (shared / name).exists():
                make(draft := Path(tempfile.mkdtemp(dir=shared), name))
                draft.rename(shared / name)
        return shared / name

    return build


@pytest.fixture(scope="session")
def models(built_once):
    """A folder of a few small SavedModels."""
    return built_once("models", lambda folder: export("export_models.py", folder))


@pytest.fixture(scope="session")
def zoo(built_once):
    """A model of each kind, and what TensorFlow's Python makes of it."""
    return built_once("zoo", lambda folder: export("export_zoo.py", folder))


@pytest.fixture(scope="session")
def buildable(built_once):
    """Models with effects, nested calls and custom gradients."""
    return built_once("buildable", lambda folder: export("export_building.py", folder))


def export(script, folder):
    """`make compat` lends a Python where there is no wheel."""
    run(
        os.environ.get("GENOP_TEST_EXPORTER", sys.executable), FIXTURES / script, folder
    )


@pytest.fixture(scope="session")
def zero_out(built_once):
    source = ROOT / "examples" / "custom_op" / "zero_out.cc"
    return built_once("zero_out.so", lambda library: compile_op(source, library))

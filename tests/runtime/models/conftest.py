import os
import sys

import pytest

from tests.support import FIXTURES, run


@pytest.fixture(scope="session")
def zoo(built_once):
    """A model of each kind, and what TensorFlow's Python makes of it."""
    exporter = os.environ.get("GENOP_TEST_EXPORTER", sys.executable)
    script = FIXTURES / "export_zoo.py"
    return built_once("zoo", lambda folder: run(exporter, script, folder))

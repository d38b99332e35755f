import pickle

import pytest

from tests.conftest import export


@pytest.fixture(scope="session")
def stored(built_once):
    """Checkpoints of each layout, and models with each kind of state."""
    return built_once("stored", lambda folder: export("export_state.py", folder))


@pytest.fixture(scope="session")
def expected(stored):
    """What TensorFlow's Python reads from the files in `stored`."""
    return pickle.loads((stored / "expected.pickle").read_bytes())

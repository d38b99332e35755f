import pickle
import sys

import numpy as np
import pytest

import genop_runtime as rt
from tests.support import FIXTURES, evaluate, run


@pytest.mark.sweep
@pytest.mark.wheel
def test_the_graphs_of_common_layers(tmp_path):
    run(sys.executable, FIXTURES / "keras_gradients.py", path := tmp_path / "layers")
    for layer, (graph, loss, point, grads) in pickle.loads(path.read_bytes()).items():
        s = rt.Scope()
        s.graph.import_graph_def(graph)
        feeds = {s.graph.tensor(name): value for name, value in point.items()}
        found = rt.gradients(s, s.graph.tensor(loss), list(feeds))
        for dx, expected in zip(evaluate(s, found, feeds), grads, strict=True):
            np.testing.assert_allclose(dx, expected, 1e-4, 1e-4, err_msg=layer)

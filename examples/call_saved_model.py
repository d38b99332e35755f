"""Call a SavedModel's signatures with ones: `python call_saved_model.py FOLDER`."""

import sys

import numpy as np

import genop_runtime as rt


def ones(spec: rt.TensorSpec) -> object:
    shape = [1 if size is None else size for size in spec.shape or ()]
    return np.full(shape, b"" if spec.dtype is rt.string else 1)


with rt.load_saved_model(sys.argv[1]) as model:
    for signature in model.signatures.values():
        print(signature)
        if all(spec.kind == "dense" for spec in signature.inputs.values()):
            inputs = {key: ones(spec) for key, spec in signature.inputs.items()}
            print(signature.run(inputs, timeout=60))
    print(model.functions)
    print(model.variables)

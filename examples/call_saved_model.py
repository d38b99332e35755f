"""Call a SavedModel's signatures with ones: `python call_saved_model.py FOLDER`."""

import re
import sys

import numpy as np

import genop_runtime as rt


def ones(spec: rt.TensorSpec, text: bytes) -> object:
    """Return a batch of one. Inputs of unknown rank are usually vectors."""
    sizes = [None] if spec.shape is None else spec.shape
    shape = [1 if size is None else size for size in sizes]
    return np.full(shape, text if spec.dtype is rt.string else 1, object)


def call(signature: rt.Signature, features: dict[str, float]) -> object:
    """Return its outputs. Text is a tf.Example of the features that it asks for."""
    text = rt.encode_example(features) if features else b""
    inputs = {key: ones(spec, text) for key, spec in signature.inputs.items()}
    try:
        return signature.run(inputs, timeout=60)
    except rt.Error as error:
        missing = re.search(r"Feature: (\S+) \(data type: float\) is req", str(error))
        if missing and missing[1] not in features:
            return call(signature, features | {missing[1]: 1.0})
        return f"It needs real inputs: {str(error).splitlines()[0]}"


with rt.load_saved_model(sys.argv[1]) as model:
    for signature in model.signatures.values():
        print(signature)
        print(call(signature, {}))
    print(model.functions)
    print(model.variables)

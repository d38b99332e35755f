"""`pytest --device NAME`: running tests with another device as the default one."""

import os
import re

import pytest

import genop_runtime as rt
from genop_runtime._binding.core.backend import Placement
from genop_runtime._binding.graphs import importing
from genop_runtime._binding.running import session
from genop_runtime._binding.running.config import encode_config
from genop_runtime._binding.values.names import device_name
from genop_runtime._binding.values.wire import integer, nested

TWO_CPUS = nested(1, nested(1, b"CPU") + integer(2, 2))  # ConfigProto.device_count

# Patterns of test ids, by the reason to skip them.
SKIPPED = {
    "it expects ops to be unplaced, or placement to be strict": [
        "test_an_operator_builds_with_its_operands_scope",
        "test_a_body_may_place_its_ops",
        "test_introspection",
        "test_a_program_on_the_first_cpu_is_not_lowered",
        "test_no_update_starts_before_every_gradient",
    ],
    "only the CPU can reshape a handle": [r"any_alias_is_seen\[eager-reshape"],
    "it runs a subprocess, which has no such device": [
        "test_tensorflow_loads_all_that_genop_writes",
        "test_a_killed_save",
    ],
}
SKIPPED_ON_XLA = {
    "XLA lacks the feature": [
        "test_a_dataset_pipeline",
        r"test_every_dtype_round_trips\[u?int4",
        "test_lists",
        "test_a_filter_larger_than_its_input",
        r"test_zoo.*\[hub",  # A variable changes its shape.
    ],
    "XLA draws other random numbers": [
        "test_a_seeded_op_gives_one_sequence",
        r"test_zoo.*\[stateful",
    ],
    "XLA's updates of a variable are not atomic": [
        "test_equal_calls_of_a_stateful_function_are_not_merged",
        "test_threads_may_make_the_first_calls",
    ],
    "XLA inverts a singular matrix to NaN": ["the_hessian_of_a_singular_determinant"],
    "XLA's eigenvectors are too rough to check": ["at_a_repeated_eigenvalue"],
    "XLA has that kernel": [r"would_strand_it\[(no kernel|imported|lowered)"],
    "XLA's iterators crash or run no function, in TensorFlow's Python too": [
        "restarted_iterator",
        "test_a_write_by_an_iterators_function",
    ],
    "XLA's ConjugateTranspose corrupts memory": ["test_factorizations"],
    "compiling each op takes too long": [
        r"test_case\[(?!(MatMul|Conv2D|Softmax|Mean|ResourceGather|StridedSlice)-)",
        r"test_(order|control_flow).*random_programs\w*\[[1-9]",
        "test_cases_that_tensorflows_cpp_gradients_get_wrong",
        "test_indexing_agrees_with_numpy",
        "test_many_variables_are_read_and_written",
    ],
}


def skip_unfit(name, items):
    skipped = SKIPPED | SKIPPED_ON_XLA if "XLA" in name.upper() else SKIPPED
    for reason, patterns in skipped.items():
        for item in items:
            if re.search("|".join(patterns), item.nodeid):
                item.add_marker(pytest.mark.skip(reason=f"on {name}: {reason}"))


def make_default(name):
    """Place unplaced ops on a device, softly, as TensorFlow places them on a GPU."""
    device = device_name(name)
    if "XLA" in device:
        flags = os.environ.get("TF_XLA_FLAGS", "")
        os.environ["TF_XLA_FLAGS"] = f"{flags} --tf_xla_enable_xla_devices"
    try:  # Soft placement would hide its absence.
        strict = rt.EagerScope(config=rt.Config(soft_placement=False))
        strict.with_device(device).constant(1.0)
    except rt.Error as error:
        raise pytest.UsageError(f"--device {name}: {error}") from None
    normalize = importing._normalize_device

    def place(node):
        node.device = node.device or device
        normalize(node)

    def encode_softly(config, **defaults):
        return encode_config(config, soft_placement=True, **defaults)

    rt.Scope.placement = Placement(device=device.encode())
    importing._normalize_device = place
    session.encode_config = encode_softly

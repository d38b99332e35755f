"""Each built-in rule against GradientTape and against finite differences."""

import pickle
import sys
from fnmatch import fnmatchcase

import numpy as np
import pytest
from ml_dtypes import finfo

import genop_runtime as rt
from genop_runtime._binding.op_defs.registry import op_def
from genop_runtime._binding.protos.decoding import attr_value
from genop_runtime._binding.values.nests import flatten
from genop_runtime._toolkit.gradients.registry import built_in_rules, no_gradient
from tests.runtime.toolkit.gradients.cases import (
    MODES,
    TESTED_ELSEWHERE,
    all_cases,
    families,
)
from tests.runtime.toolkit.gradients.harness import Derivative, Trial, array_of
from tests.support import run

# By the bits of the least precise input or result.
TOLERANCES = {16: 4e-2, 32: 1e-4, 64: 1e-9}
STEPS_AND_TOLERANCES = {32: (2e-3, 2e-2), 64: (1e-6, 1e-6)}


@pytest.fixture(scope="session")
def oracle(request, built_once):
    """GradientTape's answers for the cases that were selected, from one process."""
    tests = [item for item in request.session.items if "oracle" in item.fixturenames]
    names = dict.fromkeys(test.callspec.params["name"] for test in tests)
    names = [name for name in names if not all_cases()[name].how.no_oracle]
    script = sys.executable, "-m", "tests.runtime.toolkit.gradients.oracle"
    path = built_once("oracle", lambda path: run(*script, path, *names))
    return pickle.loads(path.read_bytes())


def selections():
    """Each op's first case in two modes. The sweep has all the rest."""
    quick, slow = MODES[::2], MODES[1::2]
    for name in all_cases():
        if is_first := name.endswith("-0"):
            yield pytest.param(name, quick, id=f"{name}-quick")
        yield pytest.param(
            name, slow if is_first else MODES, id=name, marks=pytest.mark.sweep
        )


@pytest.mark.wheel
@pytest.mark.parametrize(("name", "modes"), list(selections()))
def test_case(oracle, name, modes):
    case = all_cases()[name]
    how, first = case.how, Derivative(case, 1)
    if how.refused:
        return check_refusal(first, modes)
    answers = None if how.no_oracle else oracle[name]
    assert not isinstance(answers, str), f"GradientTape raised {answers}"
    point = list(map(array_of, case.point))
    bits = min(finfo(x.dtype).bits for x in point + first.values)
    has_differences = how.smooth and bits in STEPS_AND_TOLERANCES
    assert answers or has_differences, "nothing tells whether this case is right"
    for derivative in [first, Derivative(case, 2)] if how.second else [first]:
        found = {mode: derivative.by_rules(mode) for mode in modes}
        if has_differences and ("eager" in modes or not answers):
            check_differences(derivative, found[modes[0]], bits)
        expected = answers[derivative.order - 1] if answers else found[modes[0]]
        for mode, grads in found.items():
            for index, (x, dx) in enumerate(zip(point, grads, strict=True)):
                where = f"{mode}, order {derivative.order}, input {index}"
                assert (dx.dtype, dx.shape) == (x.dtype, x.shape), where
                assert_close(dx, expected[index], TOLERANCES[bits], where)


def check_refusal(derivative, modes):
    for mode in modes:
        late = (rt.InvalidArgumentError,) * mode.startswith("unknown")  # An Assert's.
        errors = rt.UnimplementedError, *late
        with pytest.raises(errors, match=derivative.case.how.refused):
            derivative.by_rules(mode)


def assert_close(actual, expected, tolerance, where):
    wide = complex if actual.dtype.kind == "c" else float
    actual, expected = actual.astype(wide), expected.astype(wide)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=1e-2)
    np.testing.assert_allclose(actual, expected, 0, tolerance * scale, err_msg=where)


def check_differences(derivative, grads, bits):
    step, tolerance = STEPS_AND_TOLERANCES[bits]
    for index, dx in enumerate(grads):
        for direction, expected, terms in derivative.by_differences(index, step):
            size = max(np.linalg.norm(terms), 1)
            rounding = 8 * np.finfo(f"float{bits}").eps * size / step
            allowed = tolerance * np.linalg.norm(dx * direction) + rounding
            assert np.vdot(dx, direction).real == pytest.approx(
                expected, abs=float(allowed)
            ), f"finite differences, order {derivative.order}, input {index}"


def matches(name, patterns):
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def test_every_rule_has_cases_that_vary_each_optional_attr():
    cases = all_cases().values()
    ruled = {op for op, rule in built_in_rules().items() if rule is not no_gradient}
    untested = ruled - {case.op for case in cases}
    assert [op for op in untested if not matches(op, TESTED_ELSEWHERE)] == []

    unmoved = {
        (op, attr.name): attr_value(attr.default_value)
        for op in ruled - untested
        for attr in op_def(op).attr
        if attr.HasField("default_value")
    }
    for case in cases:
        if names := [name for op, name in unmoved if op == case.op]:
            trial = Trial(case, "static")
            node = flatten(trial.call(trial.scope, *trial.xs))[0].op
            for name in names:
                if node.attr(name) != unmoved[case.op, name]:
                    del unmoved[case.op, name]
    exempt = [key for m in families().values() for key in getattr(m, "EXEMPT", ())]
    left = [name for name in map(".".join, unmoved) if not matches(name, exempt)]
    assert not left, " ".join(sorted(left))

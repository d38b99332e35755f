import pytest

import genop_ops as ops
import genop_runtime as rt
from tests.support import evaluate


@pytest.mark.parametrize("flag, expected", [(True, [2, 3]), (False, [-1, 0])])
def test_structures_and_host_values(scope, flag, expected):
    x = scope.constant(1)
    result = rt.cond(
        scope,
        flag,
        lambda s: {"a": x * 2, "b": (3, None)},
        lambda s: {"b": (0, None), "a": -x},
    )
    assert result["b"][1] is None
    assert evaluate(scope, [result["a"], result["b"][0]]) == expected


@pytest.mark.parametrize("divide", [lambda s, x: 6 // x, lambda s, x: ops.div(s, 6, x)])
def test_the_other_branch_does_not_run_whatever_scope_it_uses(scope, divide):
    x = ops.sub(scope, 1, 1)
    result = rt.cond(scope, x > 0, lambda _: divide(scope, x), lambda _: x - 1)
    assert evaluate(scope, result) == -1


def test_a_branch_of_effects_gives_an_operation(s):
    w, flag = rt.Variable(s, 0), ops.placeholder(s, rt.bool)
    step = rt.cond(s, flag, lambda s: w.assign_add(s, 1), lambda s: None)
    session = rt.Session(s.graph)
    session.initialize()
    for value in True, False, True:
        assert session.run(step, {flag: value}) is None
    assert session.run(w.read(s)) == 2
    with pytest.raises(rt.InvalidArgumentError, match="shape"):
        session.run(step, {flag: [False]})


def test_static_shapes_are_those_that_both_branches_have(s):
    x = ops.placeholder(s, rt.float32, shape=[2, 3])
    results = rt.cond(s, True, lambda s: (x, x, x), lambda s: (-x, x[:1], x[0]))
    assert [y.shape for y in results] == [(2, 3), (None, 3), None]


@pytest.mark.parametrize(
    "other, named", [(1.0, "float32"), ((1, 1), r"\(int32, int32\)"), (None, "None")]
)
def test_a_mismatch_names_both(s, other, named):
    flag = s.constant(True)
    with pytest.raises(
        TypeError, match=f"true_fn gives int32 and false_fn gives {named}"
    ):
        rt.cond(s, flag, lambda s: 1, lambda s: other)
    assert len(s.graph) == 1


@pytest.mark.parametrize("pred", [1, [True], None])
def test_the_predicate_is_a_bool_scalar(scope, pred):
    with pytest.raises(rt.InvalidArgumentError, match="pred must be"):
        rt.cond(scope, pred and scope.constant(pred), lambda s: 1, lambda s: 2)


def test_a_tensor_cannot_leave_a_body_unreturned(s):
    kept = []
    rt.cond(s, True, lambda s: kept.append(s.constant(1)), lambda s: None)
    with pytest.raises(rt.InvalidArgumentError, match="return it from"):
        ops.neg(s, kept[0])
    with pytest.raises(rt.FailedPreconditionError, match="traced already"):
        kept[0] + 1


def test_a_deferred_error_leaves_a_result_that_unpacks():
    s = rt.Scope(defer_errors=True)
    _, _ = rt.cond(s, True, lambda s: (ops.sqrt(s, 1), 1), lambda s: (1, 1))
    assert "cond: Sqrt" in str(s.error)

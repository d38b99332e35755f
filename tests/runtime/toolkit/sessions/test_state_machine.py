"""Random programs over the whole interface, checked against plain integers."""

import gc

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    consumes,
    initialize,
    multiple,
    rule,
    run_state_machine_as_test,
)

import genop_ops as ops
import genop_runtime as rt
from tests.conftest import SEEDED
from tests.support import isolated

NUMBERS = st.integers(-9, 9)


class Program(RuleBasedStateMachine):
    scopes = Bundle("scopes")
    values = Bundle("values")  # A scope, a tensor and what it should hold.
    sessions = Bundle("sessions")

    @initialize(target=scopes)
    def start(self):
        return multiple(rt.Scope(), rt.EagerScope())

    @rule(target=scopes, kind=st.sampled_from([rt.Scope, rt.EagerScope]))
    def new_scope(self, kind):
        return kind()

    @rule(target=scopes, scope=scopes, name=st.sampled_from(["a", "while", "a_1"]))
    def sub_scope(self, scope, name):
        return scope.sub_scope(name)

    @rule(target=values, scope=scopes, number=NUMBERS)
    def constant(self, scope, number):
        return scope, scope.constant(number, rt.int64), number

    @rule(target=values, first=values, second=values)
    def subtract(self, first, second):
        (scope, x, a), (_, y, b) = first, second
        if graph_of(x) is graph_of(y):
            return scope, ops.sub(scope, x, y), a - b
        with pytest.raises(rt.InvalidArgumentError):
            ops.sub(scope, x, y)
        return multiple()

    @rule(target=values, value=values)
    def count_up_to_five(self, value):
        scope, x, number = value
        cond, body = lambda s, v: ops.less(s, v, 5), lambda s, v: ops.add_v2(s, v, 1)
        return scope, rt.while_loop(scope, cond, body, [x])[0], max(number, 5)

    @rule(target=values, value=values)
    def call_function(self, value):
        scope, x, number = value
        negate = rt.function(ops.neg, [rt.int64])
        return scope, ops.partitioned_call(scope, [x], [rt.int64], negate)[0], -number

    @rule(value=values)
    def fail(self, value):
        scope, x, _ = value
        with pytest.raises(rt.Error):
            ops.add_v2(scope, ops.broadcast_to(scope, x, [2]), [1, 2, 3])
        with pytest.raises(rt.Error):
            rt.while_loop(scope, lambda s, v: v, ops.neg, [x])

    @rule(target=sessions, value=values)
    def open(self, value):
        graph = graph_of(value[1])
        return rt.Session(graph) if graph else multiple()

    @rule(value=values)
    def check(self, value):
        _, x, number = value
        assert (rt.Session(x.graph).run(x) if graph_of(x) else int(x)) == number

    @rule(session=sessions, value=values)
    def run(self, session, value):
        _, x, number = value
        if session.graph is graph_of(x) and "open" in repr(session):
            assert session.run(x) == number
        else:
            with pytest.raises(rt.Error):
                session.run(x)

    @rule(session=sessions)
    def close(self, session):
        session.close()

    @rule(dropped=consumes(scopes) | consumes(values) | consumes(sessions))
    def collect(self, dropped):
        gc.collect(1)


def graph_of(tensor):
    return tensor.graph if type(tensor) is rt.Tensor else None


@isolated
def test_random_programs():
    sizes = settings(SEEDED, max_examples=40, stateful_step_count=40)
    run_state_machine_as_test(Program, settings=sizes)

"""Calls, branches and loops: compute the body again, and go back through that."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from ... import _ops as ops
from ... import dtypes
from ..._core.binding import as_tensor
from ..._core.call import Call
from ..._core.scope import Scope
from ..._core.tensor import Tensor
from ..._program.loops import while_loop
from ..._values.facts import BRANCHES, CALLS, LOOPS
from ..._values.traversal import closure
from ...errors import UnimplementedError
from ..backward import backward, is_differentiable
from ..graphs import History
from ..listings import Listing, Value
from ..nodes import in_function
from ..recomputing import Loop, recompute, switch
from ..registry import Gradients, rule, rule_for, rule_name, stops

Places = Mapping[int, Tensor]
"""Gradients, by the place of an input or an output."""
BodyRule = Callable[[Scope, Call, Listing, Places], Places]


def body_rule(*op_types: str) -> Callable[[BodyRule], None]:
    """Register a rule that builds in a function, once repeating the call is safe."""

    def register(build: BodyRule) -> None:
        @rule(*op_types)
        def _(s: Scope, call: Call, *dys: Tensor | None) -> Gradients:
            pairs = enumerate(zip(dys, call.reached))
            seeds = {i: dy for i, (dy, reached) in pairs if reached and dy is not None}
            listing = Listing.of_call(call)
            _check_repeatable(call, listing, seeds)

            def gradients(inner: Scope) -> Gradients:
                found = build(inner, call, listing, seeds)
                return [found.get(i) for i in range(len(call.inputs))]

            if call.rereads:  # It must see the writes that the call waited for.
                s = s.with_control_dependencies(*call.outputs)
            return in_function(s, lambda body: gradients(body.scope))

    return register


@body_rule(*CALLS)
def _(s: Scope, call: Call, listing: Listing, dys: Places) -> Places:
    return _pull_back(s, listing, call.inputs, dys, _needed(call))


@body_rule(*BRANCHES)
def _(s: Scope, call: Call, listing: Listing, dys: Places) -> Places:
    [step], (selector, *inputs) = listing.steps, call.inputs
    needed = [i - 1 for i in _needed(call) if i]
    live = sorted({i for b in step.blocks for i in _live(b, needed, dys, loops=False)})
    if not live:
        return {}

    def back_through(block: Listing, s: Scope) -> list[Tensor]:
        found = _pull_back(s, block, inputs, dys, live)
        return [
            (
                found[i]
                if i in found
                else _zeros(s, inputs[i], listing.variables.get(i + 1))
            )
            for i in live
        ]

    branches = [partial(back_through, block) for block in step.blocks]
    return dict(zip((i + 1 for i in live), switch(s, step, selector, branches)))


@body_rule(*LOOPS)
def _(s: Scope, call: Call, listing: Listing, dys: Places) -> Places:
    """Run the loop again, keeping what each trip began with; then undo the trips."""
    loop = Loop(listing.steps[0], call.inputs)
    if not (live := _live(loop.body, _needed(call), dys, loops=True)):
        return {}
    count = len(loop.start)

    def keep(s: Scope, trips: Tensor, *state: Tensor) -> list[Tensor]:
        values, lists = state[:count], state[count:]
        longer = map(partial(ops.tensor_list_push_back, s), lists, values)
        return [trips + 1, *loop.advance(s, *values), *longer]

    empty = [ops.empty_tensor_list(s, -1, -1, x.dtype) for x in loop.start]
    trips, *state = while_loop(
        s,
        lambda s, _, *state: loop.goes_on(s, *state[:count]),
        keep,
        [0, *loop.start, *empty],
    )
    ends, lists = state[:count], state[count:]

    def undo(s: Scope, trips: Tensor, *slopes: Tensor) -> list[Tensor]:
        trip = trips - 1
        values = [
            ops.tensor_list_get_item(s, kept, trip, -1, end.dtype)
            for kept, end in zip(lists, ends)
        ]
        for value, end in zip(values, ends):
            value.set_shape(end.shape)
        inputs, later = loop.arguments(values), dict(zip(live, slopes))
        seeds = {i: later.pop(i) for i in loop.varying if i in later}
        found = _pull_back(s, loop.body, inputs, seeds, live)
        for i, total in later.items():  # What does not vary adds up over the trips.
            found[i] = ops.add_n(s, [total, found[i]]) if i in found else total
        return [trip] + [found[i] if i in found else _zeros(s, inputs[i]) for i in live]

    last = loop.arguments(ends)
    start = [
        dys[i] if i in dys else _zeros(s, last[i], listing.variables.get(i))
        for i in live
    ]
    _, *slopes = while_loop(s, lambda s, trips, *_: trips > 0, undo, [trips, *start])
    return dict(zip(live, slopes))


def _check_repeatable(call: Call, listing: Listing, reached: Iterable[int]) -> None:
    wanted = [listing.results[i] for i in reached]
    if call.type not in CALLS and any(y.is_handle for y in wanted):
        raise UnimplementedError("read the variable itself, not a handle that it gives")
    read = {call.inputs[i] for i in listing.read_for(wanted)}
    changed = {call.inputs[i] for i in listing.changed}
    if read & changed or any(map(call.is_overwritten, read)):
        writer = "it" if read & changed else "a later op"
        raise UnimplementedError(
            f"its body must be computed again, but {writer} changes a variable that "
            "it reads: read the variable outside, and use that tensor"
        )
    call.rereads = bool(read)


def _needed(call: Call) -> list[int]:
    return [i for i, needed in enumerate(call.needs) if needed]


def _pull_back(
    s: Scope, block: Listing, inputs: Sequence[Tensor], dys: Places, places: list[int]
) -> dict[int, Tensor]:
    """The gradients of a block's inputs. One that is given twice counts once."""
    xs = {as_tensor(s, inputs[i]): i for i in places}
    ys = recompute(block, inputs, [block.results[i] for i in dys], s)
    seeds = zip(ys, (as_tensor(s, dy) for dy in dys.values()))
    slopes = backward(s, History(s, ys).calls(through_captures=False), seeds, list(xs))
    return {i: dx for i, dx in zip(xs.values(), slopes) if dx is not None}


def _live(
    block: Listing, needed: Iterable[int], reached: Iterable[int], *, loops: bool
) -> list[int]:
    """The arguments that lie on a way from a needed input to a reached output."""

    def sources(value: Value) -> list[Value]:
        if (step := value.step) is None:
            return [block.results[value.index]] if loops else []
        is_barrier = rule_for(rule_name(step.type, step.attrs)) is stops
        return [] if is_barrier else list(filter(is_differentiable, step.inputs))

    ends = block.arguments if loops else block.results
    reaching, users = closure((ends[i] for i in reached), sources), defaultdict(list)
    for value in reaching:
        for source in sources(value):
            users[source].append(value)
    moving = closure(reaching & {block.arguments[i] for i in needed}, users.__getitem__)
    return [
        x.index
        for x in block.arguments
        if x in moving and (x.index in block.variables or not x.is_handle)
    ]


def _zeros(s: Scope, x: Tensor, variable_dtype: dtypes.DType | None = None) -> Tensor:
    if variable_dtype is None:
        return ops.zeros_like(s, x)
    return ops.fill(s, ops.variable_shape(s, x), s.constant(0, variable_dtype))

"""Count the Collatz steps from 27 down to 1, in a graph and then eagerly."""

import genop_ops as ops
import genop_runtime as rt

Int = rt.Tensor[rt.Int32]


def unfinished(s: rt.Scope, n: Int, steps: Int) -> rt.Tensor[rt.Bool]:
    return ops.greater(s, n, 1)


def advance(s: rt.Scope, n: Int, steps: Int) -> tuple[Int, Int]:
    even = ops.equal(s, ops.floor_mod(s, n, 2), 0)
    halved, tripled = ops.floor_div(s, n, 2), ops.add_v2(s, ops.mul(s, n, 3), 1)
    return ops.select_v2(s, even, halved, tripled), ops.add_v2(s, steps, 1)


s = rt.Scope()
start = ops.placeholder(s, rt.int32, shape=[])
_, steps = rt.while_loop(s, unfinished, advance, [start, 0])
with rt.Session(s.finalize()) as session:
    print("graph:", session.run(steps, {start: 27}))

_, steps = rt.while_loop(rt.EagerScope(), unfinished, advance, [27, 0])
print("eager:", int(steps))

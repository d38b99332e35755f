"""Count the Collatz steps from 27 down to 1, in a graph and then eagerly."""

import genop_ops as ops
import genop_runtime as rt

Int = rt.Tensor[rt.Int32]


def advance(s: rt.Scope, n: Int, steps: Int) -> tuple[Int, Int]:
    return rt.cond(s, n % 2 > 0, lambda s: 3 * n + 1, lambda s: n // 2), steps + 1


def collatz(s: rt.Scope, start: Int) -> Int:
    return rt.while_loop(s, lambda s, n, _: n > 1, advance, (start, 0))[1]


s, e = rt.Scope(), rt.EagerScope()
start = ops.placeholder(s, rt.int32, shape=[])
print("graph:", rt.Session(s.graph).run(collatz(s, start), {start: 27}))
print("eager:", int(collatz(e, e.constant(27))))

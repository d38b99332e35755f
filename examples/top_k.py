"""Build a graph from generated functions, and run it."""

import genop_ops as ops
import genop_runtime as rt

s = rt.Scope()
x = ops.placeholder(s, dtype=rt.float32, shape=[None, 4], name="x")
best = ops.top_k_v2(s, ops.add_v2(s, x, 1.0), k=2)

with rt.Session(s.finalize()) as session:
    values, indices = session.run(best, {x: [[1, 9, 3, 7]]})

print("values:", values, "indices:", indices)

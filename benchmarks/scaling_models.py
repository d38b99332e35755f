"""The cost of each variable in a model with 2,000, against one with 200.

A ratio of 0.77 is 13 times as long at ten times the size. Each trial starts from a new
session, since the first use is the slow one.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np

import genop_ops as ops
import genop_runtime as rt

from .exports import exported
from .measure import Case, Work, run, scaling

VALUE = np.ones(4, np.float32)


def model(folder: Path, size: int) -> Path:
    return exported(folder, "variables", size)


def session(size: int) -> rt.Session:
    s = rt.Scope()
    for _ in range(size):
        rt.Variable(s, VALUE)
    (created := rt.Session(s.graph)).initialize()
    return created


def read_model(folder: Path, size: int) -> Work:
    loaded = rt.load_saved_model(model(folder, size))
    return lambda: dict(loaded.variables)


def load_model(folder: Path, size: int) -> Work:
    return partial(rt.load_saved_model, model(folder, size))


def save_model(folder: Path, size: int) -> Work:
    return partial(rt.load_saved_model(model(folder, size)).save, folder / "saved")


def read_and_set(folder: Path, size: int) -> Work:
    opened = session(size)

    def work() -> None:
        for key in opened.variables:
            opened.variables[key] += 1

    return work


def save_session(folder: Path, size: int) -> Work:
    return partial(rt.save_model, folder / "saved", session(size), {})


def restore_session(folder: Path, size: int) -> Work:
    opened, prefix = session(size), folder / "checkpoints" / str(size)
    rt.write_checkpoint(prefix, dict.fromkeys(opened.variables, VALUE))
    return partial(opened.restore, prefix)


def read_v1(folder: Path, size: int) -> Work:
    names = [f"v{number}" for number in range(size)]
    ops.save(rt.EagerScope(), file := folder / f"v1_{size}", names, [VALUE] * size)
    return lambda: dict(rt.read_checkpoint(file))


def inspect(folder: Path, size: int) -> Work:
    return partial(run, sys.executable, "-m", "genop", "inspect", model(folder, size))


CASES: dict[str, Case] = {
    f"{work}, for each of 2,000 variables against 200": scaling(prepare, 200)
    for work, prepare in {
        "`dict(model.variables)`": read_model,
        "`load_saved_model`": load_model,
        "`model.save`": save_model,
        "`session.variables[key] += 1`": read_and_set,
        "`save_model`": save_session,
        "`session.restore`": restore_session,
        "reading a V1 checkpoint": read_v1,
        "`genop inspect`": inspect,
    }.items()
}

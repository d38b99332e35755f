"""The cost of `genop generate`."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from .measure import Case, Comparison, Trial, run
from .native import HERE, compiled
from .processes import timed

_ROOT = HERE.parent
_RUFF = Path(sys.executable).with_name("ruff")
_FORMATTER = f"--formatter=*.py={_RUFF} format --isolated --target-version py311 -"
_GO_GENOP = os.environ.get("GENOP_BENCH_GO")
"""A command that prints the wrappers of the Go binding's own generator."""
_ROUNDS = 5


def generating(out: Path, *flags: str | Path, cache: bool = True) -> Trial:
    """Return a trial of the generator. It starts afresh unless it checks."""
    variables = (
        f"GENOP_CACHE_DIR={out.with_name('cache') if cache else ''}",
        "GENOP_SETTINGS=",
    )
    command = "env", *variables, sys.executable, "-m", "genop", "generate", "--out", out
    run(*command, *(flag for flag in flags if flag != "--check"))

    def trial() -> float:
        if "--check" not in flags:
            shutil.rmtree(out)
        return timed(*command, *flags)()

    return trial


def against_ruff(folder: Path) -> Comparison:
    ours = generating(folder / "default")
    theirs = generating(folder / "ruff", _FORMATTER)
    return Comparison(ours, theirs, rounds=_ROUNDS)


def checking(folder: Path) -> Comparison:
    ours = generating(folder / "checked", "--check")
    return Comparison(ours, generating(folder / "full"), rounds=_ROUNDS)


def against_go(*, cache: bool) -> Case:
    """Compare the time for each op, since the two wrap different numbers of them."""

    def per_op(trial: Trial, source: str) -> Trial:
        return lambda: trial() / source.count("(scope *Scope")

    def comparison(folder: Path) -> Comparison:
        command = shlex.split(_GO_GENOP or "")
        ours = generating(folder / "go", "--target=go", cache=cache)
        return Comparison(
            per_op(ours, (folder / "go" / "wrappers.go").read_text()),
            per_op(timed(*command), run(*command)),
            rounds=_ROUNDS,
        )

    return comparison


def one_library(folder: Path) -> Comparison:
    source = _ROOT / "examples" / "custom_op" / "zero_out.cc"
    library = compiled(source, folder, "-std=c++17", "-shared", "-fPIC")
    ours = generating(folder / "custom", "--op-library", library)
    return Comparison(ours, timed(sys.executable, "-c", "import tensorflow"), rounds=3)


def scaling(folder: Path) -> Comparison:
    from genop.ops import sources
    from genop_runtime._binding import protos

    op_defs = list(sources.bundled().op_defs)

    def generate(count: int) -> float:
        op_list = protos.new("OpList")
        for index in range(count):
            copy, place = divmod(index, len(op_defs))
            op_list.op.append(op_defs[place])
            op_list.op[-1].name += f"Copy{copy}"
        (registry := folder / "ops.pb").write_bytes(op_list.SerializeToString())
        return generating(folder / "copies", "--ops", registry, _FORMATTER)()

    start_up = min(generate(1), generate(1))

    def per_op(count: int) -> Trial:
        return lambda: (generate(count) - start_up) / count

    return Comparison(per_op(10 * len(op_defs)), per_op(len(op_defs)), rounds=1)


CASES: dict[str, Case] = {
    "generation, against the same with ruff": against_ruff,
    "generation, `--check` of an unchanged package, against a full run": checking,
    "generation, one op library, against `import tensorflow`": one_library,
    "generating an op of a tenfold registry, against the real one": scaling,
}
if _GO_GENOP:
    CASES |= {
        "`--target go`, for each op, against Go's genop": against_go(cache=True),
        "`--target go`, no cache, for each op, against Go's genop": against_go(
            cache=False
        ),
    }

"""The cost of `genop generate`, mostly against the generator of an earlier release."""

import shutil
import sys
from pathlib import Path

from .measure import Case, Comparison, Trial, run
from .native import HERE, compiled
from .processes import timed

RELEASE = "3529964"
_ROOT = HERE.parent
_RUFF = Path(sys.executable).with_name("ruff")
_FORMATTER = f"--formatter=*.py={_RUFF} format --isolated --target-version py311 -"
_TEMPLATES = "--target=templates", "--templates=examples/go"
_ROUNDS = 5


def released_tree(folder: Path) -> Path:
    """Return the source of the release, from this repository's history."""
    if not (tree := folder / RELEASE).exists():
        tree.mkdir()
        run("git", "-C", _ROOT, "archive", f"--output={tree}.tar", RELEASE)
        run("tar", "-xf", f"{tree}.tar", "-C", tree)
    return tree


def generating(tree: Path, out: Path, *flags: str | Path, cache: bool = True) -> Trial:
    """Return a trial of the generator in `tree`. It starts afresh unless it checks."""
    program = f"""
import os, sys
os.chdir({str(tree)!r})
sys.path[:0] = [".", "runtime"]
from genop.cli import main
main()
"""
    variable = f"GENOP_CACHE_DIR={out.with_name('cache') if cache else ''}"
    command = "env", variable, sys.executable, "-c", program, "generate", "--out", out
    run(*command, *(flag for flag in flags if flag != "--check"))

    def trial() -> float:
        if "--check" not in flags:
            shutil.rmtree(out)
        return timed(*command, *flags)()

    return trial


def against_release(*flags: str, cache: bool = True) -> Case:
    def comparison(folder: Path) -> Comparison:
        old_flags = (flag for flag in flags if flag != _FORMATTER)
        ours = generating(_ROOT, folder / "new", *flags, cache=cache)
        theirs = generating(released_tree(folder), folder / "old", *old_flags)
        return Comparison(ours, theirs, rounds=_ROUNDS)

    return comparison


def one_library(folder: Path) -> Comparison:
    source = _ROOT / "examples" / "custom_op" / "zero_out.cc"
    library = compiled(source, folder, "-std=c++17", "-shared", "-fPIC")
    ours = generating(_ROOT, folder / "custom", "--op-library", library)
    return Comparison(ours, timed(sys.executable, "-c", "import tensorflow"), rounds=3)


def scaling(folder: Path) -> Comparison:
    from genop.ops import sources
    from genop_runtime import protos

    op_defs = list(sources.bundled().op_defs)

    def generate(count: int) -> float:
        op_list = protos.new("OpList")
        for index in range(count):
            copy, place = divmod(index, len(op_defs))
            op_list.op.append(op_defs[place])
            op_list.op[-1].name += f"Copy{copy}"
        (registry := folder / "ops.pb").write_bytes(op_list.SerializeToString())
        return generating(_ROOT, folder / "copies", "--ops", registry, _FORMATTER)()

    start_up = min(generate(1), generate(1))

    def per_op(count: int) -> Trial:
        return lambda: (generate(count) - start_up) / count

    return Comparison(per_op(10 * len(op_defs)), per_op(len(op_defs)), rounds=1)


_RUNS = {
    "with ruff": [_FORMATTER],
    "`--check`, unchanged": ["--check"],
    "Go wrappers": _TEMPLATES,
}
CASES: dict[str, Case] = {
    f"generation, with black, against {RELEASE}": against_release(),
    **{
        f"generation, {name}{', no cache' * (not cache)}, against {RELEASE}": (
            against_release(*flags, cache=cache)
        )
        for name, flags in _RUNS.items()
        for cache in (True, False)
    },
    "generation, one op library, against `import tensorflow`": one_library,
    "generating an op of a tenfold registry, against the real one": scaling,
}

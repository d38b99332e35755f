"""The command line. Commands import what they need, so that `--help` is prompt."""

import gc
import json
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, Unpack

import click

from . import __version__
from .failures import Commands
from .files import local_path
from .messages import GenopError
from .options import STDOUT, Flags, Formatter, Options, resolve

if TYPE_CHECKING:
    from .emit.publish import Report

Result = TypeVar("Result")


class _LocalPath(click.Path):
    def convert(
        self,
        value: str | os.PathLike[str],
        param: click.Parameter | None,
        ctx: click.Context | None,
    ) -> Path:
        return local_path(value)


PATH = _LocalPath()

ops_option = click.option(
    "--ops",
    type=PATH,
    metavar="FILE",
    help="Read this OpList (.pb or .pbtxt), not libtensorflow.",
)
op_library_option = click.option(
    "--op-library",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="Read the ops of this custom-op library. Repeatable.",
)
api_def_option = click.option(
    "--api-def",
    type=PATH,
    multiple=True,
    help="Apply this ApiDef file or folder. Repeatable; the later wins.",
)
include_option = click.option(
    "--include", multiple=True, metavar="GLOB", help="Only these ops. Repeatable."
)
exclude_option = click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Not these ops. Repeatable."
)
for_model_option = click.option(
    "--for-model",
    type=PATH,
    multiple=True,
    help="Only the ops of this SavedModel or GraphDef. Repeatable.",
)
wheel_docs_option = click.option(
    "--wheel-docs/--no-wheel-docs",
    default=None,
    help="Take missing prose from the TensorFlow wheel.  [default: on]",
)
formatter_option = click.option(
    "--formatter",
    multiple=True,
    metavar="GLOB=COMMAND",
    help="Pipe matching files through a command, in place of black. Repeatable.",
)
check_option = click.option(
    "--check", is_flag=True, help="Write nothing; exit 1 if the folder differs."
)
tag_option = click.option(
    "--tag",
    "tags",
    multiple=True,
    metavar="TAG",
    help="A tag of the graph to use. Repeatable.  [default: the only graph, or serve]",
)
signature_option = click.option(
    "--signature", metavar="KEY", help="The signature.  [default: serving_default]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="genop")
def main() -> None:
    """Generate typed Python functions for TensorFlow's ops."""


@main.command()
@click.argument("outputs", nargs=-1)
@click.option(
    "--target",
    metavar="NAME|FILE.py",
    help="What to write: genop, tensorflow, markdown, go, templates or a plug-in.  "
    "[default: genop]",
)
@click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="The folder to write, or - for one file on stdout.  "
    "[default: one under generated/]",
)
@ops_option
@op_library_option
@api_def_option
@include_option
@exclude_option
@for_model_option
@click.option("--templates", type=PATH, metavar="DIR", help="Override templates.")
@click.option(
    "--var",
    multiple=True,
    metavar="NAME=VALUE",
    callback=lambda _, __, texts: dict(map(_variable, texts)),
    help="A value that templates see as vars.NAME. Repeatable.",
)
@formatter_option
@wheel_docs_option
@check_option
@click.option(
    "--depfile", type=PATH, metavar="FILE", help="List the files read, for Make."
)
@click.option("--left-out", is_flag=True, help="List the ops left out, and why.")
def generate(
    outputs: tuple[str, ...],
    check: bool,
    depfile: Path | None,
    left_out: bool,
    **flags: Unpack[Flags],
) -> None:
    """Write a typed function for each op, a reference, or a binding's wrappers.

    OUTPUTS are names from [tool.genop.outputs]; by default, all that there are.
    """
    with _collector_paused():
        from .pipeline import generate

        reports = generate(*outputs, check=check, depfile=depfile, **flags)
    _conclude(reports, check, left_out)


@main.command("list")
@click.argument("glob", default="*")
@ops_option
@op_library_option
@api_def_option
@json_option
def list_(glob: str, as_json: bool, **flags: Unpack[Flags]) -> None:
    """List the ops that match GLOB, in either spelling."""
    from .catalog import build
    from .reports.browse import format_list, list_ops

    rows = list_ops(build(_unselected(flags)), glob)
    _finish(_present(rows, format_list, as_json))


@main.command()
@click.argument("op")
@ops_option
@op_library_option
@api_def_option
def show(op: str, **flags: Unpack[Flags]) -> None:
    """Show an op's signature, documentation, gradient and kernels."""
    from .reports.browse import show

    _finish(show(_unselected(flags), op))


@main.command()
@click.argument("old")
@click.argument("new")
@json_option
def diff(old: str, new: str, as_json: bool) -> None:
    """Compare two sets of ops; exit 1 if NEW breaks graphs or callers of OLD.

    Each is an OpList file, an op library, a libtensorflow, a generated package,
    `installed` or `bundled`.
    """
    from .ops.sources import named
    from .reports.diff import diff, format_diff

    changes = diff(named(old), named(new))
    report = _present(changes, format_diff, as_json)
    _finish(report, not any(change.breaking for change in changes))


@main.command()
@click.argument("file", type=PATH)
@ops_option
@op_library_option
@api_def_option
@include_option
@exclude_option
@for_model_option
@wheel_docs_option
def dump(file: Path, **flags: Unpack[Flags]) -> None:
    """Save the ops to FILE.

    As .pb or .pbtxt it is the registry, for `diff` and `--ops`. As .json it is the
    model that templates see.
    """
    from .reports.dump import dump

    _finish(dump(file, flags))


@main.command()
@click.argument("model", type=PATH)
@op_library_option
@click.option("--dot", is_flag=True, help="Print the graph for Graphviz.")
@click.option("--tensors", metavar="GLOB", help="List these tensors of a signature.")
@signature_option
@tag_option
@json_option
def inspect(
    model: Path,
    op_library: tuple[Path, ...],
    dot: bool,
    tensors: str | None,
    signature: str | None,
    tags: tuple[str, ...],
    as_json: bool,
) -> None:
    """Describe a SavedModel, a graph or a checkpoint without running it."""
    from genop_runtime._toolkit.formats.file_kinds import Kind

    from .models.model_files import find, select_meta_graph
    from .reports import inspection
    from .reports.dot import to_dot

    if dot and (as_json or tensors is not None):
        other = "--json" if as_json else "--tensors"
        raise click.UsageError(f"--dot and {other} cannot be combined")
    if tensors is None and (signature is not None or (tags and not dot)):
        raise click.UsageError("--signature and --tag need --tensors")
    found = find(model)
    if tensors is not None:
        listed = inspection.inspect_tensors(
            found, tensors, signature, tags or None, op_library
        )
        _finish(_present(listed, inspection.format_tensors, as_json))
    if dot:
        _finish(to_dot(select_meta_graph(found, tags or None).graph_def))
    if found.kind is Kind.CHECKPOINT:
        arrays = inspection.inspect_checkpoint(found.path)
        _finish(_present(arrays, inspection.format_checkpoint, as_json))
    report = inspection.inspect(found, op_library)
    _finish(_present(report, inspection.format_inspection, as_json))


@main.command()
@click.argument("model", type=PATH)
@click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="KEY=VALUE",
    help="An input, as JSON or as @FILE (.npy, .npz, .json or raw). Repeatable.",
)
@click.option(
    "--example",
    "examples",
    multiple=True,
    metavar="KEY=VALUE",
    help="An input of tf.train.Example records, from JSON objects. Repeatable.",
)
@click.option(
    "--output",
    "outputs",
    multiple=True,
    metavar="KEY",
    help="Only these outputs or inner tensors. Repeatable.",
)
@signature_option
@click.option("--function", metavar="PATH", help="A saved function to call instead.")
@tag_option
@op_library_option
@click.option("--out", type=PATH, metavar="FILE.npz", help="Save, and do not print.")
def run(
    model: Path,
    inputs: tuple[str, ...],
    examples: tuple[str, ...],
    outputs: tuple[str, ...],
    signature: str | None,
    function: str | None,
    tags: tuple[str, ...],
    op_library: tuple[Path, ...],
    out: Path | None,
) -> None:
    """Call a SavedModel or a frozen graph, and print its outputs as JSON."""
    from .models.arguments import parse_inputs
    from .models.running import Request, run

    if signature is not None and function is not None:
        raise click.UsageError("--signature and --function cannot be combined")
    given = parse_inputs(inputs, examples)
    request = Request(given, outputs, signature, function, tags or None, op_library)
    # Python would not see Ctrl-C before the model's run ends.
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    click.get_current_context().call_on_close(
        lambda: signal.signal(signal.SIGINT, previous)
    )
    _finish(run(model, request, out))


@main.command()
@click.argument("model", type=PATH)
@click.option(
    "--out", type=PATH, required=True, metavar="DIR", help="The package to write."
)
@click.option(
    "--include",
    multiple=True,
    metavar="GLOB",
    help="Only these signatures and functions. Repeatable.",
)
@click.option("--exclude", multiple=True, metavar="GLOB", help="Not these. Repeatable.")
@tag_option
@formatter_option
@check_option
def client(
    model: Path,
    out: Path,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    tags: tuple[str, ...],
    formatter: tuple[str, ...],
    check: bool,
) -> None:
    """Write a typed method for each signature and function of a SavedModel."""
    from .targets.client import generate_client

    formatters = [*map(Formatter.parse, formatter)]
    report = generate_client(
        model, out, tags or None, include, exclude, formatters, check=check
    )
    _conclude([report], check)


@main.command()
@click.argument("package", type=PATH, required=False)
def doctor(package: Path | None) -> None:
    """Check libtensorflow against PACKAGE, by default the installed genop_ops."""
    from .reports.doctor import diagnose

    _finish(*diagnose(package))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Generation keeps most of what it allocates, so collecting only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # Otherwise Python would walk it all at exit.
        gc.enable()


def _variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name.isidentifier() and equals):
        raise GenopError(f"--var {text!r} is not of the form NAME=VALUE")
    return name, value


def _unselected(flags: Flags) -> Options:
    return replace(resolve(flags), include=(), exclude=(), for_model=())


def _present(result: Result, as_text: Callable[[Result], str], as_json: bool) -> str:
    return json.dumps(result, indent=2, default=asdict) if as_json else as_text(result)


def _conclude(reports: Sequence["Report"], check: bool, left_out: bool = False) -> None:
    """Print what became of each output, and exit."""
    lines: list[str] = []
    for report in reports:
        if left_out:
            lines += (f"{name}: {why}" for name, why in report.left_out.items())
        lines.append(report.message)
    is_current = not (check and any(report.changes for report in reports))
    _finish("\n".join(lines), is_current, err=any(r.out == STDOUT for r in reports))


def _finish(text: str, success: bool = True, *, err: bool = False) -> None:
    """Print the text and exit."""
    # A file's name need not be UTF-8.
    click.echo(text.encode(errors="backslashreplace").decode(), err=err)
    raise SystemExit(0 if success else 1)

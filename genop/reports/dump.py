"""`genop dump`: the registry as an OpList, or the model as JSON."""

import json
from dataclasses import replace
from pathlib import Path

from .. import catalog
from ..files import relative_path, write_file
from ..messages import GenopError, count
from ..ops import dumps, proto_files
from ..ops.data import plain
from ..options import Flags, Options, resolve
from ..prose.dumped import to_records
from ..targets.loading import loaded


def dump(file: Path, flags: Flags) -> str:
    if file.suffix.lower() == ".json":
        data, summary = _model(resolve(flags))
    else:
        given = {name for name, value in flags.items() if value not in (None, ())}
        if unused := given - {"ops", "op_library", "wheel_docs"}:
            flag = min(unused).replace("_", "-")
            raise GenopError(f"--{flag} applies only to a .json file")
        data, summary = _op_list(resolve(flags), file)
    write_file(file, data)
    return f"Wrote {file}, {summary}."


def _model(options: Options) -> tuple[bytes, str]:
    if not (out := options.out):  # Libraries are relative to it.
        with loaded(options.target) as target:
            out = Path(target.out)
    selection = catalog.build(replace(options, out=out))
    model = {"tensorflow": selection.tensorflow, "ops": selection.ops}
    text = json.dumps(plain(model), indent=2, sort_keys=True)
    return f"{text}\n".encode(), selection.summary


def _op_list(options: Options, file: Path) -> tuple[bytes, str]:
    as_text = proto_files.is_text(file)
    source, reference = catalog.read(options)
    annex: list[dumps.Record] = []
    if source.tensorflow:
        annex.append({"tensorflow": source.tensorflow})
    for name, library in sorted(source.libraries.items()):
        path = relative_path(library, file.resolve().parent)
        annex.append({"op": name, "library": path})
    if reference.from_wheel:  # The rest of the prose is genop's own.
        annex += to_records(reference, (op_def.name for op_def in source.op_defs))
    summary = f"{count(len(source.op_defs), 'op')} from {source.label}"
    return dumps.encode(source.op_defs, annex, as_text), summary

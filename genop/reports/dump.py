"""`genop dump`: the registry as an OpList, or the model as JSON."""

import json
from pathlib import Path

from genop_runtime import protos

from .. import catalog
from ..files import replace_file
from ..messages import GenopError, count
from ..ops import proto_files, sources
from ..ops.data import plain
from ..options import Flags, Options, resolve
from ..targets.context import model


def dump(file: Path, flags: Flags) -> str:
    if file.suffix.lower() == ".json":
        data, summary = _model(resolve(**flags))
    else:
        given = {name for name, value in flags.items() if value not in (None, ())}
        if unused := given - {"ops", "op_library"}:
            flag = min(unused).replace("_", "-")
            raise GenopError(f"--{flag} applies only to a .json file")
        data, summary = _op_list(resolve(**flags), proto_files.is_text(file))
    replace_file(file, data)
    return f"Wrote {file}, {summary}."


def _model(options: Options) -> tuple[bytes, str]:
    selection = catalog.build(options)
    text = json.dumps(plain(model(selection)), indent=2, sort_keys=True)
    return f"{text}\n".encode(), selection.summary


def _op_list(options: Options, as_text: bool) -> tuple[bytes, str]:
    source = sources.choose(options.ops, options.op_library)
    data = sources.serialize(source.op_defs)
    if as_text:
        data = str(protos.parse("OpList", data)).encode()
    return data, f"{count(len(source.op_defs), 'op')} from {source.label}"

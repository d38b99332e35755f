"""Generate `genop_runtime._ops`, with each op that the runtime's source calls."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNTIME = ROOT / "runtime" / "genop_runtime"
PACKAGE = RUNTIME / "_ops"

_IMPORT = "import _ops as ops"
_USE = re.compile(r"(?<![\w.])ops\.([a-z]\w*)")


def used_functions() -> list[str]:
    paths = (path for path in RUNTIME.rglob("*.py") if PACKAGE not in path.parents)
    users = (text for text in map(Path.read_text, paths) if _IMPORT in text)
    return sorted({name for text in users for name in _USE.findall(text)})


if __name__ == "__main__":
    # Not PYTHONPATH: pip's build isolation drops an editable install's paths.
    sys.path[:0] = [str(ROOT), str(RUNTIME.parent)]
    from genop.cli import main

    includes = [f"--include={name}" for name in used_functions()]
    main(["generate", f"--out={PACKAGE}", "--no-wheel-docs", *includes])

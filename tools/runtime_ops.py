"""Generate the op functions that the runtime's toolkit calls."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLKIT = ROOT / "runtime" / "genop_runtime" / "_toolkit"
# They then import the binding, and not the package that imports them.
REDIRECT = "*.py=sed s/genop_runtime/genop_runtime._binding/"

if __name__ == "__main__":
    # Not PYTHONPATH: pip's build isolation drops an editable install's paths.
    sys.path[:0] = [str(ROOT), str(ROOT / "runtime")]
    from genop.cli import main

    lines = (TOOLKIT / "ops.txt").read_text().splitlines()
    includes = [f"--include={line}" for line in lines if not line.startswith("#")]
    options = f"--out={TOOLKIT / 'ops'}", f"--formatter={REDIRECT}", "--no-wheel-docs"
    main(["generate", *options, *includes])

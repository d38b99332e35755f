"""Compile the runtime's optional extension: `python tools/speedups.py`.

It fails if there is no C compiler, or Python has no headers. `CC` names the compiler.
"""

import os
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

RUNTIME = Path(__file__).parent.parent / "runtime"
TARGET = RUNTIME / "genop_runtime" / "_binding" / "base" / "_speedups.abi3.so"
FLAGS = "-O2", "-Wall", "-Werror=implicit-function-declaration", "-fvisibility=hidden"
LINK = "-bundle -undefined dynamic_lookup" if sys.platform == "darwin" else "-shared"


def main() -> int:
    TARGET.unlink(missing_ok=True)  # An old one must not outlive its sources.
    command = [
        *shlex.split(f"{os.environ.get('CC', 'cc')} {os.environ.get('CFLAGS', '')}"),
        *(*FLAGS, "-fPIC", *LINK.split(), f"-I{sysconfig.get_path('include')}"),
        *map(str, sorted((RUNTIME / "speedups").glob("*.c"))),
        f"-o{TARGET}",
    ]
    try:
        subprocess.run(command, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"The extension was not built: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())

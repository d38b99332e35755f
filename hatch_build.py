"""The build hook: every wheel carries freshly generated ops, and the C extension
if it can be compiled."""

import os
import re
import subprocess
import sys
import sysconfig
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import mac_platforms

TENSORFLOW = [  # Arm has no tensorflow-cpu.
    "tensorflow-cpu==2.22.*; "
    "platform_machine != 'arm64' and platform_machine != 'aarch64'",
    "tensorflow==2.22.*; platform_machine == 'arm64' or platform_machine == 'aarch64'",
]
# Not PYTHONPATH: pip's build isolation drops paths that an editable install also has.
GENERATE = """
import sys
sys.path[:0] = [".", "runtime"]
from genop.cli import main
main(["generate"])
"""


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def dependencies(self) -> list[str]:
        return [] if os.environ.get("GENOP_LIBTENSORFLOW") else TENSORFLOW

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # First, since generating imports the runtime, which refuses a stale extension.
        compiling = subprocess.run([sys.executable, "tools/speedups.py"], cwd=self.root)
        for program in ["tools/runtime_ops.py"], ["-c", GENERATE]:
            subprocess.run([sys.executable, *program], cwd=self.root, check=True)
        if not compiling.returncode:
            build_data.update(pure_python=False, tag=f"cp311-abi3-{platform_tag()}")


def platform_tag() -> str:
    platform = sysconfig.get_platform()
    if "universal" in platform:  # On macOS, `cc` compiles for this machine alone.
        return next(mac_platforms())
    return re.sub(r"\W", "_", platform)

"""The build hook: every wheel carries a freshly generated genop_ops."""

import os
import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

TENSORFLOW = "tensorflow-cpu==2.22.*"


class GenerateOps(BuildHookInterface):  # type: ignore[type-arg]
    def dependencies(self) -> list[str]:
        return [] if os.environ.get("GENOP_LIBTENSORFLOW") else [TENSORFLOW]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # pip isolates a build through PYTHONPATH, so add to it.
        roots = [self.root, os.path.join(self.root, "runtime"), os.getenv("PYTHONPATH")]
        subprocess.run(
            [sys.executable, "-m", "genop", "generate"],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, roots))},
            check=True,
        )

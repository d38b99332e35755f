#!/usr/bin/env bash
# Runs the runtime's tests, with wrappers generated from TensorFlow 2.22, on other
# libraries and Pythons, and on the lowest versions that pyproject.toml declares:
# `tools/compat.sh [wheel-2.15] [conda-2.19] [python-3.13] [lowest]`.
# micromamba supplies each Python, and the standalone library.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/compat

# Built with the library of .venv, so that the build needs no download of its own.
library=$(.venv/bin/python -c "from genop_runtime.library import *; print(locate().path)")
rm -rf "$work/dist"  # A wheel's name depends on whether it has the extension.
GENOP_LIBTENSORFLOW=$library .venv/bin/hatchling build -t wheel -d "$work/dist"
wheel=$(ls "$work"/dist/*.whl)

# prepare NAME CONDA_PACKAGES PIP_PACKAGES
prepare() {
  python=$work/$1/bin/python
  [ -x "$python" ] || micromamba create --quiet --yes -p "$work/$1" -c conda-forge pip $2
  "$python" -m pip install --quiet "$wheel[test]" $3
  "$python" -m pip install --quiet --force-reinstall --no-deps "$wheel"
}

check() {
  "$python" -m pytest --quiet --numprocesses auto --maxprocesses 2 --dist loadfile \
    -m "not sweep" tests/runtime "$@"
}

# As an oracle, 2.15 lacks two ops' gradients, and its Keras 2 gives other names.
check_oldest() {
  check -k "not (Softsign or AdjustContrastv2 or test_a_signature_call_loads_nothing_else \
    or test_variables_are_found_by_path_or_name or test_updates_through_handles)"
}

# Each dependency, and this machine's TensorFlow, pinned to its floor.
floors() {
  .venv/bin/python - <<'PYTHON'
import tomllib
from pathlib import Path
from packaging.requirements import Requirement

project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
for line in project["dependencies"] + project["optional-dependencies"]["cpu"]:
    requirement = Requirement(line)
    [floor] = (s.version for s in requirement.specifier if s.operator == ">=")
    if not requirement.marker or requirement.marker.evaluate():
        print(f"{requirement.name}=={floor}")
PYTHON
}

[ $# -gt 0 ] || set -- wheel-2.15 conda-2.19 python-3.13 lowest
for target; do
  echo "== $target"
  case $target in
    wheel-2.15)
      prepare "$target" python=3.11 "tensorflow-cpu==2.15.*"
      check_oldest ;;
    conda-2.19)
      prepare "$target" "python=3.11 libtensorflow=2.19.*=cpu*" ""
      GENOP_TEST_EXPORTER=$PWD/.venv/bin/python check -m "not (sweep or wheel)" ;;
    python-3.13)
      prepare "$target" python=3.13 "tensorflow-cpu==2.22.*"
      check ;;
    lowest)
      pins=$(floors)
      prepare "$target" python=3.11 "$pins"
      # The generator's tests expect 2.22's ops and the newest black's layout.
      rm -rf "$work/lowest_ops"
      "$work/$target/bin/genop" generate --out "$work/lowest_ops"
      (cd "$work" && "$python" -c "from lowest_ops import *")
      check_oldest ;;
    *)
      echo "unknown target $target" >&2
      exit 2 ;;
  esac
done

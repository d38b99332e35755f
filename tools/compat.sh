#!/usr/bin/env bash
# Runs the tests on other libraries, Pythons and processors, and on the lowest versions
# that pyproject.toml declares: `tools/compat.sh [NAME...]`. docs/contributing.md has the
# names. micromamba supplies each Python but Arm's, and the standalone library.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/compat

# Built with the library of .venv, so that the build needs no download of its own.
library=$(.venv/bin/python -c "from genop_runtime._binding.c.library import *; print(locate().path)")
rm -rf "$work/dist"  # A wheel's name depends on whether it has the extension.
GENOP_LIBTENSORFLOW=$library .venv/bin/hatchling build -t sdist -t wheel -d "$work/dist"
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
    -m "not sweep" "$@"
}

# As an oracle, 2.15 lacks two ops' gradients, and its Keras 2 gives other names.
check_oldest() {
  check tests/runtime -k "not (Softsign or AdjustContrastv2 \
    or test_a_signature_call_loads_nothing_else \
    or test_variables_are_found_by_path_or_name or test_updates_through_handles)"
}

check_arm() {
  local python=$work/arm/bin/python
  local -x PATH=$work/arm/bin:$PATH GENOP_TEST_EXPORTER=$PWD/.venv/bin/python
  [ -x "$python" ] || tools/arm_python.sh "$work/arm"
  local pip=(.venv/bin/pip --python "$python" install --quiet --no-compile)
  "${pip[@]}" "$(ls "$work"/dist/*.tar.gz)[cpu]" \
    griffelib hypothesis markdown-it-py pytest pytest-xdist pyyaml
  # Bytecode is the same on every processor, and slow to compile under emulation.
  .venv/bin/python -m compileall -qq -j 0 "$work"/arm/{lib,root/usr/lib/python3*} || true
  (cd "$work" && "$python" -m genop doctor)
  check tests/runtime -m "not (sweep or slow)"
  check tests/test_docs.py::test_examples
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

[ $# -gt 0 ] || set -- wheel-2.15 conda-2.19 python-3.{12,13,14} lowest arm
for target; do
  echo "== $target"
  case $target in
    wheel-2.15)
      prepare "$target" python=3.11 "tensorflow-cpu==2.15.*"
      check_oldest ;;
    conda-2.19)
      prepare "$target" "python=3.11 libtensorflow=2.19.*=cpu*" ""
      GENOP_TEST_EXPORTER=$PWD/.venv/bin/python check tests/runtime -m "not (sweep or wheel)" ;;
    python-3.*)
      prepare "$target" "${target/-/=}" "tensorflow-cpu==2.22.*"
      "$python" -m pip install --quiet --no-deps "tensorflow-text==2.22.*"
      # Compiling the bindings needs the tools of .venv.
      check tests/runtime tests/generator -m "not (sweep or slow)" -k "not compiled_bindings" ;;
    arm)
      check_arm ;;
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

"""What mypy and pyright make of user code."""

import json
import sys

from tests.support import FIXTURES, ROOT, run

USAGE = FIXTURES / "typed_usage.py"
FILES = USAGE, *sorted(ROOT.glob("examples/*.py"))
EXPECTED = {
    (USAGE.name, number)
    for number, line in enumerate(USAGE.read_text().splitlines(), start=1)
    if line.endswith("# error")
}


def test_mypy():
    output = run(sys.executable, "-m", "mypy", "--output=json", *FILES, status=1).stdout
    reports = map(json.loads, output.splitlines())
    errors = (each for each in reports if each["severity"] == "error")
    assert {(each["file"].split("/")[-1], each["line"]) for each in errors} == EXPECTED


def test_pyright():
    command = (
        sys.executable,
        "-m",
        "pyright",
        "--outputjson",
        "--pythonpath",
        sys.executable,
    )
    output = run(
        *command, *FILES, env={"PYRIGHT_PYTHON_IGNORE_WARNINGS": 1}, status=1
    ).stdout
    assert {
        (each["file"].split("/")[-1], each["range"]["start"]["line"] + 1)
        for each in json.loads(output)["generalDiagnostics"]
    } == EXPECTED

"""The bounds on the runtime's structure. `make lint` checks the order of its layers."""

import json
import re

import grimp

from tests.support import ROOT, python

RUNTIME = ROOT / "runtime" / "genop_runtime"


def lines(paths):
    return sum(len(path.read_text().splitlines()) for path in paths)


def test_the_binding_can_be_read_in_an_afternoon():
    modules = (RUNTIME / "_binding").rglob("*.py")
    by_hand = (path for path in modules if "Do not edit" not in path.read_text()[:100])
    assert 5000 < lines(by_hand) <= 6500


def test_the_binding_imports_nothing_from_above_it():
    graph = grimp.build_graph("genop_runtime", cache_dir=None)
    inside = graph.find_descendants("genop_runtime._binding")
    imported = set().union(*map(graph.find_modules_directly_imported_by, inside))
    assert imported and imported <= inside


def test_no_cycle_has_more_than_ten_modules():
    graph = grimp.build_graph("genop_runtime", cache_dir=None)
    cycles = (
        {name} | graph.find_upstream_modules(name) & graph.find_downstream_modules(name)
        for name in graph.modules
    )
    assert 1 < max(map(len, cycles)) <= 10


def test_the_readmes_example_loads_little():
    [example] = re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S
    )
    listing = "import json, sys; print(json.dumps([*sys.modules]))"
    loaded = json.loads(python(example + listing).stdout.splitlines()[-1])
    stems = (
        RUNTIME.parent / x.replace(".", "/") for x in loaded if "genop_runtime" in x
    )
    files = (x / "__init__.py" if x.is_dir() else x.with_suffix(".py") for x in stems)
    assert 5000 < lines(file for file in files if file.exists()) <= 8000


def test_the_toolkit_lists_only_ops_that_it_uses():
    toolkit = RUNTIME / "_toolkit"
    code = "".join(
        x.read_text() for x in toolkit.glob("**/*.py") if x.parent.name != "ops"
    )
    listed = (toolkit / "ops.txt").read_text().splitlines()[1:]
    assert listed == sorted({*listed} & {*re.findall(r"\bops\.(\w+)", code)})

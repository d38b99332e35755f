"""Programs and pickles that worked with release 0.1.0 still do.

The release itself wrote fixtures/released/, which is never regenerated. Everything is
looked up by its public path, and additions are allowed.
"""

import builtins
import importlib
import inspect
import io
import pickle
import tomllib
from inspect import Parameter
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import genop_ops as ops
import genop_runtime as rt
from genop.cli import main
from genop_runtime._toolkit.formats.meta_graphs import VariableSpec
from genop_runtime._toolkit.formats.specs import CompositeSpec
from tests.support import FIXTURES, ROOT, python

RELEASED = FIXTURES / "released"
SURFACE = tomllib.loads((RELEASED / "surface.toml").read_text())
POSITIONAL = Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD
VARIADIC = Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD


def signature(parameters):
    return inspect.signature(eval(f"lambda {parameters[1:-1]}: None"))


def breaks(released, present):
    """The parameters through which a call that fits `released` could now go wrong."""

    def ways_in(function):
        ways = {}
        for position, p in enumerate(function.parameters.values()):
            if p.kind in VARIADIC:
                ways[p.kind.description] = p
            if p.kind in POSITIONAL:
                ways[position] = p
            if p.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY):
                ways[p.name] = p
        return ways

    def serves(new, old):
        return (
            new is not None
            and (new.name == old.name or old.kind is not old.POSITIONAL_OR_KEYWORD)
            and (old.default is old.empty or new.default is not new.empty)
            and (old.default in (old.empty, ...) or new.default == old.default)
        )

    before, now = ways_in(released), ways_in(present)
    changed = {old.name for way, old in before.items() if not serves(now.get(way), old)}
    known = {now[way].name for way in before.keys() & now.keys()}
    return changed | {
        new.name
        for new in present.parameters.values()
        if new.default is new.empty and not (new.name in known or new.kind in VARIADIC)
    }


def faults(owner, members):
    """Each member that `owner` lost, or that no longer takes the calls it did."""
    found = {}
    for name, parameters in members.items():
        if not hasattr(owner, name):
            found[name] = "missing"
        elif parameters:
            present = inspect.signature(getattr(owner, name))
            if broken := breaks(signature(parameters), present):
                found[name] = broken
    return found


def instances(model):
    """A value of each public class, obtained as a user would."""
    s, e = rt.Scope(), rt.EagerScope()
    x = ops.placeholder(s, rt.float32, shape=[])
    y = ops.neg(s, x)
    session = rt.Session(s.graph)
    serving = next(iter(model.signatures.values()))
    return {
        "Config": rt.Config(),
        "DType": rt.float32,
        "Device": rt.Device("/device:CPU:0", "CPU", 1),
        "EagerScope": e,
        "Error": rt.NotFoundError("absent"),
        "Function": rt.function(ops.identity, [rt.float32]),
        "Graph": s.graph,
        "GraphEditor": s.graph.edit(),
        "Imported": rt.Graph().import_graph_def(s.graph.to_bytes()),
        "OpLibrary": rt.OpLibrary(Path("ops.so"), b""),
        "Operation": y.op,
        "Operation, eager": ops.no_op(e),
        "PartialRun": session.partial_run([y], [x]),
        "SavedModel": model,
        "Scope": s,
        "Session": session,
        "Signature": serving,
        "Tensor": y,
        "Tensor, eager": e.constant(1),
        "TensorSpec": rt.TensorSpec("x:0", rt.float32, None),
    }


def picklable_values():
    exported = [getattr(rt, name) for name in SURFACE["modules"]["genop_runtime"]]
    classes = [value for value in exported if isinstance(value, type)]
    return [  # In that release, placement was strict unless it was turned on.
        rt.Config(soft_placement=False),
        rt.Config(
            run_in_caller_thread=True, place_pruned_graph=False, soft_placement=False
        ),
        rt.Config(
            intra_op_threads=2,
            inter_op_threads=3,
            soft_placement=True,
            xla=True,
            gpu_memory_growth=True,
            device_filters=["/job:ps"],
            place_pruned_graph=True,
        ),
        rt.Shape(),
        rt.Shape([None, 0, 3]),
        rt.Device("/job:localhost/replica:0/task:0/device:CPU:0", "CPU", 2**28),
        rt.TensorSpec("x:0", rt.int64, rt.Shape([None, 2])),
        rt.TensorSpec("", None, None),
        rt.OpLibrary(Path("ops.so"), b"\n\x03\n\x01A"),
        *(value for value in exported if isinstance(value, rt.DType)),
        *(kind("the cause") for kind in classes if issubclass(kind, rt.Error)),
    ]


def usage(parameter):
    """What a command line relies on in a flag or an argument."""
    facts = {
        "flag": getattr(parameter, "is_flag", False),
        "repeatable": parameter.multiple or parameter.nargs == -1,
        "required": parameter.required,
    }
    return [fact for fact, holds in facts.items() if holds]


def command_line(command):
    """Each flag by each of its spellings, and each argument by its position."""
    parameters = command.get_params(click.Context(command, **main.context_settings))
    arguments = [p for p in parameters if isinstance(p, click.Argument)]
    flags = [p for p in parameters if isinstance(p, click.Option)]
    return {str(position): usage(p) for position, p in enumerate(arguments, 1)} | {
        spelling: usage(p) for p in flags for spelling in p.opts + p.secondary_opts
    }


@pytest.mark.parametrize(
    ("present", "broken"),
    [
        ("(a, /, b, c=1, *, d=2)", ""),
        ("(z, b=0, c=1, d=2, e=3, *more, **options)", ""),
        ("(a, /, z, c=1, *, d=2)", "b"),
        ("(a, /, b, z=0, c=1, *, d=2)", "c"),
        ("(a, /, b, c=9, *, d)", "cd"),
        ("(a, /, b, *, c=1, z)", "cdz"),
        ("(a, b, /, c=1, *, d=2)", "b"),
    ],
)
def test_only_changes_that_break_a_call_count(present, broken):
    released = signature("(a, /, b, c=1, *, d=2)")
    assert breaks(released, signature(present)) == set(broken)


@pytest.mark.parametrize("module", SURFACE["modules"])
def test_modules_keep_their_names(module):
    assert faults(importlib.import_module(module), SURFACE["modules"][module]) == {}


def test_a_star_import_gives_every_name():
    assert set(SURFACE["modules"]["genop_runtime"]) <= set(rt.__all__)


def test_objects_keep_their_members(models):
    with rt.load_saved_model(models / "tf2") as model:
        values = instances(model)
        for label, value in values.items():
            assert isinstance(value, getattr(rt, label.removesuffix(", eager")))
        values["Server"] = rt.Server  # One that starts serves until the process ends.
        found = {k: faults(values[k], v) for k, v in SURFACE["members"].items()}
    assert {label: fault for label, fault in found.items() if fault} == {}


def test_classes_keep_their_bases():
    for name, bases in SURFACE["bases"].items():
        for base in bases:
            kind = getattr(builtins, base, None) or getattr(rt, base)
            assert issubclass(getattr(rt, name), kind), (name, base)


@pytest.mark.parametrize("name", SURFACE["commands"])
def test_commands_keep_their_arguments_and_flags(name):
    command = main if name == "genop" else main.get_command(click.Context(main), name)
    released, present = SURFACE["commands"][name], command_line(command)
    assert released.keys() <= present.keys()
    for key, now in present.items():
        before = released.get(key, [])
        assert "required" in before or "required" not in now, key
        assert "repeatable" in now or "repeatable" not in before, key
        assert key not in released or ("flag" in now) == ("flag" in before), key


@pytest.mark.parametrize("separator", "-_")
def test_settings_are_still_accepted(separator, tmp_path, monkeypatch):
    def list_ops(*settings):
        (tmp_path / "pyproject.toml").write_text("\n".join(["[tool.genop]", *settings]))
        source = ROOT / "tests" / "golden" / "no_outputs.pbtxt"
        return CliRunner().invoke(main, ["list", "--ops", str(source)])

    monkeypatch.chdir(tmp_path)
    (tmp_path / "api.pbtxt").touch()
    settings = SURFACE["settings"].items()
    result = list_ops(*(f"{k.replace('-', separator)} = {v}" for k, v in settings))
    assert result.exit_code == 0, result.output
    assert list_ops("unheard-of = true").exit_code != 0


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_pickles_load_to_equal_values(protocol):
    stored = pickle.loads((RELEASED / f"protocol_{protocol}.pickle").read_bytes())
    for loaded, value in zip(stored, picklable_values(), strict=True):
        assert type(loaded) is type(value)
        assert repr(loaded) == repr(value)
        if not isinstance(value, rt.Error):  # Exceptions compare by identity.
            assert loaded == value and hash(loaded) == hash(value)


def test_pickled_composites_load_to_equal_values():
    """Written by the first release that had them, and never regenerated."""
    values = [
        rt.Ragged.from_list([[[1, 2], []], [[3]]], 2),
        rt.Ragged([b"a", b"bc"], [0, 0, 2]),
        rt.Sparse([[0, 1]], [0.5], [1, 3]),
        rt.Config(xla=True, soft_placement=False),
        rt.Shape([None, 3]),
        rt.bfloat16,
        rt.Device("/device:CPU:0", "CPU", 1),
        rt.TensorSpec("x:0", rt.int64, rt.Shape([2])),
    ]
    stored = pickle.loads((FIXTURES / "composites.pickle").read_bytes())
    assert [(type(x), repr(x)) for x in stored] == [(type(x), repr(x)) for x in values]


def test_pickled_configs_keep_their_placement():
    """Written by release 1.0, and never regenerated."""
    configs = [rt.Config(soft_placement=x) for x in (None, False, True)]
    assert pickle.loads((FIXTURES / "configs.pickle").read_bytes()) == configs
    assert len(set(configs)) == len(set(map(repr, configs))) == 3


def specs():
    parts = [rt.TensorSpec("a:0", rt.int64, rt.Shape([None]))] * 2
    ragged = CompositeSpec("ragged", rt.int64, rt.Shape([None, None]), parts)
    return [ragged, VariableSpec(rt.float32, rt.Shape([2]))]


def test_the_specs_of_composites_and_variables_load():
    """Written by release 1.0, and never regenerated."""
    assert pickle.loads((FIXTURES / "specs.pickle").read_bytes()) == specs()


def test_a_pickle_loads_before_the_runtime_is_imported():
    names = {}

    class Recording(pickle.Unpickler):
        def find_class(self, module, name):
            names[module] = name
            return super().find_class(module, name)

    for path in FIXTURES.rglob("*.pickle"):
        Recording(io.BytesIO(path.read_bytes())).load()
    ours = {m: name for m, name in names.items() if m.startswith("genop_runtime")}
    assert {"genop_runtime._c.devices", "genop_runtime.protos.specs"} < ours.keys()
    for module, name in ours.items():
        python(rf"import pickle; pickle.loads(b'c{module}\n{name}\n.')")


def test_a_new_pickle_names_no_private_module():
    ragged, sparse = rt.Ragged([1], [0, 1]), rt.Sparse([[0]], [1], [1])
    data = pickle.dumps([*picklable_values(), *specs(), ragged, sparse])
    assert b"genop_runtime." not in data and pickle.loads(data)

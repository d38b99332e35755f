"""Listing and fetching the tensors inside a signature, from the shell."""

import json

import pytest


@pytest.fixture
def model(buildable):
    return buildable / "stateful"


def test_listing(cli, model):
    command = "inspect", model, "--signature=layers"
    assert cli(*command, "--tensors=hidden*").stdout.splitlines() == [
        "hidden:0 float32 [None, 2] from Relu",
        "hidden_1:0 float32 [None, 2] from Relu",
    ]
    assert json.loads(cli(*command, "--tensors=hidden", "--json").stdout) == {
        "hidden:0": {"dtype": "float32", "shape": [None, 2], "op": "Relu"}
    }


def test_every_listed_tensor_can_be_fetched(cli, model):
    listing = cli("inspect", model, "--signature=layers", "--tensors=*", "--json")
    names = [*json.loads(listing.stdout), "hidden", "y"]
    flags = "--signature=layers", "--input=x=[[0, 3]]"
    found = cli("run", model, *flags, *(f"--output={name}" for name in names))
    values = json.loads(found.stdout)
    assert [*values] == names
    assert [values[k] for k in ("hidden", "hidden_1:0", "y")] == [
        [[0, 2]],
        [[0, 9]],
        [[0, 45]],
    ]


def test_an_output_and_an_inner_tensor_come_from_one_run(cli, model):
    flags = "--signature=count", "--input=x=2", "--output=y", "--output=mul"
    assert json.loads(cli("run", model, *flags).stdout) == {"y": 12, "mul": 12}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect --tensors=*", "choose a --signature of"),
        ("inspect --tensors=nothing --signature=count", "matches no tensor of count"),
        ("inspect --signature=count", "need --tensors"),
        ("inspect --tensors=* --dot", "cannot be combined"),
        ("run --signature=count --input=x=2 --output=z", "inspect --tensors"),
        ("run --signature=count --input=x=[2] --output=mul", "count: x: expected"),
    ],
)
def test_refusals(cli, model, arguments, message):
    assert message in cli(*arguments.split(), model, status=2).stderr

import json


def test_list(cli):
    [row] = json.loads(cli("list", "top_k", "--json").stdout)
    assert (row["name"], row["function"], row["deprecated"]) == ("TopK", "top_k", True)
    lines = cli("list", "--ops", "ops.pbtxt").stdout.splitlines()
    assert lines[0].split() == ["Idle", "idle", "Waits."]


def test_show(cli):
    shown = cli("show", "top_k_v2").stdout
    assert shown == cli("show", "TopKV2").stdout
    for part in "def top_k_v2(", "sorted: bool = True,", "Returns:", "CPU: T in":
        assert part in shown
    [error] = cli("show", "MatMull", status=2).stderr.splitlines()
    assert "did you mean MatMul" in error
    assert "_Arg is internal" in cli("show", "_Arg", status=2).stderr


def test_ops_with_a_gradient_are_marked(cli):
    rows = {row["name"]: row for row in json.loads(cli("list", "L*", "--json").stdout)}
    assert rows["Log"]["gradient"] is True
    assert rows["Lu"]["gradient"] is rows["Less"]["gradient"] is False
    assert "Gradient: yes" in cli("show", "Log").stdout
    for op in "Lu", "StopGradient":
        assert "Gradient: none built in" in cli("show", op).stdout

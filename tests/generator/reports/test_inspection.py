import json


def test_inspect(cli, models, graph_def, tmp_path):
    report = json.loads(cli("inspect", models / "tf2", "--json").stdout)
    x = report["graphs"][0]["signatures"]["serving_default"]["inputs"]["x"]
    assert (x["dtype"], x["shape"], report["missing_ops"]) == ("float32", [None, 1], [])
    assert "input  x: float32 [None, 1]" in cli("inspect", models / "tf1_text").stdout
    assert json.loads(cli("inspect", graph_def, "--json").stdout)["ops"]["Square"] == 1
    (tmp_path / "g.pbtxt").write_text('node { name: "a" op: "MyOp" } debug_info {}')
    assert "lacks: MyOp" in cli("inspect", "g.pbtxt").stdout
    assert "not a GraphDef" in cli("inspect", "ops.pbtxt", status=2).stderr
    assert "not a SavedModel" in cli("inspect", ".", status=2).stderr


def test_dot_groups_nodes_by_scope(cli, graph_def):
    lines = cli("inspect", graph_def, "--dot").stdout.splitlines()
    start = lines.index('  subgraph "cluster_outer" {')
    assert lines[start + 2] == '    subgraph "cluster_outer/inner" {'
    assert lines[start + 4].startswith('      "outer/inner/PartitionedCall" [')
    assert '  "outer/inner/PartitionedCall" -> "done" [style=dashed];' in lines

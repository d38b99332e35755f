import json

import genop_ops as ops
import genop_runtime as rt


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


def test_every_part_of_a_model_is_shown(cli, zoo):
    for name, expected in {
        "hub": [
            "  function __call__(x, training=False, *, scale=1.5)",
            "    (x=float32[None, 3], training=True, scale=1.5) -> float32[None, 2]",
            "  variable stack.1: string [2]",
            "  variable a: float32 [], named same",
        ],
        "composite": [
            "    output words: ragged string [None, None]",
            "    output same: sparse float32 [None, 2]",
            "    output masked: zoo.Masked of float32 [None], bool [None]",
        ],
        "stateful": ["    input  by: int32 [], optional"],
        "text": ["  asset vocabulary.txt"],
        "tf1_two_graphs": ["Graph tagged train", "  variable w: float32 [3]"],
        "checkpoint/tf1-7.meta": ["  variable dense/w: float32 [3, 2]"],
        "checkpoint": ["  split: float32 [4, 2]"],
        "hub/variables": ["  a/.ATTRIBUTES/VARIABLE_VALUE: float32 []"],
    }.items():
        assert set(expected) <= set(cli("inspect", zoo / name).stdout.splitlines())
        assert json.loads(cli("inspect", zoo / name, "--json").stdout)
    [graph] = json.loads(cli("inspect", zoo / "composite", "--json").stdout)["graphs"]
    words = graph["signatures"]["split"]["outputs"]["words"]
    assert [part["dtype"] for part in words["components"]] == ["string", "int64"]
    assert "no graph" in cli("inspect", zoo / "checkpoint", "--dot", status=2).stderr


def ends(output):
    return [line for line in output.splitlines() if line[2:8] in ("input ", "output")]


def test_a_graphs_inputs_and_outputs(cli, zoo, s, tmp_path):
    for name in "frozen.pb", "frozen.pbtxt", "meta.pbtxt", "checkpoint/tf1-7.meta":
        assert ends(cli("inspect", zoo / name).stdout) == [
            "  input  x: float32 [None, 3]",
            "  output y: float32 [None, 2]",
        ]
    x = ops.placeholder(s, rt.float32, shape=[4], name="x")
    ops.top_k_v2(s, x, ops.placeholder_with_default(s, 1, [], name="k"), name="top")
    ops.sin(s, 1.0)
    (tmp_path / "graph").write_bytes(s.graph.to_bytes())
    assert ends(cli("inspect", "graph").stdout) == [
        "  input  x: float32 [4]",
        "  input  k: int32 [], optional",
        "  output top: float32 [None]",
        "  output top:1: int32 [None]",
    ]


def test_a_graph_that_the_library_cannot_load(cli, tmp_path):
    (tmp_path / "g.pbtxt").write_text(r"""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: 3 } } }
        node { name: "y\033" op: "MyOp" input: "x" from_a_later_release: 1 }
        """)
    assert ends(cli("inspect", "g.pbtxt").stdout) == [
        "  input  x: int32 of unknown rank",
        r"  output y\x1b: unknown",
    ]


def test_dot_groups_nodes_by_scope(cli, graph_def):
    lines = cli("inspect", graph_def, "--dot").stdout.splitlines()
    start = lines.index('  subgraph "cluster_outer" {')
    assert lines[start + 2] == '    subgraph "cluster_outer/inner" {'
    assert lines[start + 4].startswith('      "outer/inner/PartitionedCall" [')
    assert '  "outer/inner/PartitionedCall" -> "done" [style=dashed];' in lines


def test_dot_draws_the_graph_that_would_be_loaded(cli, tmp_path):
    graph = """meta_graphs {
        meta_info_def { tags: "TAG" } graph_def { node { name: "TAG" op: "NoOp" } }
    }"""
    (tmp_path / "model").mkdir()
    text = graph.replace("TAG", "train") + graph.replace("TAG", "serve")
    (tmp_path / "model" / "saved_model.pbtxt").write_text(text)
    assert '"serve" [' in cli("inspect", "model", "--dot").stdout
    assert '"train" [' in cli("inspect", "model", "--dot", "--tag", "train").stdout

import pytest

import genop_ops as ops
import genop_runtime as rt


@pytest.fixture
def graph(s):
    a, b = s.constant(1, name="a"), s.constant(10, name="b")
    ready = ops.no_op(s, name="ready")
    ops.add_n(s.with_control_dependencies(ready), [a, b], name="total")
    ops.neg(s, b, name="spare")
    return s.finalize()


def total(graph, name="total:0"):
    return rt.Session(graph).run(name)


def test_edits_leave_the_original_alone(graph):
    editor = graph.edit()
    editor.replace_input("total", "a", "spare")
    assert (total(editor.build()), total(graph)) == (0, 11)


def test_copied_nodes_get_fresh_names(graph):
    editor = graph.edit()
    assert editor.fresh_name("new") == "new"
    assert [editor.copy_node(graph["total"]) for _ in range(2)] == [
        "total_1",
        "total_2",
    ]
    editor.remove_input("total_1", graph.tensor("a:0"))
    assert total(editor.build(), "total_1:0") == 10
    with pytest.raises(rt.InvalidArgumentError, match="already has"):
        editor.copy_node("a", "b")


def test_control_inputs_follow_data_inputs(graph):
    editor = graph.edit()
    editor.add_control_input("total", "spare")
    editor.add_input("total", "a:0")
    assert list(editor["total"].input) == ["a", "b", "a", "^ready", "^spare"]
    editor.remove_control_input("total", "ready")
    built = editor.build()
    assert (total(built), built["total"].control_inputs) == (12, [built["spare"]])


def test_prune_keeps_only_what_is_needed(graph):
    editor = graph.edit()
    editor.prune(["total:0"])
    assert {op.name for op in editor.build()} == {"a", "b", "ready", "total"}


def test_colocation_with_a_pruned_node_is_dropped(s):
    ops.no_op(s.colocated_with(ops.no_op(s)), name="kept")
    editor = s.graph.edit()
    editor.prune(["kept"])
    assert len(editor.build()) == 1


def test_errors_name_the_node_or_edge(graph):
    editor = graph.edit()
    with pytest.raises(rt.NotFoundError, match="'total' has no input 'spare'"):
        editor.remove_input("total", "spare")
    editor.remove_node("a")
    with pytest.raises(rt.InvalidArgumentError, match="'total' has the input 'a'"):
        editor.build()


def test_a_list_of_dtypes_follows_its_inputs(s):
    number, word = s.constant(1, name="number"), s.constant("a", name="word")
    ops.unique(s, [2.5, 2.5], out_idx=rt.int64, name="unique")
    ops.identity_n(s, [number, word], name="all")
    editor = s.graph.edit()
    editor.add_input("all", "unique:1", 1)
    editor.remove_input("all", number)
    editor.replace_input("all", word, "unique:0")
    built = editor.build()
    assert built["all"].attr("T") == [rt.int64, rt.float32]
    assert rt.Session(built).run("all:1") == [2.5]
    with pytest.raises(rt.NotFoundError, match="no output 2"):
        editor.add_input("all", "unique:2")

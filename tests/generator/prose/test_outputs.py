"""genop's own prose on outputs and kernels, checked against the library."""

import json
import platform
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import genop_ops as ops
import genop_runtime as rt
from genop import catalog
from genop.ops import sources
from genop.ops.spelling import function_name
from genop.options import Options
from genop.prose.reference import own_prose
from genop_runtime._toolkit.c.tf_kernels import kernels
from tests.support import evaluate, python

OP_DEFS = {op.name: op for op in sources.installed().op_defs if op.name[0] != "_"}
OUTPUTS = [
    (op, output, text)
    for op, prose in own_prose("outputs.pbtxt")
    for output, text in prose.outputs.items()
]
TEXTS = {(op, output): text for op, output, text in OUTPUTS}
NOTICES = {op: prose.summary for op, prose in own_prose("kernels.pbtxt")}

pytestmark = [
    pytest.mark.wheel,
    pytest.mark.skipif(
        not rt.tensorflow_version().startswith("2.22."), reason="the prose is of 2.22"
    ),
]


def with_notice(words):
    found = {op for op, notice in NOTICES.items() if words in notice}
    assert found, words
    return found


@pytest.fixture(scope="module")
def documented():
    return {op.name: op for op in catalog.build(Options()).ops}


def test_most_outputs_of_ops_with_several_are_described(documented):
    several = (op.outputs for op in documented.values() if len(op.outputs) > 1)
    described = [bool(arg.description) for outputs in several for arg in outputs]
    assert len(described) == 809 and sum(described) >= 790


def test_each_description_reaches_its_output_word_for_word(documented):
    assert len(TEXTS) == len(OUTPUTS) > 400
    for op, output, text in OUTPUTS:
        [arg] = (arg for arg in documented[op].outputs if arg.name == output)
        assert arg.description.split() == text.split()


def test_descriptions_mention_only_what_their_ops_have():
    # These are sizes, variables of formulas, values, and names in other messages.
    others = "n r q g UNK _X_ INEQUALITY_DEFAULT_LEFT num_layers_attempted"
    others += " multiply_linear_by_lr cache seed_generator node_id_range"
    for op, _, text in OUTPUTS:
        op_def = OP_DEFS[op]
        names = {m.name for m in (*op_def.input_arg, *op_def.output_arg, *op_def.attr)}
        mentioned = {*re.findall(r"`(\w+)`", text)} - {*others.split()}
        assert mentioned <= names | OP_DEFS.keys(), op


def test_a_removed_op_says_so_first_and_cannot_be_built(documented, s):
    removed = {n for n, op in documented.items() if op.summary.startswith("Removed ")}
    assert removed == {n for n, op in OP_DEFS.items() if op.HasField("deprecation")}
    assert ops.batch_svd.__doc__.startswith("Removed from TensorFlow. Finds the")
    with pytest.raises(rt.Error, match="removed") as error, pytest.deprecated_call():
        ops.batch_svd(s, [[1.0]])
    current = int(re.search(r"GraphDef version (\d+)", str(error.value))[1])
    assert all(OP_DEFS[name].deprecation.version <= current for name in removed)


def test_an_op_without_a_kernel_says_so_first(documented):
    assert len(NOTICES) == len(list(own_prose("kernels.pbtxt")))
    for name, notice in NOTICES.items():
        assert documented[name].summary.startswith(notice)
        assert getattr(ops, function_name(name)).__doc__.startswith(notice)


def test_the_ops_without_a_kernel_are_the_librarys():
    program = """
        import json, sys
        import genop_runtime as rt
        from genop_runtime._toolkit.c.tf_kernels import kernels
        rt.EagerScope().constant(1)  # XLA registers its kernels with its device.
        devices = {op: [k.device_type for k in kernels(op)] for op in sys.argv[1:]}
        print(json.dumps(devices))
    """
    current = [name for name, op in OP_DEFS.items() if not op.HasField("deprecation")]
    xla = {"TF_XLA_FLAGS": "--tf_xla_enable_xla_devices"}
    devices = json.loads(python(program, *current, env=xla).stdout)
    lacking = {op for op in current if not {"CPU", "DEFAULT"} & {*devices[op]}}
    assert lacking == NOTICES.keys() - with_notice("No working kernel")
    in_xla = {op for op in lacking if "XLA_CPU_JIT" in devices[op]}
    assert in_xla == with_notice("outside XLA")
    with_any = {op for op in lacking - in_xla if devices[op]}
    assert with_any <= with_notice("needs a GPU")
    if any(kernel.device_type == "GPU" for kernel in kernels("MatMul")):
        assert with_any == with_notice("needs a GPU")


def test_an_op_that_a_graph_pass_replaces_runs_in_a_graph(s):
    assert "AccumulateNV2" in with_notice("graph pass")
    assert evaluate(s, ops.accumulate_n_v2(s, [1.0, 2.0], [])) == 3


def test_a_kernel_that_is_said_not_to_work_fails(e):
    assert "No working kernel" in NOTICES["AnonymousRandomSeedGenerator"]
    with pytest.raises(rt.InvalidArgumentError, match="reshuffle"):
        ops.anonymous_random_seed_generator(e, 1, 2)


def test_a_users_op_of_the_same_name_gets_none_of_it(cli, tmp_path):
    (tmp_path / "ops.pbtxt").write_text("""
        op { name: "RiscAbs" }
        op { name: "Dawsn" deprecation { version: 9999 } }
        op { name: "SparseAdd" output_arg { name: "sum_shape" type: DT_INT64 } }
    """)
    cli("dump", "ops.json", "--ops", "ops.pbtxt", "--no-wheel-docs")
    dawsn, risc_abs, sparse_add = json.loads((tmp_path / "ops.json").read_text())["ops"]
    assert dawsn["summary"] == risc_abs["summary"] == ""
    assert sparse_add["outputs"][0]["description"] == ""
    assert not catalog.build(Options(ops=tmp_path / "ops.pbtxt")).model_written


def test_a_users_text_comes_before_it(tmp_path):
    (path := tmp_path / "api.pbtxt").write_text("""
        op { graph_op_name: "RiscAbs" summary: "Mine." }
        op {
          graph_op_name: "SparseAdd" summary: "Adds." deprecation_message: "Old."
          out_arg { name: "sum_shape" description: "Mine too." }
        }
    """)
    options = Options(api_def=(path,), include=("RiscAbs", "SparseAdd"))
    risc_abs, sparse_add = catalog.build(options).ops
    assert risc_abs.summary == f"{NOTICES['RiscAbs']} Mine."
    assert sparse_add.summary == "Adds."
    _, values, shape = (arg.description for arg in sparse_add.outputs)
    assert (values, shape) == (TEXTS["SparseAdd", "sum_values"], "Mine too.")


@pytest.mark.parametrize(
    "op, is_marked",
    [("SparseAdd", True), ("CudnnRNN", True), ("Dawsn", True), ("Svd", False)],
)
@pytest.mark.parametrize("target", ["genop", "markdown"])
def test_the_output_says_where_there_is_model_written_text(
    cli, tmp_path, target, op, is_marked
):
    cli("generate", "--target", target, "--include", op, "--out", "out")
    pattern = "*.md" if target == "markdown" else "_?.py"
    texts = [path.read_text("utf-8") for path in (tmp_path / "out").glob(pattern)]
    assert {"model-written" in text for text in texts} == {is_marked}


def call(scope, op, *arguments, sizes=None, **attrs):
    """Run an op, and check each shape that opens one of its descriptions.

    A name in a shape is one of `sizes`, an attr, or the same size wherever it occurs.
    """
    results = getattr(ops, function_name(op))(scope, *arguments, **attrs)
    values = type(results)(*evaluate(scope, list(results)))
    sizes = attrs | (sizes or {})
    for arg, value in zip(OP_DEFS[op].output_arg, values):
        text = TEXTS.get((op, arg.name), "")
        if text.startswith("A scalar"):
            assert np.shape(value) == (), arg.name
        elif shape := re.match(r"`\[([^\]]*)\]`(?:[:.]|, scaled)", text):
            for dim, size in zip(shape[1].split(", "), np.shape(value), strict=True):
                if dim.isidentifier():
                    sizes.setdefault(dim, size)
                assert eval(dim, {}, sizes) == size, arg.name
    return values


def lists(values):
    """Nested arrays as nested lists."""
    if isinstance(values, list | tuple):
        return [lists(value) for value in values]
    return np.asarray(values).tolist()


def random(*shapes):
    generator = np.random.default_rng(0)
    return [generator.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]


def slope(function, arguments, index):
    """The gradient of a scalar function for one argument, by central differences."""
    result = np.zeros_like(arguments[index])
    for place in np.ndindex(result.shape):
        for step in 0.01, -0.01:
            moved = [each.copy() for each in arguments]
            moved[index][place] += step
            result[place] += function(*moved) / (2 * step)
    return result


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


LSTM = {"time": 3, "batch": 2, "inputs": 1, "cells": 2}
LSTM_STATE = (2, 2), (2, 2), (3, 8), 2, 2, 2, 8


@pytest.mark.parametrize("op", ["LSTMBlockCell", "BlockLSTM", "BlockLSTMV2"])
def test_lstm_gates(e, op):
    x, cs_prev, h_prev, w, *_, b = arguments = random((3, 2, 1), *LSTM_STATE)
    bias = {} if op == "BlockLSTMV2" else {"forget_bias": 0.0}
    if op == "LSTMBlockCell":
        first = call(e, op, x[0], *arguments[1:], sizes=LSTM, **bias)
    else:
        steps = call(e, op, 2, *arguments, sizes=LSTM, **bias)
        assert not steps.cs[2:].any() and not steps.h[2:].any()
        first = [output[0] for output in steps]
    i, ci, f, o = np.split(np.hstack([x[0], h_prev]) @ w + b, 4, axis=1)
    if op == "BlockLSTMV2":
        ci, f = f, ci
    i, f, o, ci = sigmoid(i), sigmoid(f), sigmoid(o), np.tanh(ci)
    cs = i * ci + f * cs_prev
    assert_allclose(first, [i, cs, f, o, ci, np.tanh(cs), o * np.tanh(cs)], atol=1e-5)


@pytest.mark.parametrize("peephole", [False, True])
@pytest.mark.parametrize("version", ["", "V2"])
def test_lstm_gradients(e, version, peephole):
    def forward(*arguments):
        return call(e, f"BlockLSTM{version}", 3, *arguments, use_peephole=peephole)

    arguments = random((3, 2, 1), *LSTM_STATE)
    steps = forward(*arguments)
    seeds = np.zeros_like(steps.cs), np.ones_like(steps.h)
    op = f"BlockLSTMGrad{version}"
    gradients = call(e, op, 3, *arguments, *steps, *seeds, peephole, sizes=LSTM)
    for index, gradient in enumerate(gradients):
        expected = slope(lambda *a: forward(*a).h.sum(), arguments, index)
        assert_allclose(gradient, expected, atol=1e-3)


@pytest.mark.parametrize("peephole", [False, True])
def test_lstm_cell_gradients(e, peephole):
    def forward(*arguments):
        return call(e, "LSTMBlockCell", *arguments, use_peephole=peephole)

    arguments = random((2, 1), *LSTM_STATE)
    *gates, h = forward(*arguments)
    seeds = np.zeros_like(h), np.ones_like(h)
    op = "LSTMBlockCellGrad"
    cs_prev, dicfo, *w = call(e, op, *arguments, *gates, *seeds, peephole, sizes=LSTM)
    for index, gradient in zip([1, 4, 5, 6, 7], [cs_prev, *w, dicfo.sum(0)]):
        expected = slope(lambda *a: forward(*a).h.sum(), arguments, index)
        assert_allclose(gradient, expected, atol=1e-3)


def test_gru_gradients(e):
    arguments = random((2, 1), (2, 2), (3, 4), (3, 2), 4, 2)
    *gates, h = call(e, "GRUBlockCell", *arguments)
    _, h_prev, c, ru = call(e, "GRUBlockCellGrad", *arguments, *gates, np.ones_like(h))
    for index, gradient in (1, h_prev), (4, ru.sum(0)), (5, c.sum(0)):
        expected = slope(
            lambda *a: call(e, "GRUBlockCell", *a).h.sum(), arguments, index
        )
        assert_allclose(gradient, expected, atol=1e-3)


def test_ctc(e):
    logits = np.float32([[[2, 1, 0], [0, 0, 5]], [[0, 3, 1], [1, 0, 0]]])
    best = [[0, 0], [0, 1], [1, 0]], [0, 1, 0]
    *decoded, score = call(e, "CTCGreedyDecoder", logits, [2, 2])
    assert lists(decoded) == [*best, [2, 2]]
    assert_allclose(score[:, 0], -logits.max(2).sum(0))

    loss, gradient = call(e, "CTCLoss", logits, *best, [2, 2])
    p = np.exp(logits) / np.exp(logits).sum(2, keepdims=True)
    assert_allclose(loss[0], -np.log(p[0, 0, 0] * p[1, 0, 1]), rtol=1e-5)
    expected = slope(
        lambda x: call(e, "CTCLoss", x, *best, [2, 2])[0].sum(), [logits], 0
    )
    assert_allclose(gradient, expected, atol=1e-3)

    *paths, log_p = call(e, "CTCBeamSearchDecoder", logits, [2, 2], 20, 2)
    assert lists([output[0] for output in paths]) == lists(decoded)
    assert_allclose(log_p[:, 0], -loss, rtol=1e-5)


SPARSE = np.int64([[0, 0], [0, 1], [2, 0]]), [3, 3, 1], np.int64([3, 2])
SET = np.int64([[0, 0], [0, 1], [1, 0]]), [3, 1, 2], np.int64([2, 2])
UNION = [[0, 0], [0, 1], [0, 2], [1, 0]], [1, 3, 5, 2], [2, 3]
NONE = np.float32([])
SEGMENTS = [[2.0], [10.0]], [4, 1, 4], [0, 0, 1], 6
# An op, its arguments, its attrs, and the outputs that its descriptions imply.
# fmt: off
CASES = [
    ("BroadcastGradientArgs", ([2, 1, 3], [4, 1]), {}, ([1], [0, 2])),
    ("CollectiveAssignGroupV2", ([[0, 1, 2], [3, 4, 5]], 4, 100), {}, (3, 101)),
    ("CustomAggregator", ([0.0, 1.5, 1.5, 4.0], "a"),
     {"calibration_method": 3, "num_bins": 3, "min_percentile": 40.0},
     ([0, 1.5, 1.5, 4], 0, 4, [3, 0, 1])),
    ("DenseCountSparseOutput", ([3, 1, 3], [1.0, 2.0, 4.0], False), {"minlength": 7},
     ([[1], [3]], [2, 5], [7])),
    ("DenseCountSparseOutput", ([[3, 3], [0, 1]], NONE, True), {"maxlength": 9},
     ([[0, 3], [1, 0], [1, 1]], [1, 1, 1], [2, 9])),
    ("RaggedCountSparseOutput", ([0, 2, 2, 3], [3, 3, 1], NONE, False), {},
     ([[0, 3], [2, 1]], [2, 1], [3, 4])),
    ("SparseCountSparseOutput", (*SPARSE, NONE, False), {},
     ([[0, 3], [2, 1]], [2, 1], [3, 4])),
    ("DenseToDenseSetOperation", ([[5, 1], [2, 2]], [[3], [2]], "union"), {}, UNION),
    ("DenseToSparseSetOperation", ([[5, 1], [2, 2]], *SET, "union"), {}, UNION),
    ("SparseToSparseSetOperation", (SET[0], [5, 1, 2], SET[2], *SET, "union"), {},
     UNION),
    ("NearestNeighbors", ([[0, 0]], [[3, 4], [1, 1]], 5), {}, ([[1, 0]], [[2, 25]])),
    ("QuantizeAndDequantizeV4Grad", ([1.0, 2.0, 4.0], [-1, 0.5, 3], 0, 1), {},
     ([0, 2, 0], 0, 0)),
    ("QuantizeAndDequantizeV4Grad", ([[1.0, 2.0]], [[-1, 3]], [0, 0], [1, 4]),
     {"axis": 1}, ([[0, 2]], [0, 0], [0, 0])),
    ("RaggedFillEmptyRows", ([0, 2, 2], [5, 6, 7], 4, -1), {},
     ([0, 1, 2, 2, 3], [5, -1, 6, 7, -1], [False, True, False, True], [0, 2, 3])),
    ("RaggedFillEmptyRowsGrad", ([0, 2, 3], [1, 2, 4, 8, 16]), {}, ([1, 4, 8], 18)),
    ("RaggedGather", ([[0, 2, 2, 3]], [5, 6, 7], [2, 0], 1), {},
     ([[0, 1, 3]], [7, 5, 6])),
    ("RaggedRange", ([0, 5], [2, 8], 1), {}, ([0, 2, 5], [0, 1, 5, 6, 7])),
    ("RaggedTensorToSparse", ([[0, 2, 2, 3]], [3, 3, 1]), {}, SPARSE),
    ("SparseAdd", ([[0], [2]], [1.0, 2.0], [4], [[2], [3]], [-2, 0.25], [4], 0.5), {},
     ([[0], [3]], [1, 0.25], [4])),
    ("SparseFillEmptyRows", ([[2, 1], [0, 1]], [1, 2], [3, 2], 0), {},
     ([[0, 1], [1, 0], [2, 1]], [2, 0, 1], [False, True, False], [2, 0])),
    ("SparseReduceMaxSparse", (SPARSE[0], [-1, 1, -4], [3, 2], [1]), {},
     ([[0], [2]], [1, -4], [3])),
    ("SparseReduceSumSparse", (SPARSE[0], [-1, 1, -4], [3, 2], [1]),
     {"keep_dims": True}, ([[0, 0], [2, 0]], [0, -4], [3, 1])),
    ("SparseSegmentMeanGradV2", SEGMENTS, {}, ([[1], [11]], [1, 4])),
    ("SparseSegmentSumGradV2", SEGMENTS, {}, ([[2], [12]], [1, 4])),
    ("SparseSlice", (*SPARSE, [1, 0], [9, 1]), {}, ([[1, 0]], [1], [2, 1])),
    ("SparseSplit", (1, *SPARSE, 2), {},
     ([[[0, 0], [2, 0]], [[0, 0]]], [[3, 1], [3]], [[3, 1], [3, 1]])),
    ("StringSplitV2", (["a,b", "c"], ","), {},
     ([[0, 0], [0, 1], [1, 0]], [b"a", b"b", b"c"], [2, 2])),
    ("XlaKeyValueSort", ([[3, 1, 2]], [[7, 8, 9]]), {}, ([[1, 2, 3]], [[8, 9, 7]])),
]
# fmt: on


@pytest.mark.parametrize("op, arguments, attrs, expected", CASES)
def test_values(e, op, arguments, attrs, expected):
    results = call(e, op, *arguments, sizes={"ranges": 2}, **attrs)
    assert lists(results) == lists(expected)


def test_sparse_matrices(e):
    indices = [[0, 0, 1], [1, 1, 0], [1, 1, 1]]
    matrix = ops.sparse_tensor_to_csr_sparse_matrix(e, indices, [1.0, 2, 3], [2, 2, 3])
    parts = call(
        e, "CSRSparseMatrixComponents", matrix, 1, rt.float32, sizes={"rows": 2}
    )
    assert lists(parts) == [[0, 0, 2], [0, 1], [2, 3]]
    sparse = call(e, "CSRSparseMatrixToSparseTensor", matrix, rt.float32)
    assert lists(sparse) == [indices, [1, 2, 3], [2, 2, 3]]


@pytest.mark.parametrize("op", ["DeserializeSparse", "DeserializeManySparse"])
def test_deserializing(e, op):
    first = ops.serialize_sparse(e, [[1]], [7], [2])
    both = ops.pack(e, [first, ops.serialize_sparse(e, [[4]], [8], [5])])
    results = call(e, op, both, rt.int32, sizes={"rank": 1})
    assert lists(results) == [[[0, 1], [1, 4]], [7, 8], [2, 5]]


def test_ragged_variants_and_crosses(e):
    rows = ops.ragged_tensor_to_variant(e, [[0, 1, 2], [0, 2, 3]], [5, 6, 7], True)
    results = call(e, "RaggedTensorFromVariant", rows, 1, 2, rt.int32)
    assert lists(results) == [[[0, 1, 2], [0, 2, 3]], [5, 6, 7]]
    inputs = [["a", "b"]], [np.int64([0, 2, 2])], [], [], [], [[["x"], ["y"]]]
    attrs = "RD", False, 0, 0, rt.string, rt.int64
    results = call(e, "RaggedCross", *inputs, *attrs, sizes={"batch": 2})
    assert lists(results) == [[b"a_X_x", b"b_X_x"], [0, 2, 2]]


EXAMPLES = [
    rt.encode_example({"a": [1, 2], "r": [1, 2], "d": 5}),
    rt.encode_example({"a": [3], "r": [3]}),
]
PARSED = [[[0, 0], [0, 1], [1, 0]]], [[1, 2, 3]], [[2, 2]], [[5, 9]]
PARSED_ONE = [[[0], [1]]], [[1, 2]], [[2]], [5]
RAGGED = [[1, 2, 3]], [[0, 2, 3]]
INTS, DEFAULTS = [rt.int64], [np.int64(9)]


def test_parsing_examples(e):
    parsed = call(e, "ParseExample", EXAMPLES, [], ["a"], ["d"], DEFAULTS, INTS, [[]])
    assert lists(parsed) == lists(PARSED)
    rest = [], ["a"], ["d"], ["r"], DEFAULTS, 1, INTS, INTS, INTS, [[]]
    assert lists(call(e, "ParseExampleV2", EXAMPLES, *rest)) == [*PARSED, *RAGGED]
    assert lists(call(e, "ParseExampleV2", EXAMPLES[0], *rest))[:4] == [*PARSED_ONE]
    rest = DEFAULTS, 1, ["a"], ["d"], INTS, [[]]
    assert lists(call(e, "ParseSingleExample", EXAMPLES[0], *rest)) == [*PARSED_ONE]


def field(number, data):
    """A length-delimited protobuf field of under 128 bytes."""
    return bytes([number << 3 | 2, len(data)]) + data


def sequence_example(context, **feature_lists):
    encoded = b""
    for key, steps in feature_lists.items():
        features = (field(1, field(3, field(1, bytes(step)))) for step in steps)
        encoded += field(1, field(1, key.encode()) + field(2, b"".join(features)))
    return context + field(2, encoded)


def test_parsing_sequence_examples(e):
    batch = [
        sequence_example(EXAMPLES[0], s=[[1], [2, 3]], f=[[7], [8]], g=[[1], [2, 3]]),
        sequence_example(EXAMPLES[1], s=[[4]], f=[[9]], g=[[4]]),
    ]
    indices = [[0, 0, 0], [0, 1, 0], [0, 1, 1], [1, 0, 0]]
    steps = [indices], [[1, 2, 3, 4]], [[2, 2, 2]], [[[7, 8], [9, 0]]], [[2, 1]]
    steps_of_one = [[[0, 0], [1, 0], [1, 1]]], [[1, 2, 3]], [[2, 2]], [[7, 8]]
    attrs = {
        "context_sparse_types": INTS,
        "context_dense_shapes": [[]],
        "feature_list_sparse_types": INTS,
        "feature_list_dense_types": INTS,
        "feature_list_dense_shapes": [[]],
    }
    keys = ["a"], ["d"], ["s"], ["f"]
    one = call(
        e, "ParseSingleSequenceExample", batch[0], [], *keys, DEFAULTS, "", **attrs
    )
    assert lists(one) == [*PARSED_ONE, *steps_of_one]

    attrs |= {"Ncontext_sparse": 1, "Nfeature_list_sparse": 1, "Nfeature_list_dense": 1}
    rest = [], DEFAULTS, [], *keys
    parsed = call(e, "ParseSequenceExample", batch, *rest, Ncontext_dense=1, **attrs)
    assert lists(parsed) == [*PARSED, *steps]

    for kind in "context", "feature_list":
        attrs |= {f"{kind}_ragged_{part}_types": INTS for part in ("value", "split")}
    rest = [], ["a"], ["d"], ["r"], ["s"], ["f"], ["g"], [False], DEFAULTS
    parsed = call(e, "ParseSequenceExampleV2", batch, *rest, **attrs)
    ragged_steps = [[1, 2, 3, 4]], [[0, 2, 3]], [[0, 1, 3, 4]]
    assert lists(parsed) == [*PARSED, *RAGGED, *steps, *ragged_steps]
    one = lists(call(e, "ParseSequenceExampleV2", batch[0], *rest, **attrs))
    assert one[:4] + one[6:11] == [*PARSED_ONE, *steps_of_one, [2]]


def test_decoding_protos(e):
    messages = [field(1, bytes([1, 2])), field(1, bytes([5]))]
    results = call(
        e, "DecodeProtoV2", messages, "tensorflow.Int64List", ["value"], INTS
    )
    assert lists(results) == [[[2], [1]], [[[1, 2], [5, 0]]]]


def test_remapping_a_vocabulary(e, tmp_path):
    (new := tmp_path / "new").write_text("a\nb\nc\n")
    (old := tmp_path / "old").write_text("c\nx\na\n")
    results = call(e, "GenerateVocabRemapping", str(new), str(old), 1, 2)
    assert lists(results) == [[-1, 0], 1]


@pytest.mark.parametrize("op", ["SdcaOptimizer", "SdcaOptimizerV2"])
def test_sdca(e, op):
    # One example with the features 2 and 1, the weight 3 and the label 5.
    example = [[0]], [[4]], [[2.0]], [[[1.0]]], [3.0], [5.0]
    model = [[4]], [[1.0]], [[0.0]], [[0.0] * 4]
    state, [sparse], [dense] = call(e, op, *example, *model, "squared_loss", 0, 1, 1, 1)
    dual, primal_loss, dual_loss, weight = state[0]
    assert (primal_loss, dual_loss, weight) == (3 * (5 - 2) ** 2 / 2, 0, 3)
    assert_allclose([sparse, dense], [[2 * weight * dual], [weight * dual]], rtol=1e-6)


@pytest.mark.parametrize("kind", ["map", "ordered_map"])
def test_unstaging(e, kind):
    stage = getattr(ops, f"{kind}_stage")
    for key in 7, 3:
        stage(e, key, [0, 1], [key, key * 10], [rt.int32] * 2, shared_name=kind)
    op = f"{kind.title().replace('_', '')}UnstageNoKey"
    key, values = call(e, op, [1], [rt.int32], shared_name=kind)
    assert values == [key * 10] and key in ([3, 7] if kind == "map" else [3])


def test_popping_a_list(e):
    whole = ops.tensor_list_from_tensor(e, [1, 2, 3], np.int32([]))
    rest, _ = ops.tensor_list_pop_back(e, whole, np.int32([]), rt.int32)
    assert evaluate(e, [ops.tensor_list_length(e, x) for x in (rest, whole)]) == [2, 3]


def test_gradient_arrays(s):
    handle, flow = ops.tensor_array_v3(s, 1, rt.float32)
    flow = ops.tensor_array_write_v3(s, handle, 0, 1.0, flow)
    for value in 2.0, 3.0:
        gradients, flow = ops.tensor_array_grad_v3(s, handle, flow, "source")
        flow = ops.tensor_array_write_v3(s, gradients, 0, value, flow)
    gradients, flow = ops.tensor_array_grad_with_shape(
        s, handle, flow, np.int32([]), "source"
    )
    assert evaluate(s, ops.tensor_array_read_v3(s, gradients, 0, flow, rt.float32)) == 5


def test_dataset_resources(e):
    spec = INTS, [[]]
    numbers = ops.range_dataset(e, 0, 3, 1, *spec)
    cache = ops.anonymous_memory_cache(e)
    seeds = ops.anonymous_seed_generator(e, 1, 2, True)
    cached = ops.cache_dataset_v2(e, numbers, "", cache.handle, *spec)
    shuffled = ops.shuffle_dataset_v3(e, cached, 3, 1, 2, seeds.handle, *spec)
    assert ops.dataset_cardinality(e, shuffled).numpy() == 3
    with pytest.raises(rt.InternalError, match="ref-counting"):
        ops.delete_memory_cache(e, *cache)
    with pytest.raises(rt.InternalError, match="ref-counting"):
        ops.delete_seed_generator(e, *seeds)


def test_random_state(e):
    key, counter, alg = call(e, "StatelessRandomGetKeyCounterAlg", [1, 2])
    assert lists(call(e, "StatelessRandomGetKeyCounter", [1, 2])) == lists(
        [key, counter]
    )
    assert counter.shape == (2,) and alg == 1
    drawn = ops.stateless_random_uniform_v2(e, [3], key, counter, alg)
    assert_allclose(drawn.numpy(), ops.stateless_random_uniform(e, [3], [1, 2]).numpy())
    state, bits = call(e, "XlaRngBitGenerator", 1, [1, 2, 3], [2])
    assert {*bits}.isdisjoint(call(e, "XlaRngBitGenerator", 1, state, [2]).output)


def dequantized(op, results):
    """The floats that an op's first output stands for, as its description says."""
    text = TEXTS[op, results._fields[0]]
    q, low, high = (np.asarray(value, float) for value in results)
    if formula := re.search(r"`q` stands for `(.*)`", text):
        return eval(formula[1], {"q": q}, results._asdict())
    assert "the larger magnitude" in text
    return q / np.iinfo(results[0].dtype).max * max(-low, high)


def test_quantized_arithmetic(e):
    def tenths(values):
        return e.constant(np.uint8(values), rt.quint8)

    bounds = 0.0, 25.5
    x, y, image = tenths([20, 20]), tenths([30, 10]), tenths([[[[20, 20]]]])
    kernel = tenths([[[[30], [10]]]])
    window = {"strides": [1] * 4, "padding": "VALID"}
    moments = [part for q in (x, tenths([40, 40]), y, x) for part in (q, *bounds)]
    for op, arguments, attrs, expected in [
        ("QuantizedAdd", (x, y, *bounds * 2), {}, [5, 3]),
        ("QuantizedMul", (x, y, *bounds * 2), {}, [6, 2]),
        ("QuantizedBiasAdd", (image, y, *bounds * 2, rt.qint32), {}, [5, 3]),
        ("QuantizedMatMul", (tenths([[20]]), tenths([[30]]), *bounds * 2), {}, [6]),
        ("QuantizedConv2D", (image, kernel, *bounds * 2), window, [8]),
        (
            "QuantizedBatchNormWithGlobalNormalization",
            (image, *bounds, *moments, rt.qint32, 0.0, True),
            {},
            [3, 1],
        ),
    ]:
        floats = dequantized(op, call(e, op, *arguments, **attrs))
        assert_allclose(floats.ravel(), expected, atol=0.01, err_msg=op)


def test_quantized_ranges(e):
    image = e.constant(np.uint8([[[[10], [30]]]]), rt.quint8)
    window = [1, 1, 2, 1], [1] * 4, "VALID"
    for op, arguments, expected in [
        ("QuantizedAvgPool", (image, -1, 3, *window), [[[[20]]]]),
        ("QuantizedMaxPool", (image, -1, 3, *window), [[[[30]]]]),
        ("QuantizedReshape", (image, [2], -1, 3), [10, 30]),
        ("QuantizedResizeBilinear", (image, [1, 1], -1, 3), [[[[10]]]]),
    ]:
        assert lists(call(e, op, *arguments)) == [expected, -1, 3]
    one_and_five = e.constant(np.int32([1, 5]) << 20, rt.qint32), -2048, 2048
    shrunk = call(e, "QuantizeDownAndShrinkRange", *one_and_five, rt.quint8)
    assert_allclose(shrunk.output / 255 * shrunk.output_max, [1, 5], atol=0.02)
    assert lists(call(e, "Requantize", *one_and_five, 0, 3, rt.quint8)[0]) == [85, 255]


def run_concat():
    s = rt.Scope()
    parts = [s.constant(np.uint8([255]), rt.quint8)] * 2
    return call(s, "QuantizedConcatV2", parts, 0, [1, 2], [2, 6])


def run_fused(op, per_channel=False):
    """Multiply 2 by 3 and -3. The op may add a bias of 1 and a summand of 2."""
    s = rt.Scope()
    signed = "Signed" in op
    dtype = rt.qint8 if signed else rt.quint8 if "Requantize" in op else rt.float32
    summand = np.full((1, 1, 1, 2), 2 if dtype is rt.float32 else 20, dtype.numpy)
    # The kernel writes over the summand, and crashes if that is a constant.
    zero = ops.random_uniform_int(s, [1], 0, 1)
    summand = ops.gather(s, s.constant(summand, dtype), zero)
    limit = [12.7] * 2 if per_channel else 12.7
    x, w = np.uint8([[20]]), np.int8([[30, -30]])
    given = {
        "a": s.constant(x, rt.quint8),
        "b": s.constant(w, rt.qint8),
        "input": s.constant(x[None, None], rt.quint8),
        "filter": s.constant(w[None, None], rt.qint8),
        "bias": [1.0, 1.0],
        "summand": summand,
        **dict.fromkeys(["min_a", "min_input"], 0.0),
        **dict.fromkeys(["max_a", "max_input"], 25.5),
        **dict.fromkeys(["min_b", "min_filter"], np.negative(limit, dtype="f")),
        **dict.fromkeys(["max_b", "max_filter"], limit),
        "min_summand": -12.7 if signed else 0.0,
        "max_summand": 12.7 if signed else 25.5,
        "min_freezed_output": -20.0,
        "max_freezed_output": 10.0,
    }
    arguments = [given[arg.name] for arg in OP_DEFS[op].input_arg]
    if "AndDequantize" in op:
        return evaluate(s, getattr(ops, function_name(op))(s, *arguments, rt.float32))
    window = {} if "MatMul" in op else {"strides": [1] * 4, "padding": "VALID"}
    return call(s, op, *arguments, **window)


def check_fused_ops():
    assert lists(run_concat()) == [[85, 255], 0, 6]
    for op in with_notice("oneDNN") - {"QuantizedConcatV2"}:
        results = run_fused(op)
        expected = np.array([6, -6]) + ("Bias" in op) + 2 * ("Sum" in op)
        if "Relu" in op or op == "QuantizedMatMulWithBiasAndRequantize":
            expected = expected.clip(0)
        floats = results if "AndDequantize" in op else dequantized(op, results)
        assert_allclose(floats.ravel(), expected, atol=0.1, err_msg=op)
        if "Requantize" in op:
            assert results[1:] == (-20, 10)
        elif "Conv" in op:
            assert run_fused(op, per_channel=True).max_output.shape == (2,)


def check_fused_ops_fail():
    for op in with_notice("oneDNN"):
        with pytest.raises(rt.Error, match="Missing 0-th output"):
            run_concat() if op == "QuantizedConcatV2" else run_fused(op)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="oneDNN's kernels for x86")
@pytest.mark.parametrize("on, check", [(1, check_fused_ops), (0, check_fused_ops_fail)])
def test_fused_quantized_ops_need_onednn(on, check):
    program = f"import {__name__} as m; m.{check.__name__}()"
    python(program, env={"TF_ENABLE_ONEDNN_OPTS": on})

"""Uses all of tensorflow-text, and repeats each of its op calls through `text_ops`."""

import inspect
import struct

import tensorflow as tf
import text_ops  # First, so that it is what loads the libraries.

from genop.ops.spelling import function_name
from tests.generator.targets.programs.support import same

repeated = set()


def compared(function, wrapper):
    signature = inspect.signature(wrapper)
    assert [*signature.parameters] == [*inspect.signature(function).parameters]

    def call(*args, **kwargs):
        given = signature.bind(*args, **kwargs).arguments
        expected = wrapper(**given)
        actual = function(**{k: v for k, v in given.items() if v is not None})
        assert getattr(actual, "_fields", ()) == getattr(expected, "_fields", ())
        for ours, theirs in zip(*map(tf.nest.flatten, (actual, expected)), strict=True):
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
            if ours.dtype not in (tf.resource, tf.variant):
                same(ours, theirs)
        repeated.add(function.__name__)
        return expected

    return call


# tensorflow-text gets these same modules when it loads its libraries.
for module in text_ops._package._WRAPPERS.values():
    for name, raw in [*vars(module).items()]:
        if name[0].isupper() and hasattr(raw, "__wrapped__"):
            own_name = raw.__wrapped__.__name__
            function = getattr(text_ops, function_name(name))
            setattr(module, own_name, compared(function, getattr(module, own_name)))

import tensorflow_text as text  # noqa: E402


def field(number, data):
    return bytes([number << 3 | 2, len(data)]) + data


def sentencepiece_model():
    """A ModelProto with a few pieces. Their types are unknown, control and normal."""
    pieces = [("<unk>", 2), ("<s>", 3), ("</s>", 3), ("▁", 1), ("a", 1), ("b", 1)]
    score = b"\x15" + struct.pack("<f", -1)
    return b"".join(
        field(1, field(1, piece.encode()) + score + bytes([0x18, kind]))
        for piece, kind in pieces
    )


LINES = ["Straße ab. A b!", "a b"]
VOCABULARY = ["[UNK]", "a", "b", "##b"]
ragged = tf.ragged.constant

text.case_fold_utf8(LINES)
text.normalize_utf8(LINES)
_, offsets = text.normalize_utf8_with_offsets_map(LINES)
text.find_source_offsets(offsets, ragged([[0, 1], [2]], tf.int64))
text.FastBertNormalizer(lower_case_nfd_strip_accents=True).normalize(tf.constant(LINES))
text.regex_split(LINES, r"\s")
text.StateBasedSentenceBreaker().break_sentences(LINES)
text.UnicodeScriptTokenizer().tokenize(LINES)
words, starts, ends = text.WhitespaceTokenizer().tokenize_with_offsets(LINES)
starts, ends = tf.cast(starts, tf.int64), tf.cast(ends, tf.int64)
text.sentence_fragments(words, starts, ends, tf.zeros_like(starts))
text.ngrams(words, 2, reduction_type=text.Reduction.STRING_JOIN)
text.utf8_binarize(LINES, word_length=2, bits_per_char=4)
text.ByteSplitter().split(LINES)
text.ByteSplitter().split_by_offsets(LINES, ragged([[0], [1]]), ragged([[2], [3]]))
text.SplitMergeTokenizer().tokenize(["ab"], ragged([[0, 1]]))
text.SplitMergeFromLogitsTokenizer().tokenize(["ab"], [[[1.0, 0.0], [0.0, 1.0]]])
for tokenizer in (
    text.FastWordpieceTokenizer(VOCABULARY, support_detokenization=True),
    text.PhraseTokenizer(["<UNK>", "a", "b", "a b"], support_detokenization=True),
    text.FastSentencepieceTokenizer(sentencepiece_model()),
    pieces := text.SentencepieceTokenizer(sentencepiece_model()),
):
    tokenizer.detokenize(tokenizer.tokenize(tf.constant(["a b", "b"])))
pieces.tokenize_with_offsets(LINES)
pieces.string_to_id(pieces.id_to_string([pieces.vocab_size() - 1]))
entries = tf.lookup.KeyValueTensorInitializer(VOCABULARY, tf.range(4, dtype=tf.int64))
text.WordpieceTokenizer(tf.lookup.StaticVocabularyTable(entries, 1)).tokenize(words)
numbers = ragged([[1, 2, 3], [4]])
text.RoundRobinTrimmer(3).trim([numbers, numbers])
text.RoundRobinTrimmer(3).generate_mask([numbers, numbers])
text.metrics.rouge_l(numbers, numbers + 1)
text.max_spanning_tree([2], [[[1.0, 2.0], [3.0, 1.0]]])
text.greedy_constrained_sequence(tf.constant([[[1.0, 2.0], [3.0, 1.0]]]))
spans = ragged([[0, 2]]), ragged([[1, 3]])
tags = text.offsets_to_boise_tags(*spans, ragged([[0]]), ragged([[3]]), ragged([["x"]]))
text.boise_tags_to_offsets(*spans, tags)
# Its own functions no longer call this op.
[older] = (
    m
    for m in text_ops._package._WRAPPERS.values()
    if "WhitespaceTokenizeWithOffsets" in vars(m)
)
older.whitespace_tokenize_with_offsets([97, 32, 98], tf.constant([0, 3], tf.int64))

functions = set(filter(str.islower, dir(text_ops)))
assert len(functions) == 38 and repeated == functions, functions - repeated

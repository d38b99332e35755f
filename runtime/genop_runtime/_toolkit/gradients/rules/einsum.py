"""Einsum, whose gradients are einsums with the result in an operand's place.

Here the subscripts hold "." for an ellipsis, so that each label is one character.
"""

import string
from functools import partial
from typing import NamedTuple

from . import Call, Gradients, Scope, Tensor, ops, rule
from .common import conj, if_needed, shape_of, sum_to


@rule("Einsum")
def _(s: Scope, call: Call, dy: Tensor) -> Gradients:
    given, result = call.attr("equation").replace("...", ".").split("->")
    if "." not in given or "." not in result:  # Then the ellipsis matches no axes.
        given, result = given.replace(".", ""), result.replace(".", "")
    operands = list(map(_Term, call.inputs, given.split(",")))

    def grad(i: int) -> Tensor:
        others = operands[:i] + operands[i + 1 :]
        return _gradient(s, operands[i], _Term(dy, result), others)

    return if_needed(call, *(partial(grad, i) for i in range(len(operands))))


class _Term(NamedTuple):
    tensor: Tensor
    labels: str


def _gradient(s: Scope, x: _Term, dy: _Term, others: list[_Term]) -> Tensor:
    terms = [dy, *(_Term(conj(s, tensor), labels) for tensor, labels in others)]
    if "." not in x.labels:
        terms = _with_named_batch(terms, x.labels)
    present = "".join(term.labels for term in terms)
    own = dict.fromkeys(x.labels.replace(".", ""))
    shared = "".join(label for label in own if label in present)
    kept = "." * ("." in x.labels) + shared
    dx = _einsum(s, terms, "." * ("." in present) + shared)
    if any("." in term.labels for term in terms[1:]):
        dx = sum_to(s, dx, _einsum(s, [x], kept))
    # Broadcast over the summed labels; repeated labels become diagonals.
    terms = [_Term(dx, kept)]
    if summed := "".join(label for label in own if label not in present):
        sizes = [shape_of(s, x.tensor)[_axis(x.labels, label)] for label in summed]
        terms.append(_Term(ops.fill(s, sizes, s.constant(1, dx.dtype)), summed))
    return _einsum(s, terms, x.labels)


def _with_named_batch(terms: list[_Term], taken: str) -> list[_Term]:
    """Replace the ellipsis by letters, so that the product sums over its axes."""
    dy, labels = terms[0]
    if "." not in labels or dy.shape is None:
        return terms
    taken += "".join(term.labels for term in terms)
    spare = "".join(letter for letter in string.ascii_letters if letter not in taken)
    if (rank := len(dy.shape) - len(labels) + 1) > len(spare):
        return terms
    return [
        _Term(term.tensor, term.labels.replace(".", spare[:rank])) for term in terms
    ]


def _axis(labels: str, label: str) -> int:
    position = labels.index(label)
    return position - len(labels) if "." in labels[:position] else position


def _einsum(s: Scope, terms: list[_Term], result: str) -> Tensor:
    tensors, labels = zip(*terms)
    if labels == (result,) and len(set(result)) == len(result):
        return terms[0].tensor
    return ops.einsum(s, tensors, f"{','.join(labels)}->{result}".replace(".", "..."))

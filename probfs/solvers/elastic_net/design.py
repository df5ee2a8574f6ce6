"""The screened columns of a dense or sparse matrix, in the form that the compiled loops read."""

from typing import NamedTuple

import numpy as np

from probfs.matrix.blocks import BLOCK_SIZE, split_range
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import is_sparse
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints

_MIN_BLOCK_ROWS = 128


class Design(NamedTuple):
    """The constant term, then one term for each feature, in CSC layout. A full column needs no ``indices``."""

    values: Floats
    indptr: Ints
    indices: Ints


class TermWeights(NamedTuple):
    """The weights of each term, or of each feature."""

    l1: Floats  #: The weight in the L1 penalty.
    l2: Floats  #: The weight in the ridge penalty.
    scales: Floats  #: The standard deviation, which scales the tolerance.


def build_design(X: FeatureMatrix, features: Ints, offsets: Floats) -> Design:
    """Copy some ``features`` of ``X``, and subtract their ``offsets`` if it is dense."""
    sample_count = X.shape[0]
    if is_sparse(X):
        block = X[:, features].tocsc()
        indptr = np.append(0, block.indptr.astype(np.intp) + sample_count)
        indices = np.concatenate([np.arange(sample_count), block.indices], dtype=np.uint32, casting="unsafe")
        return Design(np.concatenate([np.ones(sample_count), block.data]), indptr, indices)
    terms = np.empty((1 + len(features), sample_count))
    terms[0] = 1
    # Blocks of rows keep the transposition in the cache.
    for rows in split_range(sample_count, max(_MIN_BLOCK_ROWS, BLOCK_SIZE // len(terms))):
        np.subtract(X[rows, features].T, offsets[:, None], out=terms[1:, rows])
    return Design(terms.ravel(), sample_count * np.arange(len(terms) + 1), np.empty(0, np.uint32))


@jit
def compute_term_dot(design: Design, term: int, vector: Floats) -> float:
    """Return the inner product of a term with a ``vector`` of one value for each sample."""
    # A slice would count references, and a signed index would be tested for wraparound.
    start = np.uintp(design.indptr[term])
    value_count = design.indptr[term + 1] - design.indptr[term]
    total = 0.0
    if value_count == len(vector):
        for sample in range(value_count):
            total += design.values[start + np.uintp(sample)] * vector[sample]
    else:
        for index in range(start, start + np.uintp(value_count)):
            total += design.values[index] * vector[design.indices[index]]
    return total


@jit
def add_term(vector: Floats, scale: float, weights: Floats, design: Design, term: int) -> None:
    """Add ``scale × weights × term`` to ``vector``."""
    start = np.uintp(design.indptr[term])
    value_count = design.indptr[term + 1] - design.indptr[term]
    if value_count == len(vector):
        for sample in range(value_count):
            vector[sample] += scale * weights[sample] * design.values[start + np.uintp(sample)]
    else:
        for index in range(start, start + np.uintp(value_count)):
            row = design.indices[index]
            vector[row] += scale * weights[row] * design.values[index]


@jit
def compute_term_square(design: Design, term: int, weights: Floats) -> float:
    """Return ``Σ weights × term²``."""
    start = design.indptr[term]
    values = design.values[start : design.indptr[term + 1]]
    total = 0.0
    for index in range(len(values)):
        sample = index if len(values) == len(weights) else np.intp(design.indices[start + index])
        total += weights[sample] * values[index] * values[index]
    return total


@jit
def compute_predictor(design: Design, weights: TermWeights, coefs: Floats) -> tuple[Floats, float]:
    """Return the linear predictor of ``coefs`` (n_outputs, n_terms), and their penalty at alpha = 1."""
    constant_term = design.values[: design.indptr[1]]
    predictor = np.zeros((len(coefs), len(constant_term)))
    penalty = 0.0
    for output in range(len(coefs)):
        row = predictor[output]
        for term in range(coefs.shape[1]):
            coef = coefs[output, term]
            if coef != 0:
                add_term(row, coef, constant_term, design, term)
                penalty += abs(coef) * (weights.l1[term] + weights.l2[term] * abs(coef) / 2)
    return predictor, penalty


@jit
def compute_term_gradient(design: Design, loss_gradient: Floats) -> tuple[Floats, float]:
    """Return the gradient of the loss in the coefficients, and the mean L1 norm of the rows of ``loss_gradient``."""
    gradient = np.empty((len(loss_gradient), len(design.indptr) - 1))
    norm = 0.0
    for output in range(len(gradient)):
        row = loss_gradient[output]
        for term in range(gradient.shape[1]):
            gradient[output, term] = compute_term_dot(design, term, row)
        for sample in range(len(row)):
            norm += abs(row[sample])
    return gradient, norm / len(gradient)

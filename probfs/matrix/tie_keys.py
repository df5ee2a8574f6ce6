"""Pseudo-random sort keys for tied features, computed from the values of ``X`` alone.

A meaningful statistic, such as variance or bimodality, would be a selection method of its own, and a seeded
permutation would depend on the column order. The key is therefore a feature's covariance with a pseudo-random
vector with one entry for each sample: a hash of that sample's standardised values.
"""

import numpy as np

from probfs.matrix.blocks import STREAM_BLOCK_SIZE, map_blocks, split_columns
from probfs.matrix.moments import Moments, divide_safely
from probfs.matrix.products import multiply_rows
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import MatrixView, get_storage
from probfs.runtime.types import Floats

# High enough to decorrelate the hash from its input, and low enough not to amplify rounding error.
_HASH_FREQUENCY = 100.0
# Values in a block of a view whose preprocessing steps run when it is read.
_VIEW_BLOCK_SIZE = STREAM_BLOCK_SIZE // 8


def compute_tie_keys(X: FeatureMatrix, moments: Moments) -> Floats:
    """Return one key in [1, 3] for each feature, from two matrix-vector products.

    Up to rounding, the keys do not depend on labels, sample order, column order, storage, or a feature's
    unit and origin.
    """
    sample_count = X.shape[0]
    is_varying = moments.total > 0
    inverse_deviations = divide_safely(is_varying, np.sqrt(moments.total / sample_count))
    row_sums = _sum_weighted_columns(X, inverse_deviations)
    standardized_sums = (row_sums - row_sums.mean()) / np.sqrt(max(is_varying.sum(), 1))
    # The phase keeps the hash from being odd, which would tie features with symmetric values.
    hashes = np.sin(_HASH_FREQUENCY * standardized_sums + 1)
    covariances = _sum_weighted_rows(X, hashes - hashes.mean()) * inverse_deviations / sample_count
    # The offset makes the relative tolerance of a tie an absolute one.
    return 2 + covariances


def _sum_weighted_rows(X: FeatureMatrix, weights: Floats) -> Floats:
    """Return ``weights @ X`` in float64, without the copy that `multiply_rows` caches of a preprocessed view."""
    if isinstance(X, MatrixView) and not X.is_maskable:
        return np.concatenate(map_blocks(lambda block: multiply_rows(block, weights), X, _VIEW_BLOCK_SIZE))
    return multiply_rows(X, weights)


def _sum_weighted_columns(X: FeatureMatrix, weights: Floats) -> Floats:
    """Return ``X @ weights`` in float64, without a copy of ``X``."""
    if not isinstance(X, MatrixView):
        return multiply_rows(get_storage(X).T, weights)
    if X.is_maskable:
        source_weights = np.zeros(X.source.shape[1])
        source_weights[X.columns] = weights
        return multiply_rows(X.source.T, source_weights)[X.rows]
    row_sums = np.zeros(X.shape[0])
    for span in split_columns(X, _VIEW_BLOCK_SIZE):
        row_sums += multiply_rows(X[:, span].T, weights[span])
    return row_sums

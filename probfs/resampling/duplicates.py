"""Detection of duplicate samples, which would leak from training folds into test folds."""

import numpy as np
from scipy.sparse import coo_array, issparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from probfs.matrix.blocks import map_blocks, split_columns
from probfs.matrix.moments import Moments, divide_safely
from probfs.matrix.products import multiply_rows
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.validation import has_nan
from probfs.preprocessing.common_steps import FillStep
from probfs.runtime.types import Floats, Ints, StoredMatrix

# With fewer varying features, distinct samples can be equal by chance.
_MIN_FEATURE_COUNT = 20
# Larger sets of equal samples are treated as empty samples, not duplicates.
_MAX_SET_SIZE = 8
# The standard deviations are estimated from at most this many evenly spaced samples.
_MAX_SAMPLE_COUNT = 500
# Duplicates differ only by rounding: by less than this RMS distance, in standard deviations.
_TOLERANCE = 1e-3
_DIMENSION_COUNT = 8


def find_duplicates(X: FeatureMatrix, new_X: FeatureMatrix | None = None) -> Ints:
    """Return a code for each row of ``X``, then of ``new_X``. Two rows share a code if they are duplicates."""
    matrices = [X] if new_X is None else [X, new_X]
    rows = np.arange(sum(matrix.shape[0] for matrix in matrices))
    subsample = X[:: 1 + X.shape[0] // _MAX_SAMPLE_COUNT]
    squares = map_blocks(lambda block: Moments.from_matrix(_fill_with_zeros(block)).total, subsample)
    deviations = np.sqrt(np.concatenate(squares) / min(X.shape[0], _MAX_SAMPLE_COUNT))
    varying_count = np.count_nonzero(deviations)
    if varying_count < _MIN_FEATURE_COUNT:
        return rows
    # A random projection preserves small distances, and makes the search nearly linear in the sample count.
    directions = np.random.default_rng(0).normal(size=(X.shape[1], _DIMENSION_COUNT))
    inverse_deviations = divide_safely(deviations > 0, deviations)
    directions *= inverse_deviations[:, None] / np.sqrt(varying_count * _DIMENSION_COUNT)
    projections = np.concatenate([_project_rows(matrix, directions) for matrix in matrices])
    points, point_indices = np.unique(projections, axis=0, return_inverse=True)
    _, neighbors = KDTree(points).query(points, k=_MAX_SET_SIZE + 1, distance_upper_bound=_TOLERANCE)
    is_edge = neighbors < len(points)
    codes = find_components(np.nonzero(is_edge)[0], neighbors[is_edge], len(points))[point_indices.ravel()]
    is_oversized = np.bincount(codes)[codes] > _MAX_SET_SIZE
    return np.unique(np.where(is_oversized, len(rows) + rows, codes), return_inverse=True)[1]


def merge_groups(first_codes: Ints, second_codes: Ints) -> Ints:
    """Return the codes of the finest grouping that splits no group of either argument."""
    offset = int(first_codes.max()) + 1
    node_count = offset + int(second_codes.max()) + 1
    return find_components(first_codes, offset + second_codes, node_count)[first_codes]


def find_components(sources: Ints, targets: Ints, node_count: int) -> Ints:
    """Return the connected component of each node, given the edges between ``sources`` and ``targets``."""
    adjacency = coo_array((np.ones(len(sources), bool), (sources, targets)), (node_count, node_count))
    return connected_components(adjacency, directed=False)[1].astype(np.intp)


def _project_rows(X: FeatureMatrix, directions: Floats) -> Floats:
    if issparse(X):
        return multiply_rows(_fill_with_zeros(X).T, directions.T).T
    products = (_fill_with_zeros(X[:, columns]) @ directions[columns] for columns in split_columns(X))
    return sum(products, np.zeros(1))


def _fill_with_zeros(X: StoredMatrix) -> StoredMatrix:
    return FillStep(np.zeros(X.shape[1])).apply(X) if has_nan(X) else X

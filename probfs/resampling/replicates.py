"""Detection of replicates: samples that correlate far more with each other than with the other samples."""

import numpy as np
from scipy.stats import rankdata

from probfs.matrix.blocks import split_range
from probfs.matrix.moments import normalize_rows
from probfs.matrix.protocol import FeatureMatrix
from probfs.preprocessing.statistics import (
    compute_robust_deviation,
    count_observed,
    find_varying_columns,
    subsample_columns,
)
from probfs.resampling.duplicates import find_components
from probfs.runtime.types import Floats, Ints

#: The search is quadratic in the sample count, so larger studies are checked only for duplicates.
MAX_SAMPLE_COUNT = 5000
_MIN_SAMPLE_COUNT = 8
_MIN_FEATURE_COUNT = 10
_MAX_CELL_COUNT = 2**17
_FEATURE_COUNT_RANGE = (200, 1000)
# The neighbour of this rank is assumed to be unrelated. A larger replicate set is detected by a sharp decrease
# between consecutive similarities, which distinguishes it from a subtype.
_BACKGROUND_RANK = 12
_MAX_SET_SIZE = 40
# The minimum excess of a replicate's similarity on Fisher's z scale: absolute, and in background deviations.
_MIN_EXCESS = 0.2
_MIN_EXCESS_Z_SCORE = 3.5
_BLOCK_ROW_COUNT = 256


def find_replicates(X: FeatureMatrix) -> Ints:
    """Return a code for each sample. Two samples share a code if they are replicates. No labels are used."""
    sample_count = X.shape[0]
    profiles = _compute_profiles(X) if _MIN_SAMPLE_COUNT <= sample_count <= MAX_SAMPLE_COUNT else None
    if profiles is None:
        return np.arange(sample_count)
    neighbors, similarities, deviation = _find_neighbors(profiles, min(_MAX_SET_SIZE, sample_count // 3))
    min_excess = max(_MIN_EXCESS, _MIN_EXCESS_Z_SCORE * deviation)
    backgrounds = similarities[:, :_BACKGROUND_RANK][:, -1]
    is_edge = similarities - np.maximum(backgrounds[:, None], backgrounds[neighbors]) > min_excess
    is_sharp_decrease = -np.diff(similarities, axis=1) > min_excess
    is_edge[:, :-1] |= np.logical_or.accumulate(is_sharp_decrease[:, ::-1], axis=1)[:, ::-1]
    return find_components(np.nonzero(is_edge)[0], neighbors[is_edge], sample_count)


def _compute_profiles(X: FeatureMatrix) -> Floats | None:
    """Return unit-norm rows of centred feature ranks, which are invariant to monotonic transforms."""
    values = subsample_columns(X, _MAX_CELL_COUNT, _FEATURE_COUNT_RANGE)
    # Features that are mostly zero or missing would make any two sparse samples similar.
    values = values[:, (np.mean(np.abs(values) > 0, axis=0) > 0.25) & find_varying_columns(values)]
    if values.shape[1] < _MIN_FEATURE_COUNT:
        return None
    is_missing = np.isnan(values)
    ranks = rankdata(np.where(is_missing, np.inf, values), axis=0) - (count_observed(values) + 1) / 2
    return normalize_rows(np.where(is_missing, 0, ranks))


def _find_neighbors(profiles: Floats, neighbor_count: int) -> tuple[Ints, Floats, float]:
    """Return the nearest neighbours, their Fisher z in decreasing order, and its background deviation."""
    neighbors = np.empty((len(profiles), neighbor_count), np.intp)
    similarities = np.empty(neighbors.shape)
    deviations = []
    for rows in split_range(len(profiles), _BLOCK_ROW_COUNT):
        fisher_z = np.arctanh(np.clip(profiles[rows] @ profiles.T, -0.9999, 0.9999))
        deviations.append(compute_robust_deviation(fisher_z[:64]))
        np.fill_diagonal(fisher_z[:, rows], -np.inf)
        neighbors[rows] = np.argpartition(-fisher_z, neighbor_count - 1, axis=1)[:, :neighbor_count]
        similarities[rows] = np.take_along_axis(fisher_z, neighbors[rows], axis=1)
    order = np.argsort(-similarities, axis=1)
    neighbors = np.take_along_axis(neighbors, order, axis=1)
    return neighbors, np.take_along_axis(similarities, order, axis=1), float(np.median(deviations))

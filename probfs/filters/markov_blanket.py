"""`MarkovBlanketFilter`: the third stage of the three-stage filter."""

import math
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np
from scipy.sparse import issparse

from probfs.base.estimator import estimator
from probfs.data.training_set import TrainingSet
from probfs.divergences.information import compute_gain_from_counts
from probfs.filters.information_filter import BuiltinInformationFilter
from probfs.matrix.blocks import BLOCK_SIZE, split_range, to_dense
from probfs.matrix.view import count_stored_values
from probfs.partitions.feature import FeaturePartition
from probfs.partitions.partition import Partition
from probfs.runtime.errors import InputError
from probfs.runtime.jit import jit
from probfs.runtime.types import Array, Floats, Ints, Mask, StoredMatrix
from probfs.runtime.validation import check_count

# The neighbour search multiplies every feature with every stored value. At either limit it takes 1 to 2 minutes.
_MAX_FEATURE_COUNT = 60_000
_MAX_PRODUCT_COUNT = 10**12
# A sparse sample costs as much as this many stored values, however few it has.
_MIN_SAMPLE_COST = 100
# A contingency table of all level combinations may have this many cells, or n_samples if that is more.
_MAX_TABLE_SIZE = 2048
# δ is exactly zero for many features, so rounding error must not order them.
_DELTA_TOLERANCE = 1e-12
_MAX_FLOAT = np.finfo(np.float64).max
# Correlations this close are tied, and the lower index comes first.
_CORRELATION_TOLERANCE = 1e-9
# Candidates listed beyond the blanket size, so that few lists are exhausted and need another pass over X.
_RESERVE_COUNT = 32
# The correlation matrix of this many features takes 2 MiB, so it is computed once and cached.
_MAX_CACHED_FEATURE_COUNT = 512


class _CodeColumns(NamedTuple):
    """The stored codes of a `FeaturePartition` in CSC layout. Dense codes need no ``indices``."""

    codes: Ints
    indptr: Ints
    indices: Ints | None


@estimator
class MarkovBlanketFilter(BuiltinInformationFilter):
    """Repeatedly remove the feature that is most redundant given its most correlated neighbours.

    A feature's blanket M is its ``blanket_size`` most correlated remaining features, and its score is
    ``δ = E D(P(C | M, F) ‖ P(C | M))``. The feature with the smallest δ is removed first; among ties, the one with
    the lowest gain. The ranking is the reverse of the removal order.

    It accepts at most 60,000 features, and at most 10¹² as features times stored values, where a sample counts
    as at least 100 values. `ThreeStageFilter` accepts any size.

    Parameters
    ----------
    n_features : int, default=64
        The maximum number of features to select.
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    quantizer : Quantizer, default=MixtureQuantizer()
        Converts each feature to a `Partition`.
    divergence : Divergence, default=KLDivergence()
        Measures the change in the class distribution. With KL, scores are mutual information in bits.
    smoothing : float, default=0.0
        The pseudo-count that shrinks each cell's class distribution toward the one without the feature.
    blanket_size : int, default=2
        The number of neighbours. A large blanket splits few samples into small cells, where δ is zero by chance.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Each feature's δ when it was removed.
    blankets_ : ndarray of shape (n_features, blanket_size)
        The columns of its blanket when it was removed, padded with -1.

    References
    ----------
    Koller and Sahami (1996); Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.MarkovBlanketFilter(n_features=1, blanket_size=1).fit(X, y).selected_.tolist()
    [1]
    """

    blanket_size: int = 2

    def rank_features(self, data: TrainingSet) -> Ints:
        _check_input_size(data)
        blanket_size = check_count("blanket_size", self.blanket_size, 0)
        labels, levels = self._create_partitions(data)
        levels = FeaturePartition(levels.stored_codes, levels.n_cells)  # Unpacks bit-packed codes once.
        # The elimination indexes features by decreasing gain, which breaks every tie.
        order = data.rank(self.gain(labels, levels), self._create_tie_breaker(data))
        varying = order[~data.constant[order]]
        self.scores_ = np.zeros(data.n_features)
        self.blankets_ = np.full((data.n_features, blanket_size), -1)
        index = _NeighborIndex(data, varying, blanket_size)
        removal_order, self.scores_[varying] = self._eliminate_features(labels, levels[varying], index)
        self.blankets_[varying] = np.append(varying, -1)[index.neighbors]
        order[: len(varying)] = varying[removal_order[::-1]]
        return order

    def _eliminate_features(
        self, labels: Partition, levels: FeaturePartition, index: "_NeighborIndex"
    ) -> tuple[Ints, Floats]:
        """Return the removal order, and each feature's δ at its removal."""
        sample_count, feature_count = levels.shape
        batch_size = 1 + BLOCK_SIZE // max(_MAX_TABLE_SIZE, sample_count)
        columns = _flatten_codes(levels)
        removal_order = np.empty(feature_count, np.intp)
        # A priority is δ, but infinite only for a removed feature, even if the divergence is infinite.
        deltas, priorities = np.empty((2, feature_count))
        stale: Ints = np.arange(feature_count)
        for step in range(feature_count):
            for span in split_range(len(stale), batch_size):
                features = stale[span]
                blankets = index.neighbors[features, : feature_count - step - 1]
                batch_deltas = self._compute_deltas(labels, levels, columns, features, blankets)
                deltas[features] = batch_deltas
                priorities[features] = np.minimum(batch_deltas, _MAX_FLOAT)
            removed = (priorities <= priorities[priorities.argmin()] + _DELTA_TOLERANCE).nonzero()[0][-1]
            removal_order[step] = removed
            priorities[removed] = np.inf
            stale = index.remove_feature(int(removed))
        return removal_order, deltas

    def _compute_deltas(
        self,
        labels: Partition,
        levels: FeaturePartition,
        columns: _CodeColumns,
        features: Ints,
        blankets: Ints,
    ) -> Floats:
        """Return δ of each of ``features`` given its row of ``blankets``. ``columns`` holds the codes of ``levels``."""
        table_shape = (levels.n_cells, levels.n_cells ** blankets.shape[1], labels.n_cells)
        if blankets.size and math.prod(table_shape) > max(_MAX_TABLE_SIZE, levels.shape[0]):
            # A product of partitions is slower, but enumerates only the level combinations that occur.
            blanket = reduce(and_, (levels[column] for column in blankets.T))
            return self.gain(labels, levels[features], blanket)
        tables = np.zeros((len(features), *table_shape), np.intp)
        _count_cells(*columns, labels.codes, features, blankets, tables)
        return compute_gain_from_counts(tables.astype(np.float64), self.divergence, self.smoothing)

    def _get_summary_columns(self) -> dict[str, Array]:
        names = self._get_feature_names()
        blanket_names = [", ".join(names[blanket[blanket >= 0]]) for blanket in self.blankets_]
        return {"covered_by": np.where(self.get_support(), "", np.array(blanket_names, object))}


def _check_input_size(data: TrainingSet) -> None:
    cost_per_pair = max(count_stored_values(data.matrix), _MIN_SAMPLE_COST * data.n_samples) / data.n_features
    limit = min(_MAX_FEATURE_COUNT, int((_MAX_PRODUCT_COUNT / cost_per_pair) ** 0.5))
    if data.n_features > limit:
        raise InputError(
            f"MarkovBlanketFilter compares every pair of features, and on {data.n_samples:,} samples accepts at most "
            f"{limit:,}, not {data.n_features:,}. Use ThreeStageFilter, which first keeps the n_gain best by gain."
        )


def _flatten_codes(levels: FeaturePartition) -> _CodeColumns:
    codes = levels.stored_codes
    if issparse(codes):
        return _CodeColumns(codes.data, codes.indptr.astype(np.intp), codes.indices)
    return _CodeColumns(codes.T.ravel(), np.arange(codes.shape[1] + 1) * len(codes), None)


def _compute_correlation_matrix(data: TrainingSet, columns: Ints) -> Floats:
    """Return Pearson's r between the non-constant ``columns``, from one pass over blocks of samples."""
    X: StoredMatrix = data.matrix
    means = data.moments.mean
    # With few features, indexing the result is cheaper than copying X.
    if data.n_features > _MAX_CACHED_FEATURE_COUNT:
        X = X[:, columns]
        means = means[columns]
        columns = np.arange(len(columns))
    X = X.tocsr() if issparse(X) else X
    products = np.zeros((len(means), len(means)))
    for rows in split_range(data.n_samples, 2 * _MAX_CACHED_FEATURE_COUNT):
        centered = to_dense(X[rows]) - means
        products += centered.T @ centered
    products = products[columns].take(columns, axis=1)
    norms = np.sqrt(products.diagonal())
    return products / norms / norms[:, None]


class _NeighborIndex:
    """The remaining features most correlated with each feature, without a large features x features matrix.

    Features are identified by their position in ``columns``.

    Attributes
    ----------
    neighbors : ndarray of shape (len(columns), neighbor_count)
        By decreasing absolute Pearson correlation, padded with -1 once too few features remain.
    """

    def __init__(self, data: TrainingSet, columns: Ints, neighbor_count: int) -> None:
        self._data = data
        self._columns = columns.copy()  # Each feature's column in X, or in the cache once that exists.
        self._cache: Floats | None = None
        self._is_remaining = np.ones(len(columns), bool)
        self._candidates = np.empty((len(columns), neighbor_count + _RESERVE_COUNT), np.intp)
        self.neighbors = np.empty((len(columns), neighbor_count), np.intp)
        self._search_candidates(np.arange(len(columns)))

    def remove_feature(self, feature: int) -> Ints:
        """Remove a feature, and return the remaining features that had it as a neighbour."""
        self._is_remaining[feature] = False
        affected, is_exhausted = _replace_neighbor(
            feature, self._is_remaining, self._candidates, self.neighbors
        )
        if is_exhausted:  # The same pass over X also refills the lists that are half exhausted.
            removed_counts = (~self._is_remaining[self._candidates] & (self._candidates >= 0)).sum(axis=1)
            is_low = removed_counts > _RESERVE_COUNT // 2
            self._search_candidates(np.flatnonzero(self._is_remaining & is_low))
        return affected

    def _search_candidates(self, features: Ints) -> None:
        others = np.flatnonzero(self._is_remaining)
        if self._cache is None and 0 < len(others) <= _MAX_CACHED_FEATURE_COUNT:
            self._cache = _compute_correlation_matrix(self._data, self._columns[others])
            self._columns[others] = np.arange(len(others))
        for span in split_range(len(features), max(16, 8 * BLOCK_SIZE // max(self._data.matrix.shape))):
            columns = self._columns[features[span]]
            correlations = np.ascontiguousarray(
                self._data.correlations(columns) if self._cache is None else self._cache[columns]
            )
            _fill_candidates(features[span], correlations, others, self._columns[others], self._candidates)
        self.neighbors[features] = self._candidates[features, : self.neighbors.shape[1]]


@jit
def _replace_neighbor(
    removed: int, is_remaining: Mask, candidates: Ints, neighbors: Ints
) -> tuple[Ints, bool]:
    """Refill each row of ``neighbors`` that holds ``removed``. Return those rows, and whether one is short."""
    affected = np.empty(len(neighbors), np.intp)
    affected_count = 0
    is_exhausted = False
    for feature in range(len(neighbors)):
        is_affected = False
        for rank in range(neighbors.shape[1]):
            is_affected |= neighbors[feature, rank] == removed
        if is_affected and is_remaining[feature]:
            affected[affected_count] = feature
            affected_count += 1
            rank = 0
            for candidate in candidates[feature]:
                if rank < neighbors.shape[1] and (candidate < 0 or is_remaining[candidate]):
                    neighbors[feature, rank] = candidate
                    rank += 1
            is_exhausted |= rank < neighbors.shape[1]
    return affected[:affected_count], is_exhausted


@jit
def _fill_candidates(
    features: Ints, correlations: Floats, others: Ints, columns: Ints, candidates: Ints
) -> None:
    """List by insertion sort the ``others``, at ``columns``, that are most correlated with each of ``features``."""
    # Unsigned indices skip numba's check for a negative index.
    one = np.uintp(1)
    last = np.uintp(candidates.shape[1] - 1)
    for row in range(len(features)):
        top_values = np.full(candidates.shape[1], -1.0)
        top_features = candidates[features[row]]
        top_features[:] = -1
        for position in range(len(others)):
            value = abs(correlations[row, np.uintp(columns[position])])
            if value > top_values[last] + _CORRELATION_TOLERANCE and others[position] != features[row]:
                rank = last
                while rank and value > top_values[rank - one] + _CORRELATION_TOLERANCE:
                    top_values[rank] = top_values[rank - one]
                    top_features[rank] = top_features[rank - one]
                    rank -= one
                top_values[rank] = value
                top_features[rank] = others[position]


@jit
def _count_cells(
    codes: Ints,
    indptr: Ints,
    indices: Ints | None,
    class_codes: Ints,
    features: Ints,
    blankets: Ints,
    tables: Ints,
) -> None:
    """Count ``tables`` (features, level, blanket cell, class), reading only the stored codes of `_CodeColumns`."""
    # A sample's flat index into a table. Its digits are the feature's level, the blanket's levels and the class.
    cells = np.empty(len(class_codes), np.uint32)
    counts = tables.reshape((len(tables), -1))
    for row in range(len(features)):
        for sample in range(len(cells)):
            cells[sample] = class_codes[sample]
        stride = tables.shape[3]
        for rank in range(blankets.shape[1] - 1, -2, -1):
            member = blankets[row, rank] if rank >= 0 else features[row]
            start = np.uintp(indptr[member])
            for entry in range(np.uintp(indptr[member + 1] - indptr[member])):
                cells[entry if indices is None else np.uintp(indices[start + entry])] += (
                    stride * codes[start + entry]
                )
            stride *= tables.shape[1]
        for sample in range(len(cells)):
            counts[row, cells[sample]] += 1

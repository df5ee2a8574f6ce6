"""The nearest-neighbours classifier and its Predictor."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, TypeAlias

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.base.estimator import estimator
from probfs.matrix.blocks import STREAM_BLOCK_SIZE, split_range, to_dense
from probfs.matrix.moments import Moments, divide_safely, normalize_rows
from probfs.models.base import PredictorClassifier
from probfs.models.neighbor_search import NeighborSearch
from probfs.models.predictor import Predictor, is_read_only_memmap, map_row_blocks
from probfs.models.sparse_queries import SparseQueries
from probfs.runtime.types import Floats, Ints, StoredMatrix
from probfs.runtime.validation import check_choice, check_count

Metric: TypeAlias = Literal["euclidean", "correlation"]

# The maximum number of values in a dense block of samples: 128 MiB.
_MAX_BLOCK_SIZE = 8 * STREAM_BLOCK_SIZE
# The maximum number of samples in a block, so that the products of two blocks fit in the cache.
_MAX_BLOCK_ROW_COUNT = 384
# The maximum number of features that are converted to float64 at once for Euclidean distances.
_MAX_BLOCK_COLUMN_COUNT = 4096
# Above this ratio of squared norm to squared distance, dense samples are shifted to avoid cancellation.
_MAX_DENSE_OFFSET_RATIO = 1e3
# Above this ratio of squared mean to total variance, sparse samples are converted to dense.
_MAX_SPARSE_OFFSET_RATIO = 1e6


@attrs.frozen(eq=False, slots=False)
class NeighborsPredictor(Predictor):
    """A smoothed vote among the training ``samples`` that are nearest to each new sample."""

    reads_stored = True

    samples: StoredMatrix
    y: Ints
    class_weights: Floats
    n_neighbors: int
    metric: Metric

    def scores(self, X: StoredMatrix) -> Floats:
        """Return ``log((votes + class frequency) × class weight)``: the classes share one additional vote."""
        votes = map_row_blocks(self._count_votes, X, self._block_row_count)
        frequencies = np.bincount(self.y, minlength=len(self.class_weights)) / len(self.y)
        return np.log((votes + frequencies) * self.class_weights)

    def _count_votes(self, X: Floats) -> Floats:
        points = self._transform_samples(X)
        k = min(self.n_neighbors, len(self.y))
        search = NeighborSearch.allocate(np.vecdot(points, points).ravel(), k, len(self.class_weights))
        row_slices = split_range(len(self.y), self._block_row_count)
        if issparse(self.samples):
            blocks = self._generate_sparse_products(X, row_slices)
        else:
            blocks = (self._compute_dense_products(points, rows) for rows in row_slices)
        for rows, (products, squared_norms) in zip(row_slices, blocks, strict=True):
            # For "correlation" the norms are omitted, because a constant sample has norm zero but is not closer.
            search.add_samples(products, squared_norms * (self.metric == "euclidean"), self.y[rows])
        return search.count_votes().reshape(*X.shape[:-1], -1)

    def _compute_dense_products(self, points: Floats, rows: slice) -> tuple[Floats, Floats]:
        """Return the products of ``points`` with the transformed training ``rows``, and those rows' squared norms."""

        def multiply_columns(columns: slice) -> tuple[Floats, Floats]:
            block = self._transform_samples(to_dense(self.samples[..., rows, columns]), columns)
            return points[..., columns] @ block.mT, np.vecdot(block, block)

        n_features = points.shape[-1]
        column_count = _MAX_BLOCK_COLUMN_COUNT if self.metric == "euclidean" else n_features
        partial_sums = map(multiply_columns, split_range(n_features, column_count))
        products, squared_norms = next(partial_sums)
        for partial_products, partial_squares in partial_sums:
            products += partial_products
            squared_norms += partial_squares
        return products, squared_norms

    def _generate_sparse_products(
        self, X: Floats, row_slices: list[slice]
    ) -> Iterator[tuple[Floats, Floats]]:
        """Yield the result of `_compute_dense_products` for each slice. Samples are centred implicitly."""
        queries = SparseQueries.from_dense(X)
        n_features = X.shape[1]
        if self.metric == "correlation":
            means = X.mean(axis=1, keepdims=True)
            query_scales = _invert_centered_norms(np.vecdot(X, X)[:, None], n_features * means**2)
        for rows in row_slices:
            products, sums, squared_norms = queries.multiply_samples(self.samples, rows)
            if self.metric == "correlation":
                sample_scales = _invert_centered_norms(squared_norms, sums**2 / n_features)
                products = (products - means * sums) * query_scales * sample_scales
            yield products, squared_norms

    def _transform_samples(self, X: Floats, columns: slice = slice(None)) -> Floats:
        """Map samples to points whose Euclidean distances have the order of the metric."""
        if self.metric == "correlation":
            return normalize_rows(X)
        return X if self._origin is None else X - self._origin[..., columns]

    @property
    def _block_row_count(self) -> int:
        return min(_MAX_BLOCK_ROW_COUNT, 1 + _MAX_BLOCK_SIZE // self.samples.shape[-1])

    @cached_property
    def _origin(self) -> Floats | None:
        """A training sample to subtract from all samples, if their offset from zero would cause cancellation."""
        if issparse(self.samples):
            return None
        subsample = to_dense(self.samples[..., :: 1 + len(self.y) // 4, :])
        origin = subsample[..., :1, :]
        differences = subsample[..., 1:, :] - origin
        max_squared_norms = _MAX_DENSE_OFFSET_RATIO * np.vecdot(differences, differences)
        return origin if (np.vecdot(origin, origin) > max_squared_norms).any() else None


@estimator
class NearestNeighborsClassifier(PredictorClassifier):
    """Classifies by a vote of the nearest training samples. No probability is zero, so log loss is finite.

    It copies the training samples, unless they are a read-only memory map, whose file must then not change.

    Parameters
    ----------
    n_neighbors : int
        The number of samples that vote. If there are fewer, all vote.
    metric : {"euclidean", "correlation"}
        "correlation" is one minus Pearson's r across the features, and is useful only with three or more.
        A constant sample has correlation zero with every other.
    class_weight : "balanced" or mapping from label to weight, optional
        The weight of a sample of each class. "balanced" gives the classes equal priors.

    References
    ----------
    Cover and Hart (1967). Nearest neighbor pattern classification.

    Examples
    --------
    >>> from probfs import NearestNeighborsClassifier
    >>> classifier = NearestNeighborsClassifier(n_neighbors=1).fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> classifier.predict_proba([[3]]).round(2).tolist()
    [[0.25, 0.75]]
    """

    laws = ("symmetric", "any-storage")

    batched = True
    reads_stored = True

    n_neighbors: int = 3
    metric: Metric = "euclidean"

    def learn(self, X: StoredMatrix, y: Ints, class_weights: Floats) -> NeighborsPredictor:
        check_choice("metric", self.metric, ("euclidean", "correlation"))
        n_neighbors = check_count("n_neighbors", self.n_neighbors)
        if issparse(X) and _has_large_offset(X):
            X = to_dense(X, "Sparse distances are imprecise if a feature has a large mean. Centre it.")
        if issparse(X):
            X = X.tocsr(copy=True)
        elif not is_read_only_memmap(X):
            X = X.copy()
        return NeighborsPredictor(X, y, class_weights, n_neighbors, self.metric)


def _invert_centered_norms(squared_norms: Floats, mean_squared_norms: Floats) -> Floats:
    """Return ``1 / ‖x - mean‖`` from ``‖x‖²`` and ``n_features × mean²``, or 0 for a constant sample."""
    centered_squares = squared_norms - mean_squared_norms
    return divide_safely(centered_squares > 1e-13 * squared_norms, np.sqrt(np.abs(centered_squares)))


def _has_large_offset(X: StoredMatrix) -> bool:
    moments = Moments.from_matrix(X)
    return bool(moments.mean @ moments.mean > _MAX_SPARSE_OFFSET_RATIO * moments.total.sum() / X.shape[0])

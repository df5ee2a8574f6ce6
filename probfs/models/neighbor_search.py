"""A k-nearest-neighbour search that reads one block of inner products at a time."""

from typing import NamedTuple, Self

import numpy as np

from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints

# Squared distances are tied if they differ by less than this fraction of their terms.
_TIE_TOLERANCE = 1e-13
# The number of distances that one vectorised loop compares with the search radius.
_CHUNK_SIZE = 32


class NeighborSearch(NamedTuple):
    """The k smallest squared ``distances`` so far for each query, in ascending order, and their class ``labels``.

    The distances omit ``query_squared_norms``, which do not affect their order. ``tie_counts``, of shape
    (n_queries, n_classes), counts the further samples that are tied with the k-th.
    """

    distances: Floats
    labels: Ints
    tie_counts: Floats
    query_squared_norms: Floats

    @classmethod
    def allocate(cls, query_squared_norms: Floats, k: int, n_classes: int) -> Self:
        """Create a search that has read no training samples."""
        n = len(query_squared_norms)
        distances = np.full((n, k), np.inf)
        return cls(distances, np.zeros((n, k), np.intp), np.zeros((n, n_classes)), query_squared_norms)

    def add_samples(self, products: Floats, squared_norms: Floats, y: Ints) -> None:
        """Read training samples, given ``products`` (..., n_queries, len(y)) and ``squared_norms`` (..., len(y))."""
        products = np.ascontiguousarray(products).reshape(-1, len(y))
        _insert_neighbors(self, products, np.ascontiguousarray(squared_norms).reshape(-1, len(y)), y)

    def count_votes(self) -> Floats:
        """Count the k nearest samples by class. Samples tied with the k-th share the remaining votes equally."""
        n_queries, n_classes = self.tie_counts.shape
        kth_distances = self.distances[:, -1:]
        tolerances = _TIE_TOLERANCE * (np.abs(kth_distances) + self.query_squared_norms[:, None])
        is_closer = self.distances < kth_distances - tolerances
        flat_indices = (self.labels + n_classes * np.arange(n_queries)[:, None]).ravel()
        closer_counts, kth_counts = (
            np.bincount(flat_indices, mask.ravel(), n_queries * n_classes).reshape(n_queries, -1)
            for mask in (is_closer, ~is_closer)
        )
        tie_counts = self.tie_counts + kth_counts
        ones = np.ones((n_classes, 1))  # For few classes, a product is faster than a sum along the last axis.
        return closer_counts + tie_counts * (kth_counts @ ones) / (tie_counts @ ones)


@jit
def _insert_neighbors(search: NeighborSearch, products: Floats, squared_norms: Floats, y: Ints) -> None:
    """Update ``search`` in place. ``squared_norms`` has one row for each matrix of a batch."""
    distances, labels, tie_counts, query_squared_norms = search
    last = distances.shape[1] - 1
    for query in range(len(products)):
        nearest = distances[query]
        squares = squared_norms[query * len(squared_norms) // len(products)]
        query_products = products[query]
        radius = nearest[last] + _TIE_TOLERANCE * (abs(nearest[last]) + query_squared_norms[query])
        for start in range(0, len(y), _CHUNK_SIZE):
            if start + _CHUNK_SIZE <= len(y):
                has_candidate = False
                for offset in range(_CHUNK_SIZE):
                    index = np.uintp(start + offset)
                    has_candidate |= squares[index] - 2 * query_products[index] <= radius
                if not has_candidate:
                    continue
            for sample in range(start, min(start + _CHUNK_SIZE, len(y))):
                distance = squares[np.uintp(sample)] - 2 * query_products[np.uintp(sample)]
                if distance > radius:
                    continue
                label = y[np.uintp(sample)]
                if distance < nearest[last]:
                    evicted = nearest[last], labels[query, last]
                    position = last
                    while position and nearest[position - 1] > distance:
                        nearest[position] = nearest[position - 1]
                        labels[query, position] = labels[query, position - 1]
                        position -= 1
                    nearest[position] = distance
                    labels[query, position] = label
                    distance, label = evicted
                    radius = nearest[last] + _TIE_TOLERANCE * (
                        abs(nearest[last]) + query_squared_norms[query]
                    )
                # The sample that is not among the k nearest is tied with the k-th, or else no earlier tie holds.
                if distance <= radius < np.inf:
                    tie_counts[query, label] += 1
                else:
                    for label in range(tie_counts.shape[1]):
                        tie_counts[query, label] = 0

"""`RowPrefetcher`: fewer passes over ``X`` for the greedy filters."""

from collections.abc import Callable

import numpy as np

from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import is_sparse
from probfs.runtime.types import Floats

# For dense float64 input, BLAS computes this many rows in about twice the time of one.
_MAX_BATCH_ROWS = 16
# With fewer samples, a pass over X costs no more than processing its result.
_MIN_SAMPLE_COUNT = 200


class RowPrefetcher:
    """A cache of rows of a features x features matrix, where each batch of rows costs one pass over ``X``."""

    def __init__(self, X: FeatureMatrix) -> None:
        uses_blas = not is_sparse(X) and X.dtype == np.float64
        self._batch_size = _MAX_BATCH_ROWS if uses_blas and X.shape[0] >= _MIN_SAMPLE_COUNT else 1
        self._rows: dict[int, Floats] = {}
        self._fetched: set[int] = set()

    def fetch_row(
        self, compute_rows: Callable[[list[int]], Floats], feature: int, scores: Floats | None
    ) -> Floats:
        """Return ``compute_rows([feature])[0]``. A cache miss also computes the rows of the highest ``scores``."""
        self._fetched.add(feature)
        if feature not in self._rows:
            batch = [feature]
            if self._batch_size > 1 and scores is not None:
                top_count = min(len(scores), self._batch_size + len(self._fetched))
                top_indices = np.argpartition(-scores, top_count - 1)[:top_count]
                top_indices = top_indices[np.argsort(-scores[top_indices])]
                batch += [int(index) for index in top_indices if index not in self._fetched]
            self._rows.clear()  # Frees the previous batch before the next one is allocated.
            self._rows.update(zip(batch, compute_rows(batch[: self._batch_size]), strict=False))
        return self._rows.pop(feature)

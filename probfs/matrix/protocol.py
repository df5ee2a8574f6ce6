"""The `FeatureMatrix` protocol."""

from typing import Any, Protocol

import numpy as np

from probfs.runtime.types import StoredMatrix


class FeatureMatrix(Protocol):
    """Samples by features: a numpy array, a memory map, a CSR or CSC array, or a lazy view of one.

    Each of them satisfies the protocol without a wrapper. Beyond shape and indexing, code reads one through
    the functions of ``probfs.matrix``, which never copy it whole: ``view`` for row and column subsets,
    ``blocks`` and ``column_blocks`` for column blocks, ``products`` and ``moments``.
    """

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of samples and features."""

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the stored values."""

    def __getitem__(self, key: Any, /) -> StoredMatrix:
        """Return a block of rows and columns as an array or a sparse array."""

"""Quantization of features that are already discrete."""

import attrs
import numpy as np

from probfs.matrix.column_values import ValueCounts
from probfs.partitions.feature import MAX_LEVEL_COUNT
from probfs.quantizers.step import StepQuantizer, enumerate_intervals
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints


@attrs.frozen
class LevelQuantizer(StepQuantizer):
    """Map each distinct value to a separate level, for discrete features such as genotypes.

    References
    ----------
    Brown, Pocock, Zhao and Luján (2012).

    Examples
    --------
    >>> LevelQuantizer()([[5], [0], [5], [9]]).codes.ravel().tolist()
    [1, 0, 1, 2]
    """

    laws = ("scale-invariant", "symmetric")

    def compute_steps(self, value_counts: ValueCounts) -> tuple[Floats, Ints]:
        level_count = int(np.diff(value_counts.bounds).max())
        if level_count > MAX_LEVEL_COUNT:
            raise InputError(
                f"LevelQuantizer is for discrete features, but one has {level_count:,} distinct values (the "
                f"limit is {MAX_LEVEL_COUNT}). Use MixtureQuantizer or QuantileQuantizer."
            )
        # The cut points of a column are its distinct values except the largest.
        indices = value_counts.bounds[:-1, None] + np.arange(level_count - 1)
        cuts = np.where(
            indices < value_counts.bounds[1:, None] - 1,
            value_counts.values.take(indices, mode="clip"),
            np.inf,
        )
        return cuts, enumerate_intervals(cuts)

"""Equal-frequency quantization."""

import attrs
import numpy as np

from probfs.matrix.column_values import ValueCounts
from probfs.quantizers.step import StepQuantizer, check_level_count, enumerate_intervals
from probfs.runtime.types import Floats, Ints


@attrs.frozen
class QuantileQuantizer(StepQuantizer):
    """Map each value to one of ``n_bins`` equal-frequency bins. Tied values are in the bin of their mean rank.

    Parameters
    ----------
    n_bins : int
        The number of bins, at most 256.

    References
    ----------
    Dougherty, Kohavi and Sahami (1995), Supervised and unsupervised discretization of continuous features.

    Examples
    --------
    >>> QuantileQuantizer(n_bins=2)([[1.0], [2.0], [3.0], [100.0]]).codes.ravel().tolist()
    [0, 0, 1, 1]
    """

    laws = ("scale-invariant",)

    n_bins: int = 3

    def __attrs_post_init__(self) -> None:
        check_level_count("n_bins", self.n_bins)

    def compute_steps(self, value_counts: ValueCounts) -> tuple[Floats, Ints]:
        starts = value_counts.bounds[:-1, None]
        n_samples = value_counts.counts[: value_counts.bounds[1]].sum()
        # Ranks accumulate across the columns, so one binary search finds the edges of all columns.
        max_ranks = value_counts.counts.cumsum()
        # The edges are ranks multiplied by 2 * n_bins, which makes them exact integers.
        edge_numbers = np.arange(1, self.n_bins)
        edges = 2 * n_samples * (self.n_bins * np.arange(len(starts))[:, None] + edge_numbers)
        # A value whose mean rank equals an edge is assigned to the side with fewer samples.
        edges += 2 * edge_numbers <= self.n_bins
        indices = np.searchsorted(max_ranks, edges // (2 * self.n_bins), side="right")
        stops = indices + ((2 * max_ranks[indices] - value_counts.counts[indices]) * self.n_bins < edges)
        cuts = np.where(stops > starts, value_counts.values[stops - 1], -np.inf)
        return cuts, enumerate_intervals(cuts)

"""Quantization by the components of a Gaussian mixture."""

import attrs

from probfs.distributions.gaussian_mixture import VARIANCE_FLOOR, GaussianMixture1D
from probfs.matrix.column_values import ValueCounts
from probfs.quantizers.step import StepQuantizer, check_level_count
from probfs.runtime.types import Floats, Ints
from probfs.runtime.validation import check_number


@attrs.frozen
class MixtureQuantizer(StepQuantizer):
    """Map each value to the most probable component of the feature's `GaussianMixture1D`.

    Parameters
    ----------
    n_components : int
        The number of components. Two model the low and high expression states of a gene.
    variance_floor : float
        The minimum variance of a component, as a fraction of the variance of its feature.

    References
    ----------
    Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> MixtureQuantizer()([[0.0], [1.0], [2.0], [10.0], [12.0]]).codes.ravel().tolist()
    [0, 0, 0, 1, 1]
    """

    laws = ("scale-invariant", "symmetric")

    n_components: int = 2
    variance_floor: float = VARIANCE_FLOOR

    def __attrs_post_init__(self) -> None:
        check_level_count("n_components", self.n_components)
        check_number("variance_floor", self.variance_floor, 1e-12, 1)

    def compute_steps(self, value_counts: ValueCounts) -> tuple[Floats, Ints]:
        return GaussianMixture1D.from_value_counts(
            value_counts, self.n_components, self.variance_floor
        ).regions()

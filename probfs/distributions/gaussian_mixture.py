"""A univariate Gaussian mixture for each feature."""

import math
from typing import Self

import attrs
import numpy as np
from scipy.special import logsumexp, ndtr, softmax

from probfs.distributions.categorical import Categorical
from probfs.distributions.distribution import Distribution, convert_to_floats
from probfs.distributions.em import fit_mixtures
from probfs.matrix.blocks import to_dense
from probfs.matrix.column_blocks import map_column_blocks
from probfs.matrix.column_values import ColumnValues, ValueCounts
from probfs.matrix.validation import check_matrix
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats, Ints, Seed, StoredMatrix
from probfs.runtime.validation import check_count, check_number

VARIANCE_FLOOR = 1e-3
_DEFAULT_TOL = 1e-4
_DEFAULT_MAX_ITER = 100
# The tail mass of a Gaussian underflows beyond this many standard deviations.
_MAX_Z_SCORE = 1e3


@attrs.frozen(eq=False)
class GaussianMixture1D(Distribution):
    """The mixture ``Σ_k weights_k N(x; means_k, stds_k)`` for each feature.

    Samples have shape (n_samples, n_features).

    Parameters
    ----------
    weights, means, stds : array-like of shape (n_features, n_components), or (n_components,) for one feature
        The mixing proportion, mean and standard deviation of each component.

    References
    ----------
    Dempster, Laird and Rubin (1977), Maximum likelihood from incomplete data via the EM algorithm.

    Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> mixture = GaussianMixture1D.fit([[0.0], [2.0], [10.0], [12.0]])
    >>> mixture.means.round(3).tolist()
    [[1.0, 11.0]]
    >>> mixture.predict([[3.0], [9.0]]).tolist()
    [[0], [1]]
    """

    weights: Floats = attrs.field(converter=convert_to_floats)
    means: Floats = attrs.field(converter=convert_to_floats)
    stds: Floats = attrs.field(converter=convert_to_floats)

    def __attrs_post_init__(self) -> None:
        Categorical(self.weights)  # Validates the weights.
        if not self.weights.shape == self.means.shape == self.stds.shape:
            raise InputError("weights, means and stds must have the same shape: (n_features, n_components).")
        if not (np.isfinite(self.means + self.stds).all() and (self.stds > 0).all()):
            raise InputError("means must be finite, and stds must be finite and positive.")

    @classmethod
    def fit(
        cls,
        X: ArrayLike,
        n_components: int = 2,
        *,
        variance_floor: float = VARIANCE_FLOOR,
        tol: float = _DEFAULT_TOL,
        max_iter: int = _DEFAULT_MAX_ITER,
    ) -> Self:
        """Fit a mixture to each column by expectation-maximisation (EM).

        EM is initialised with the cuts of the sorted values that most reduce the sum of squares. The fit is
        therefore deterministic, and equivariant under shifting and scaling of a feature.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples, dense or sparse.
        n_components : int
            The number of components.
        variance_floor : float
            The minimum variance of a component, as a fraction of the variance of its feature.
        tol : float
            EM stops when its lower bound on the increase of the mean log-likelihood is less than ``tol``.
        max_iter : int
            The maximum number of EM iterations for each feature.

        Returns
        -------
        GaussianMixture1D
            The components of each feature are sorted by mean.
        """

        def fit_block(block: StoredMatrix) -> Floats:
            value_counts = ColumnValues.from_block(block).count_values()
            mixture = cls.from_value_counts(value_counts, n_components, variance_floor, tol, max_iter)
            return np.array([mixture.weights, mixture.means, mixture.stds])

        return cls(*np.concatenate(map_column_blocks(fit_block, check_matrix(X)), axis=1))

    @classmethod
    def from_value_counts(
        cls,
        value_counts: ValueCounts,
        n_components: int,
        variance_floor: float,
        tol: float = _DEFAULT_TOL,
        max_iter: int = _DEFAULT_MAX_ITER,
    ) -> Self:
        """Fit a mixture to each column of a block whose distinct values are already counted.

        Parameters
        ----------
        value_counts : ValueCounts
            The distinct values of each column, and their counts.
        n_components, variance_floor, tol, max_iter : int, float, float, int
            See `fit`.

        Returns
        -------
        GaussianMixture1D
        """
        n_components = check_count("n_components", n_components)
        variance_floor = check_number("variance_floor", variance_floor, 1e-12, 1)
        tol = check_number("tol", tol)
        max_iter = check_count("max_iter", max_iter, 0)
        parameters = fit_mixtures(value_counts, n_components, variance_floor, tol, max_iter)
        order_by_mean = parameters[1:2].argsort(axis=-1, kind="stable")
        return cls(*np.take_along_axis(parameters, order_by_mean, axis=-1))

    def logpdf(self, x: ArrayLike) -> Floats:
        return logsumexp(self._compute_log_joint(x), axis=-1)

    def sample(self, n: int, random_state: Seed = None) -> Floats:
        rng = np.random.default_rng(random_state)
        components = Categorical(self.weights).sample(n, rng)[..., None]
        samples = rng.normal(self.means, self.stds, (n, *self.means.shape))
        return np.take_along_axis(samples, components, axis=-1)[..., 0]

    def posterior(self, x: ArrayLike) -> Floats:
        """Compute ``P(component | x)``.

        Parameters
        ----------
        x : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples, n_features, n_components)
        """
        return softmax(self._compute_log_joint(x), axis=-1)

    def predict(self, x: ArrayLike) -> Ints:
        """Find the most probable component of each value.

        Parameters
        ----------
        x : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of int of shape (n_samples, n_features)
        """
        return self._compute_log_joint(x).argmax(axis=-1)

    def cut_points(self) -> Floats:
        """Find the values at which the most probable component changes.

        Two components with unequal variances have zero, one or two cut points.

        Returns
        -------
        ndarray of shape (n_features, 2 * n_components - 2)
            Ascending along the last axis, and padded with NaN.
        """
        crossings, components = self.regions()
        is_cut_point = (components[..., 1:] != components[..., :-1]) & np.isfinite(crossings)
        return np.sort(np.where(is_cut_point, crossings, np.nan))[..., : 2 * self.means.shape[-1] - 2]

    def overlap(self) -> Floats:
        """Compute the Bayes error of predicting the component, ``1 - ∫ max_k weights_k N_k(x) dx``.

        Returns
        -------
        ndarray of shape (n_features,)
        """
        crossings, components = self.regions()
        edges = _pad_with_infinities(crossings)[..., None]
        z = (edges - self.means[..., None, :]) / self.stds[..., None, :]
        lower, upper = z[..., :-1, :], z[..., 1:, :]
        # Summing the misclassified masses, each from its nearer tail, avoids cancellation at a small overlap.
        masses = np.where(lower > 0, ndtr(-lower) - ndtr(-upper), ndtr(upper) - ndtr(lower))
        is_misclassified = components[..., None] != np.arange(self.means.shape[-1])
        return (self.weights[..., None, :] * masses * is_misclassified).sum(axis=(-2, -1))

    def regions(self) -> tuple[Floats, Ints]:
        """Split the real line at the points where two weighted component densities are equal.

        Returns
        -------
        crossings : ndarray of shape (n_features, n_crossings)
            The points, ascending along the last axis and padded with infinity.
        components : ndarray of int of shape (n_features, n_crossings + 1)
            The most probable component in each interval.
        """
        margin = _MAX_Z_SCORE * self.stds.max(axis=-1, keepdims=True)
        lower = self.means.min(axis=-1, keepdims=True) - margin
        upper = self.means.max(axis=-1, keepdims=True) + margin
        crossings = np.sort(self._find_crossings())
        crossings = np.where(crossings < lower, -np.inf, np.where(crossings > upper, np.inf, crossings))
        # Test points must lie in [lower, upper], because the crossings outside it were discarded.
        edges = np.clip(_pad_with_infinities(crossings), lower, upper)
        # The midpoint is avoided, because two densities with the same mean can be tangent there.
        test_points = edges[..., :-1] + np.diff(edges) / math.e
        return crossings, np.moveaxis(self.predict(np.moveaxis(test_points, -1, 0)), 0, -1)

    def _find_crossings(self) -> Floats:
        """Return both crossings of each pair of weighted densities, with infinity for a missing one."""
        j, k = np.triu_indices(self.means.shape[-1], 1)
        mean, std = self.means[..., j], self.stds[..., j]
        distance = (self.means[..., k] - mean) / self.stds[..., k]
        std_ratio = std / self.stds[..., k]
        with np.errstate(divide="ignore", invalid="ignore"):
            # With t = (x - mean) / std, the crossings solve a t² - 2 b t + c = 0.
            a = std_ratio**2 - 1
            b = std_ratio * distance
            c = distance**2 + 2 * np.log(self.weights[..., j] / (self.weights[..., k] * std_ratio))
            q = b + np.copysign(np.sqrt(b**2 - a * c), b)  # This form avoids cancellation as a tends to 0.
            roots = np.concatenate([mean + std * q / a, mean + std * c / q], axis=-1)
        return np.where(np.isfinite(roots), roots, np.inf)

    def _compute_log_joint(self, x: ArrayLike) -> Floats:
        x = to_dense(x)
        if x.ndim and self.means.ndim > 1 and len({1, x.shape[-1], self.means.shape[-2]}) > 2:
            raise InputError(f"x has {x.shape[-1]} features, but the mixture has {self.means.shape[-2]}.")
        z = (x[..., None] - self.means) / self.stds
        with np.errstate(divide="ignore"):
            return np.log(self.weights / (self.stds * np.sqrt(2 * np.pi))) - z**2 / 2


def _pad_with_infinities(points: Floats) -> Floats:
    """Prepend -inf and append inf along the last axis."""
    infinities = np.full((*points.shape[:-1], 1), np.inf)
    return np.concatenate([-infinities, points, infinities], axis=-1)

"""The generative classifier with one Gaussian for each class, and its Predictor."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import attrs
import numpy as np
from sklearn.utils.validation import check_is_fitted

from probfs.base.estimator import estimator
from probfs.distributions.covariance import Covariance
from probfs.distributions.multivariate_gaussian import MultivariateGaussian, Shrinkage, check_shrinkage
from probfs.matrix.blocks import BLOCK_SIZE, MAX_DENSE_SIZE, to_dense
from probfs.matrix.moments import Moments
from probfs.models.base import PredictorClassifier
from probfs.models.predictor import Predictor, compute_inner_products, map_row_blocks
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints, StoredMatrix
from probfs.runtime.validation import check_choice, check_number

# The minimum variance within a class, as a fraction of the feature's variance over all samples.
_MIN_VARIANCE_FRACTION = 1e-9
# The maximum number of features for which `boundary` computes a non-zero matrix S.
_MAX_BOUNDARY_FEATURE_COUNT = 2000
_SIZE_REMEDY = 'Select features first, or use covariance="diagonal".'


class QuadraticBoundary(NamedTuple):
    """The log odds ``½ x'Sx - p'x - gamma`` of one class against another, which are zero on the boundary."""

    S: Floats
    p: Floats
    gamma: float


@attrs.frozen(eq=False, slots=False)
class GaussianPredictor(Predictor):
    """Bayes' rule with a Gaussian and a prior probability for each class."""

    reads_stored = True

    gaussians: tuple[MultivariateGaussian, ...]
    priors: Floats

    def scores(self, X: StoredMatrix) -> Floats:
        """Return ``log π_c + log N(x; μ_c, Σ_c)``, without the terms that are equal for all classes."""
        if self._linear_form is not None:
            weights, offsets = self._linear_form
            return compute_inner_products(X, weights) - offsets[..., None, :] + np.log(self.priors)
        covariances = [gaussian.covariance for gaussian in self.gaussians]
        # A block must amortise reading the covariance axes, without taking more memory than they do.
        max_rank = max(covariance.axes.shape[-1] for covariance in covariances)
        row_count = 1 + max(BLOCK_SIZE // X.shape[-1], max_rank // 2)
        log_determinants = np.stack(
            [covariance.compute_log_determinant() for covariance in covariances], axis=-1
        )
        distances = map_row_blocks(self._compute_squared_distances, X, row_count)
        return np.log(self.priors) - (distances + log_determinants[..., None, :]) / 2

    def _compute_squared_distances(self, X: Floats) -> Floats:
        distances = [g.covariance.compute_squared_distances(X - g.mean[..., None, :]) for g in self.gaussians]
        return np.stack(distances, axis=-1)

    @cached_property
    def _linear_form(self) -> tuple[Floats, Floats] | None:
        """The weights and offsets of the log odds against the first class, if all covariances are equal."""
        covariance = self.gaussians[0].covariance
        if not all(_compare_covariances(covariance, gaussian.covariance) for gaussian in self.gaussians):
            return None
        means = np.stack([gaussian.mean for gaussian in self.gaussians], axis=-2)
        weights = covariance.solve(means - means[..., :1, :])
        return weights, np.vecdot(weights, means + means[..., :1, :]) / 2


@estimator
class GaussianClassifier(PredictorClassifier):
    """Models each class as a Gaussian and applies Bayes' rule.

    Parameters
    ----------
    covariance : {"auto", "per-class", "pooled", "diagonal"}
        "per-class" gives a quadratic boundary, and "pooled" a linear one. "diagonal" is pooled with independent
        features. "auto" is "per-class" or, with a penalty, "diagonal".
    shrinkage : "auto" or float
        The fraction by which correlations shrink toward zero; 0 is maximum likelihood. "auto" estimates it, and
        adds one pooled pseudo-sample to each class's variances.
    priors : sequence of float, optional
        The class probabilities, in the order of the sorted labels. By default the class frequencies, times
        ``class_weight``.
    penalty : {"l1", "l2"}, optional
        Regularises a model of all genes, and requires diagonal covariance. It shrinks each class mean's offset
        from the overall mean, measured in standard errors. "l1" soft-thresholds the offset at ``strength``, which
        removes weak features. This is shrunken centroids without the constant added to each standard deviation,
        so it is scale-invariant. "l2" divides the offset by ``1 + strength``.
    strength : float
        The strength of ``penalty``.
    class_weight : "balanced" or mapping from label to weight, optional
        The weight of a sample of each class. "balanced" gives the classes equal priors.

    Notes
    -----
    Correlations take ``n_features × min(n_samples, n_features)`` values, up to a limit of 1 GiB. Without them,
    time and memory are linear in both, and sparse input stays sparse.

    References
    ----------
    Schäfer and Strimmer (2005), for the shrinkage of correlations.

    Tibshirani et al. (2002), for shrunken centroids.

    Examples
    --------
    >>> from probfs import GaussianClassifier
    >>> classifier = GaussianClassifier().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"])
    >>> classifier.predict([[2], [3]]).tolist()
    ['a', 'b']
    """

    laws = ("symmetric", "scale-invariant", "any-storage")

    batched = True
    reads_stored = True

    covariance: Literal["auto", "per-class", "pooled", "diagonal"] = "auto"
    shrinkage: Shrinkage = "auto"
    priors: Sequence[float] | Floats | None = None
    penalty: Literal["l1", "l2"] | None = None
    strength: float = 1.0

    def learn(self, X: StoredMatrix, y: Ints, class_weights: Floats) -> GaussianPredictor:
        covariance_type = self._resolve_covariance_type()
        shrinkage = check_shrinkage(self.shrinkage)
        is_diagonal = covariance_type == "diagonal" or shrinkage == 1
        if not is_diagonal:
            _check_correlation_size(*X.shape[-2:])
        counts = np.bincount(y)
        means, squares = _compute_class_moments(X, y)
        pooled_variances = squares.sum(axis=-2) / len(y)
        total_variances = pooled_variances + (means - means[..., :1, :]).var(axis=-2)
        min_variances = np.where(total_variances > 0, _MIN_VARIANCE_FRACTION * total_variances, 1)

        def estimate_covariance(rows: Ints, variances: Floats) -> Covariance:
            variances = np.maximum(variances, min_variances)
            if is_diagonal:
                return Covariance.from_variances(variances)
            return Covariance.estimate(_compute_residuals(X, y, means, rows), variances, shrinkage)

        class_rows = [np.flatnonzero(y == code) for code in range(len(counts))]
        if covariance_type == "per-class":
            pseudo_count = float(shrinkage is None)
            smoothed_squares = squares + pseudo_count * pooled_variances[..., None, :]
            variances = smoothed_squares / (counts[:, None] + pseudo_count)
            covariances = list(map(estimate_covariance, class_rows, np.moveaxis(variances, -2, 0)))
        else:
            covariances = [estimate_covariance(np.concatenate(class_rows), pooled_variances)] * len(counts)
        if self.penalty:
            means = self._shrink_means(means, counts, pooled_variances)
        gaussians = map(MultivariateGaussian, np.moveaxis(means, -2, 0), covariances)
        return GaussianPredictor(tuple(gaussians), self._resolve_priors(counts * class_weights))

    @property
    def means_(self) -> Floats:
        """The class means, of shape (n_classes, n_features). They are equal in a feature that "l1" removes."""
        return np.array([gaussian.mean for gaussian in self.rule_.gaussians])

    def boundary(self, first: int = 0, second: int = 1) -> QuadraticBoundary:
        """Compute the log odds of ``classes_[second]`` against ``classes_[first]`` as a quadratic form.

        Parameters
        ----------
        first, second : int
            Indices into ``classes_``.

        Returns
        -------
        QuadraticBoundary
            The named tuple ``(S, p, gamma)`` of ``½ x'Sx - p'x - gamma``.
        """
        check_is_fitted(self)
        g0, g1 = (self.rule_.gaussians[index] for index in (first, second))
        p0, p1 = (g.covariance.solve(g.mean[None])[0] for g in (g0, g1))
        gamma = (g1.mean @ p1 - g0.mean @ p0) / 2
        gamma += (g1.covariance.compute_log_determinant() - g0.covariance.compute_log_determinant()) / 2
        gamma -= np.log(self.rule_.priors[second] / self.rule_.priors[first])
        return QuadraticBoundary(_subtract_precisions(g0.covariance, g1.covariance), p0 - p1, float(gamma))

    def _resolve_covariance_type(self) -> str:
        check_choice("covariance", self.covariance, ("auto", "per-class", "pooled", "diagonal"))
        check_choice("penalty", self.penalty, (None, "l1", "l2"))
        if self.covariance == "auto":
            return "diagonal" if self.penalty else "per-class"
        if self.penalty and self.covariance != "diagonal":
            raise InputError(
                f"penalty={self.penalty!r} needs diagonal covariance. Omit covariance={self.covariance!r}."
            )
        return self.covariance

    def _shrink_means(self, means: Floats, counts: Ints, pooled_variances: Floats) -> Floats:
        strength = check_number("strength", self.strength)
        n = counts.sum()
        overall_mean = (counts / n)[None] @ means
        offsets = means - overall_mean
        if self.penalty == "l2":
            return overall_mean + offsets / (1 + strength)
        mean_variances = (n / counts - 1)[:, None] * pooled_variances[..., None, :] / max(n - len(counts), 1)
        return overall_mean + np.sign(offsets) * np.maximum(
            np.abs(offsets) - strength * np.sqrt(mean_variances), 0
        )

    def _resolve_priors(self, weighted_counts: Floats) -> Floats:
        priors = weighted_counts if self.priors is None else np.asarray(self.priors)
        is_numeric_vector = priors.shape == weighted_counts.shape and priors.dtype.kind in "fiu"
        if not (is_numeric_vector and (np.isfinite(priors) & (priors > 0)).all()):
            raise InputError(
                f"priors needs a positive number for each of {len(weighted_counts)} classes, as a list in the "
                f"order of the sorted labels, not {self.priors!r}."
            )
        return priors / priors.sum()


def _check_correlation_size(n_samples: int, n_features: int) -> None:
    value_count = n_features * min(n_samples, n_features)
    if value_count > MAX_DENSE_SIZE:
        raise InputError(
            f"The correlations of {n_features:,} features in {n_samples:,} samples would take "
            f"{8 * value_count / 2**30:.1f} GiB, and the limit is 1 GiB. {_SIZE_REMEDY}"
        )


def _compute_class_moments(X: StoredMatrix, y: Ints) -> tuple[Floats, Floats]:
    """Return the means and the sums of squared deviations, each of shape (..., n_classes, n_features)."""
    *batch_shape, n_samples, n_features = X.shape
    matrix = np.ascontiguousarray(np.moveaxis(X, -2, 0)).reshape(n_samples, -1) if batch_shape else X
    moments = Moments.from_matrix(matrix, y)
    means = moments.means.reshape(-1, *batch_shape, n_features)
    return np.moveaxis(means, 0, -2), np.moveaxis(moments.squares.reshape(means.shape), 0, -2)


def _compute_residuals(X: StoredMatrix, y: Ints, means: Floats, rows: Ints) -> Floats:
    """Return ``rows``, which must be ordered by class, minus their class means."""
    residuals = to_dense(X[rows], _SIZE_REMEDY) if X.ndim == 2 else X.mT.take(rows, axis=-1).mT
    for code, class_block in enumerate(np.split(residuals, np.bincount(y[rows]).cumsum()[:-1], axis=-2)):
        class_block -= means[..., code, None, :]
    return residuals


def _compare_covariances(first: Covariance, second: Covariance) -> bool:
    """Return whether the values are equal. A loaded panel has one copy of a pooled covariance for each class."""
    return first is second or all(map(np.array_equal, attrs.astuple(first), attrs.astuple(second)))


def _subtract_precisions(first: Covariance, second: Covariance) -> Floats:
    n_features = len(first.scales)
    if _compare_covariances(first, second):
        return np.broadcast_to(0.0, (n_features, n_features))  # Allocates no memory, even for all genes.
    if n_features > _MAX_BOUNDARY_FEATURE_COUNT:
        raise InputError(
            f"S is features x features, so the limit is {_MAX_BOUNDARY_FEATURE_COUNT:,} features, not "
            f"{n_features:,}. Select features first, or use predict_log_proba for the log odds."
        )
    return first.solve(np.eye(n_features)) - second.solve(np.eye(n_features))

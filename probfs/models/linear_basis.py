"""Linear regression on basis functions."""

import warnings
from typing import Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from probfs.base.estimator import Estimator, estimator
from probfs.base.sklearn_bases import RegressorMixin
from probfs.data.outcome import check_quantity
from probfs.data.sample_values import check_per_sample
from probfs.distributions.gaussian_mixture import GaussianMixture1D
from probfs.matrix.blocks import BLOCK_SIZE, to_dense
from probfs.matrix.products import multiply_rows
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.validation import check_matrix
from probfs.matrix.view import materialize, take_rows
from probfs.models.basis.base import Basis
from probfs.models.basis.identity import IdentityBasis
from probfs.models.basis.polynomial import PolynomialBasis
from probfs.models.predictor import LinearPredictor
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats, StoredMatrix
from probfs.runtime.validation import check_instance
from probfs.solvers.least_squares import center_columns, compute_spectrum
from probfs.solvers.penalties.base import Penalty
from probfs.solvers.penalties.ridge import RidgePenalty
from probfs.solvers.validation import check_sample_weight

_DENSE_SIZE_REMEDY = (
    "Select features first, or use IdentityBasis with a ridge or lasso penalty, which need no copy."
)
# The singular values of an exactly singular design drop by more than this factor at its rank.
_MIN_SPECTRAL_GAP = 1e5


@estimator
class LinearBasisModel(RegressorMixin, Estimator):
    """``t = w'φ(x) + intercept + noise``, with Gaussian noise of precision β.

    It minimises half the sum of squared errors plus the penalty. A constant term gets a weight of zero.

    Parameters
    ----------
    basis : Basis
        The map φ from features to terms.
    penalty : Penalty, optional
        Without one the fit is by maximum likelihood, and a singular design gets the solution of minimum norm.
        It warns if terms differ by little more than rounding error, as the powers of a calendar year do.

    Attributes
    ----------
    basis_ : Basis
        The basis with its learned parameters, such as its centres.
    coef_ : ndarray of shape (n_terms,)
        The weights w.
    intercept_ : float
        The intercept.
    noise_precision_ : float
        β, the inverse of the mean squared training residual. In an exact fit, the noise is the rounding error.
    log_likelihood_ : float
        The log likelihood of the training samples, without the penalty.

    Examples
    --------
    >>> model = LinearBasisModel(basis=PolynomialBasis(2))
    >>> model.fit([[0], [1], [2], [3]], [1, 6, 17, 34]).coef_.round(6)
    array([2., 3.])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, chapter 3.
    """

    basis: Basis = IdentityBasis()
    penalty: Penalty | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            The continuous outcome.
        sample_weight : array-like of shape (n_samples,), optional
            Non-negative weights. An integer weight is equivalent to repeating the sample, except that
            ``basis.fit`` receives each sample of positive weight once.

        Returns
        -------
        self
        """
        check_instance("basis", self.basis, Basis)
        if self.penalty is not None:
            check_instance("penalty", self.penalty, Penalty)
        matrix = self._check_training_samples(X)
        target = check_quantity(check_per_sample("y", y, X))
        weights = check_sample_weight(sample_weight, X, np.zeros(len(target), np.intp))
        if not weights.all():
            rows = np.flatnonzero(weights)
            matrix = take_rows(matrix, rows)
            target = target[rows]
            weights = weights[rows]
        samples = (
            materialize(matrix) if type(self.basis) is IdentityBasis else to_dense(matrix, _DENSE_SIZE_REMEDY)
        )
        self.basis_ = self.basis.fit(samples)
        design = self._build_design(samples)
        self.coef_ = self._solve_coefs(samples, design, target, None if sample_weight is None else weights)
        residuals = target - multiply_rows(design.T, self.coef_)
        self.intercept_ = float(weights @ residuals / weights.sum())
        noise_scale = np.sqrt(weights @ (residuals - self.intercept_) ** 2 / weights.sum())
        rounding_error = np.finfo(float).eps * (np.abs(target).max() or 1)
        self.noise_precision_ = float(max(noise_scale, rounding_error) ** -2)
        noise = self._create_gaussians(np.array([self.intercept_]))
        self.log_likelihood_ = float(weights @ noise.logpdf(residuals[:, None]).ravel())
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the mean outcome of each sample.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        design = self._build_design(self._check_new_samples(X))
        return multiply_rows(design.T, self.coef_) + self.intercept_

    def predict_distribution(self, X: ArrayLike) -> GaussianMixture1D:
        """Predict ``N(predict(X), 1 / β)``.

        It treats the weights as known, so it is too narrow unless samples far outnumber the non-zero weights.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        GaussianMixture1D
            A batch with one single-component distribution for each sample.
        """
        return self._create_gaussians(self.predict(X))

    def can_export_predictor(self) -> bool:
        """Check, before or after fitting, whether `export_predictor` will succeed.

        Returns
        -------
        bool
            True for this class itself with an `IdentityBasis`.
        """
        return type(self) is LinearBasisModel and type(self.basis) is IdentityBasis

    def export_predictor(self) -> LinearPredictor:
        """Return the fitted values, which predict as this model does.

        Returns
        -------
        LinearPredictor
            The prediction is ``X @ coefs[0] + intercepts[0]``.
        """
        check_is_fitted(self)
        if not self.can_export_predictor():
            raise InputError(
                f"{type(self).__name__} with basis={self.basis!r} cannot export a Predictor. "
                "Use LinearBasisModel with IdentityBasis."
            )
        return LinearPredictor(self.coef_[None], np.array([self.intercept_]))

    def _solve_coefs(
        self, X: StoredMatrix, design: StoredMatrix, target: Floats, weights: Floats | None
    ) -> Floats:
        coefs = np.zeros(design.shape[1])
        if np.ptp(target) == 0:
            return coefs
        penalty = RidgePenalty(0) if self.penalty is None else self.penalty
        # A polynomial design is checked for rank loss under any penalty, which needs the copy.
        if design.shape[0] * design.shape[1] > BLOCK_SIZE and type(self.basis_) is not PolynomialBasis:
            options = {} if weights is None else {"sample_weight": weights}
            solution = penalty.solve_stored(design, center_columns(target), **options)
            if solution is not None:
                return solution
        design = to_dense(design, _DENSE_SIZE_REMEDY)
        is_varying = np.ptp(design, axis=0) > 0
        if not is_varying.any():
            return coefs
        if self._detect_rank_loss(X, design):
            warnings.warn(
                "Some terms are collinear up to rounding error, so the fit may not be optimal. Centre the features "
                "first, as with make_pipeline(StandardScaler(), model), or use fewer or narrower terms.",
                stacklevel=3,
            )
        design = design if is_varying.all() else design[:, is_varying]
        coefs[is_varying] = penalty.solve(center_columns(design, weights), center_columns(target, weights))
        return coefs

    def _detect_rank_loss(self, X: Floats, design: Floats) -> bool:
        """Return whether rounding error lowers the rank of a design with more samples than terms."""
        is_polynomial = type(self.basis_) is PolynomialBasis
        if design.shape[1] >= len(design) or not (is_polynomial or self.penalty is None):
            return False
        singular_values, rank = compute_spectrum(design)
        if rank == len(singular_values):
            return False
        # Powers span the same space about any origin, so those of the centred features have the true rank.
        if is_polynomial and compute_spectrum(self.basis_(center_columns(X)))[1] > rank:
            return True
        return self.penalty is None and bool(
            singular_values[rank - 1] < _MIN_SPECTRAL_GAP * singular_values[rank]
        )

    def _create_gaussians(self, means: Floats) -> GaussianMixture1D:
        ones = np.ones((len(means), 1))
        return GaussianMixture1D(ones, means[:, None], ones / np.sqrt(self.noise_precision_))

    def _build_design(self, X: FeatureMatrix) -> StoredMatrix:
        if type(self.basis_) is IdentityBasis:
            return materialize(X)
        name = type(self.basis_).__name__
        with np.errstate(all="ignore"):
            design = np.asarray(self.basis_(to_dense(X, _DENSE_SIZE_REMEDY)))
        if design.ndim != 2 or len(design) != X.shape[0]:
            raise InputError(f"{name} must return shape ({X.shape[0]}, terms), not {design.shape}.")
        try:
            return to_dense(check_matrix(design))
        except InputError as error:
            raise InputError(
                f"{name} returned terms that are NaN or too large. Rescale X to its domain."
            ) from error

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

"""Regularisation paths under the elastic-net penalty."""

import attrs
import numpy as np

from probfs.data.outcome import check_quantity, parse_classes
from probfs.data.sample_values import check_per_sample, check_sample_count
from probfs.matrix.blocks import BLOCK_SIZE
from probfs.matrix.moments import Moments
from probfs.matrix.validation import check_matrix
from probfs.matrix.view import count_stored_values, is_sparse
from probfs.runtime.errors import InputError
from probfs.runtime.threads import limit_blas_threads
from probfs.runtime.types import Array, ArrayLike, Floats
from probfs.runtime.validation import check_count, check_instance, check_number
from probfs.solvers.elastic_net.design import TermWeights
from probfs.solvers.elastic_net.screening import DEFAULT_MAX_ITER, DEFAULT_TOL, PathSolver
from probfs.solvers.gram import MAX_GRAM_ORDER, compress_samples
from probfs.solvers.losses.base import Loss
from probfs.solvers.losses.factory import create_log_loss
from probfs.solvers.losses.squared import SquaredLoss
from probfs.solvers.validation import check_non_negative, check_sample_weight

# Ridge coefficients never reach zero, so that path starts where this l1_ratio's would, as in glmnet.
_MIN_L1_RATIO = 1e-3


@attrs.frozen(eq=False)
class RegularizationPath:
    """The solutions of a linear model over a range of penalty strengths.

    Parameters
    ----------
    alphas : ndarray of shape (n_alphas,)
        The penalty strengths, in the given order or else descending.
    coefs : ndarray of shape (n_alphas, n_features) or (n_alphas, n_classes, n_features)
        The coefficients. There is a class axis for more than two classes.
    intercepts : ndarray of shape (n_alphas,) or (n_alphas, n_classes)
        The intercepts.
    n_iter : ndarray of shape (n_alphas,)
        The number of Newton iterations at each alpha.
    classes : ndarray or None
        The sorted labels. With two, the model gives the log odds of the second.
    """

    alphas: Floats
    coefs: Floats
    intercepts: Floats
    n_iter: Array
    classes: Array | None


def lasso_path(
    X: ArrayLike,
    y: ArrayLike,
    alphas: ArrayLike = 100,
    *,
    eps: float = 0.01,
    l1_ratio: float = 1.0,
    sample_weight: ArrayLike = None,
    penalty_factors: ArrayLike = None,
    tol: float = DEFAULT_TOL,
    max_iter: int = DEFAULT_MAX_ITER,
) -> RegularizationPath:
    """Minimise ``½ mean (y - Xβ - b)² + alpha Σ f (l1_ratio |β| + (1 - l1_ratio) β² / 2)`` at each alpha.

    This is scikit-learn's scale. The intercept b is unpenalised, and features are not standardised. A constant
    feature gets zero. Under the pure lasso, the first of several identical features takes the whole weight.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The samples.
    y : array-like of shape (n_samples,)
        The continuous outcome.
    alphas : int or sequence of float
        The penalty strengths, or how many to space geometrically from the smallest that selects no feature.
    eps : float
        The ratio of the last alpha to the first, if ``alphas`` is a count.
    l1_ratio : float
        1 is the lasso, 0 is ridge, and values between them give the elastic net.
    sample_weight : array-like of shape (n_samples,), optional
        Non-negative weights of the mean. An integer weight is equivalent to repeating the sample.
    penalty_factors : array-like of shape (n_features,), optional
        The factors f, which are not rescaled. 0 leaves a covariate, such as age, unpenalised; inf excludes it.
    tol : float
        The allowed violation of an optimality condition, relative to the feature's standard deviation times
        the mean absolute residual.
    max_iter : int
        The maximum number of Newton iterations at one alpha.

    Returns
    -------
    RegularizationPath

    Examples
    --------
    >>> lasso_path([[-1.0], [1.0]], [-2.0, 2.0], alphas=[3.0, 0.5]).coefs.round(3)
    array([[0. ],
           [1.5]])

    References
    ----------
    Tibshirani (1996), for the lasso; Zou and Hastie (2005), for the elastic net.
    """
    matrix = check_matrix(X)
    target = check_quantity(check_per_sample("y", y, X))
    weights = check_sample_weight(sample_weight, X, np.zeros(len(target), np.intp))
    options = {"eps": eps, "l1_ratio": l1_ratio, "penalty_factors": penalty_factors, "tol": tol}
    mean = target[0] + np.average(target - target[0], weights=weights)
    is_tall = matrix.shape[1] <= min(len(target) / 8, MAX_GRAM_ORDER / 2) and not is_sparse(matrix)
    # A tall problem has the same path as a small one with its Gram matrix.
    if sample_weight is None and is_tall and count_stored_values(matrix) > BLOCK_SIZE:
        moments = Moments.from_matrix(matrix)
        compressed = compress_samples(matrix, moments, target - mean)
        if compressed is not None:
            design, target = compressed
            loss = SquaredLoss(target, np.full(len(target), 1 / len(target)))
            path = fit_path(design, loss, alphas, max_iter=max_iter, **options)
            return attrs.evolve(path, intercepts=mean - path.coefs @ moments.mean)
    loss = SquaredLoss(target - mean, weights / weights.sum())
    path = fit_path(matrix, loss, alphas, max_iter=max_iter, **options)
    return attrs.evolve(path, intercepts=path.intercepts + mean)


def logistic_path(
    X: ArrayLike,
    y: ArrayLike,
    alphas: ArrayLike = 100,
    *,
    eps: float = 0.01,
    l1_ratio: float = 1.0,
    sample_weight: ArrayLike = None,
    penalty_factors: ArrayLike = None,
    tol: float = DEFAULT_TOL,
    max_iter: int = DEFAULT_MAX_ITER,
) -> RegularizationPath:
    """Minimise ``mean log loss + alpha Σ f (l1_ratio |β| + (1 - l1_ratio) β² / 2)`` at each alpha.

    ``alpha`` is scikit-learn's ``1 / (C × n_samples)``. More than two classes are multinomial, with a row of
    coefficients for each. If unpenalised features separate the classes no optimum exists, and the result is a
    finite fit with residuals near zero.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The samples.
    y : array-like of shape (n_samples,)
        The class labels.
    alphas : int or sequence of float
        The penalty strengths, or how many to space geometrically from the smallest that selects no feature.
    eps : float
        The ratio of the last alpha to the first, if ``alphas`` is a count.
    l1_ratio : float
        1 is the lasso, 0 is ridge, and values between them give the elastic net.
    sample_weight : array-like of shape (n_samples,), optional
        Non-negative weights of the mean. An integer weight is equivalent to repeating the sample.
    penalty_factors : array-like of shape (n_features,), optional
        The factors f, which are not rescaled. 0 leaves a covariate, such as age, unpenalised; inf excludes it.
    tol : float
        The allowed violation of an optimality condition, relative to the feature's standard deviation times
        the mean absolute residual.
    max_iter : int
        The maximum number of Newton iterations at one alpha.

    Returns
    -------
    RegularizationPath

    Examples
    --------
    >>> logistic_path([[-1.0], [1.0]], ["a", "b"], alphas=[0.6, 0.1]).coefs.round(3)
    array([[0.   ],
           [2.197]])

    References
    ----------
    Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear models via coordinate
    descent.
    """
    matrix = check_matrix(X)
    outcome = parse_classes(check_per_sample("y", y, X), X, "logistic_path")
    weights = check_sample_weight(sample_weight, X, outcome.strata)
    loss = create_log_loss(outcome.values, weights / weights.sum())
    options = {"eps": eps, "l1_ratio": l1_ratio, "penalty_factors": penalty_factors, "tol": tol}
    path = fit_path(matrix, loss, alphas, max_iter=max_iter, **options)
    return attrs.evolve(path, classes=outcome.classes)


def fit_path(
    X: ArrayLike,
    loss: Loss,
    alphas: ArrayLike = 100,
    *,
    eps: float = 0.01,
    l1_ratio: float = 1.0,
    penalty_factors: ArrayLike = None,
    tol: float = DEFAULT_TOL,
    max_iter: int = DEFAULT_MAX_ITER,
) -> RegularizationPath:
    """Minimise ``loss + alpha Σ f (l1_ratio |β| + (1 - l1_ratio) β² / 2)`` at each alpha, for any `Loss`.

    The loss is a sum over the samples. Sample weights of ``1 / n_samples`` give the scale of `lasso_path`.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The samples.
    loss : Loss
        The loss, which holds the outcome of these samples.
    alphas : int or sequence of float
        The penalty strengths, or how many to space geometrically from the smallest that selects no feature.
    eps : float
        The ratio of the last alpha to the first, if ``alphas`` is a count.
    l1_ratio : float
        1 is the lasso, 0 is ridge, and values between them give the elastic net.
    penalty_factors : array-like of shape (n_features,), optional
        The factors f, which are not rescaled. 0 leaves a covariate, such as age, unpenalised; inf excludes it.
    tol : float
        The allowed violation of an optimality condition, relative to the feature's standard deviation times
        the mean absolute residual.
    max_iter : int
        The maximum number of Newton iterations at one alpha.

    Returns
    -------
    RegularizationPath

    Examples
    --------
    >>> fit_path([[-1.0], [1.0]], SquaredLoss([-2.0, 2.0]), alphas=[1.0]).coefs.round(3)
    array([[1.5]])

    References
    ----------
    Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear models via coordinate
    descent.
    """
    X = check_matrix(X)
    check_instance("loss", loss, Loss)
    check_sample_count("loss.y", len(loss.y), X)
    check_sample_weight(loss.sample_weight, X, np.zeros(len(loss.y), np.intp))
    l1_ratio = check_number("l1_ratio", l1_ratio, 0, 1)
    tol = check_number("tol", tol, exclude_low=True)
    max_iter = check_count("max_iter", max_iter)
    factors = _check_penalty_factors(penalty_factors, X.shape[1])
    included = np.flatnonzero(np.isfinite(factors))
    design = X if len(included) == len(factors) else X[:, included]
    with limit_blas_threads(count_stored_values(design)):
        moments = Moments.from_matrix(design)
        scales = np.sqrt(moments.total / len(loss.y))
        weights = TermWeights(l1_ratio * factors[included], (1 - l1_ratio) * factors[included], scales)
        solver = PathSolver(design, moments.mean, loss, weights, tol, max_iter)
        if isinstance(alphas, int | np.integer):
            ratios = np.geomspace(
                1, check_number("eps", eps, 0, 1, exclude_low=True), check_count("alphas", alphas)
            )
            alphas = ratios * (
                solver.compute_max_alpha(max(l1_ratio, _MIN_L1_RATIO) * factors[included]) or 1
            )
        alphas = check_non_negative("alphas", np.atleast_1d(alphas))
        coefs = np.zeros((len(alphas), loss.n_outputs, len(factors)))
        intercepts = np.empty(coefs.shape[:2])
        n_iter = np.empty(len(alphas), np.intp)
        order = np.argsort(-alphas)
        for index, solution in zip(order, solver.solve(alphas[order]), strict=True):
            coefs[index][:, included[solution.features]] = solution.coefs[:, 1:]
            intercepts[index] = solution.intercepts
            n_iter[index] = solution.n_iter
    if loss.n_outputs == 1:
        return RegularizationPath(alphas, coefs[:, 0], intercepts[:, 0], n_iter, None)
    # The loss ignores a shift of all class scores, so unpenalised terms are made to sum to zero.
    coefs[..., factors == 0] -= coefs[..., factors == 0].mean(axis=1, keepdims=True)
    intercepts -= intercepts.mean(axis=1, keepdims=True)
    return RegularizationPath(alphas, coefs, intercepts, n_iter, None)


def _check_penalty_factors(penalty_factors: ArrayLike, feature_count: int) -> Floats:
    if penalty_factors is None:
        return np.ones(feature_count)
    factors = check_non_negative("penalty_factors", penalty_factors, allows_infinity=True)
    if len(factors) != feature_count:
        raise InputError(f"penalty_factors has {len(factors)} values, but X has {feature_count} features.")
    if np.isinf(factors).all():
        raise InputError("penalty_factors excludes every feature. Give at least one a finite factor.")
    return factors

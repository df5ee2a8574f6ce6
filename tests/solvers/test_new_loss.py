"""A user-defined Loss works in the existing solvers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse

import probfs
from probfs import InputError
from probfs.solvers.losses.base import Loss, LossEvaluation
from probfs.solvers.losses.squared import SquaredLoss
from probfs.solvers.paths import fit_path
from probfs.solvers.ridge.newton import fit_ridge

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


class PoissonLoss(Loss):
    def evaluate(self, linear_predictor):
        mean = np.exp(linear_predictor)
        return LossEvaluation(np.sum(mean - self.y * linear_predictor), mean - self.y, mean)


class RankingLoss(Loss):
    """The Plackett-Luce loss. It couples the samples and ignores the intercept, and its curvature is a bound."""

    def evaluate(self, linear_predictor):
        odds = np.exp(linear_predictor)
        is_candidate = self.y >= self.y[:, None]
        totals = is_candidate @ odds[0]
        expected_counts = odds * (1 / totals @ is_candidate)
        return LossEvaluation(np.sum(np.log(totals) - linear_predictor), expected_counts - 1, expected_counts)


def simulate_problem(loss_class, feature_count):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, feature_count))
    rates = np.exp(1 + X[:, 0] / 2 - X[:, 1] / 3)
    return X, loss_class(rng.poisson(rates) if loss_class is PoissonLoss else rng.exponential(1 / rates))


def minimize_with_scipy(X, loss, l1, l2):
    """Return the optimal coefficients, from a smooth problem in their positive and negative parts."""

    def compute_objective(parameters):
        coefs = np.subtract(*parameters[1:].reshape(2, -1))
        value, gradient, *_ = loss.evaluate((X @ coefs + parameters[0])[None])
        slopes = gradient[0] @ X + l2 * coefs
        value += l1 * parameters[1:].sum() + l2 * coefs @ coefs / 2
        return value, np.r_[gradient.sum(), l1 + slopes, l1 - slopes]

    bounds = [(None, None)] + [(0, None)] * (2 * X.shape[1])
    result = optimize.minimize(compute_objective, np.zeros(len(bounds)), jac=True, bounds=bounds, tol=1e-14)
    return np.subtract(*result.x[1:].reshape(2, -1))


@pytest.mark.parametrize("loss_class", [PoissonLoss, RankingLoss])
@pytest.mark.parametrize(
    ("feature_count", "l1_ratio", "convert"),
    [(6, 1, np.asarray), (150, 0.5, sparse.csr_array), (450, 0, np.asarray)],
)
def test_path_matches_scipy(loss_class, feature_count, l1_ratio, convert):
    X, loss = simulate_problem(loss_class, feature_count)
    alpha = 6 if l1_ratio else 100
    coefs = fit_path(convert(X), loss, [alpha], l1_ratio=l1_ratio).coefs[0]
    assert coefs.any()
    assert_allclose(coefs, minimize_with_scipy(X, loss, alpha * l1_ratio, alpha * (1 - l1_ratio)), atol=1e-4)


@pytest.mark.parametrize("loss_class", [PoissonLoss, RankingLoss])
@pytest.mark.parametrize("feature_count", [6, 350])
def test_ridge_matches_scipy(loss_class, feature_count):
    X, loss = simulate_problem(loss_class, feature_count)
    fit = fit_ridge(X, loss, 50.0, 1e-12, 500)
    assert fit.is_converged
    assert_allclose(fit.coefs[0], minimize_with_scipy(X, loss, 0, 50), atol=1e-5)


def test_subclass_of_builtin_loss_is_not_bypassed():
    class ShiftedLoss(SquaredLoss):
        def evaluate(self, linear_predictor):
            return super().evaluate(linear_predictor + 5)

    X, loss = simulate_problem(SquaredLoss, 6)
    assert_allclose(fit_path(X, ShiftedLoss(loss.y), [1]).intercepts, fit_path(X, loss, [1]).intercepts - 5)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ("squared", "loss must be"),
        (PoissonLoss([1, 2]), "loss.y has 2 values"),
        (PoissonLoss([1, 2, 3], [1, -1, 1]), "sample_weight must be"),
    ],
)
def test_invalid_loss_is_rejected(loss, message):
    with pytest.raises(InputError, match=message):
        fit_path(np.eye(3), loss)


class ConstantCurvatureLoss(probfs.Loss):
    curvature = 1

    def evaluate(self, linear_predictor):
        residuals = linear_predictor - self.y
        return probfs.LossEvaluation((residuals**2).sum() / 2, residuals, self.curvature)


def test_a_constant_curvature_is_broadcast_and_a_wrong_shape_is_rejected():
    X = np.random.default_rng(0).normal(size=(30, 5))
    loss = ConstantCurvatureLoss(X[:, 0] + X[:, 1] ** 2)
    np.testing.assert_allclose(probfs.fit_path(X, loss).coefs, probfs.lasso_path(X, loss.y).coefs, atol=1e-6)
    loss.curvature = np.ones(7)
    with pytest.raises(probfs.InputError, match=r"curvature of shape \(1, 30\)"):
        probfs.fit_path(X, loss)

from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import softmax

from probfs.solvers.losses.factory import create_log_loss
from probfs.solvers.ridge import matrix_free
from probfs.solvers.ridge.newton import fit_ridge


def spy_on_function(monkeypatch, name):
    spy = Mock(wraps=getattr(matrix_free, name))
    monkeypatch.setattr(matrix_free, name, spy)
    return spy


def assert_fit_has_zero_gradient(X, y, strength):
    fit = fit_ridge(X, create_log_loss(y, np.ones(len(y))), strength, tol=1e-12, max_iter=100)
    scores = X @ fit.coefs.T + fit.intercepts
    if len(fit.coefs) == 1:
        scores = np.column_stack([np.zeros(len(y)), scores])
    residuals = (np.eye(y.max() + 1)[y] - softmax(scores, axis=1))[:, -len(fit.coefs) :]
    assert fit.is_converged
    assert_allclose(residuals.T @ X, strength * fit.coefs, atol=1e-4)
    assert_allclose(residuals.sum(axis=0), 0, atol=1e-4)


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_truncated_hessian_reaches_the_optimum(class_count, convert, monkeypatch):
    monkeypatch.setattr("probfs.solvers.ridge.newton._MAX_DENSE_FEATURE_COUNT", 0)
    spy = spy_on_function(monkeypatch, "multiply_hessian")
    y = np.arange(1500) % class_count
    X = np.random.default_rng(0).normal(size=(1500, 20)) + 3.6 * np.eye(20)[y] + 5
    assert_fit_has_zero_gradient(convert(X), y, 1.0)
    assert min(call.args[1].shape[1] for call in spy.call_args_list) < len(y)


def test_ill_conditioned_fit_switches_to_dense_steps(monkeypatch):
    monkeypatch.setattr("probfs.solvers.ridge.newton._MAX_DENSE_FEATURE_COUNT", 0)
    spy = spy_on_function(monkeypatch, "compute_dense_step")
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(300, 60)) * np.geomspace(1e-3, 100, 60)) @ rng.normal(size=(60, 60))
    assert_fit_has_zero_gradient(X, np.arange(300) % 2, 1e-3)
    assert spy.called

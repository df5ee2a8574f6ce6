import numpy as np
from numpy.testing import assert_allclose

from probfs.solvers.svm.dual import downdate_factor, take_newton_step
from probfs.solvers.svm.one_vs_one import OneVsOneProblem


def test_cholesky_factor_is_updated_when_samples_and_features_are_removed():
    X = np.random.default_rng(0).normal(size=(30, 60))
    problem = OneVsOneProblem.from_codes(np.arange(30) % 2, np.ones(30), 1e-8, 1000)
    problem.solve(X @ X.T)
    workspace = problem.workspace
    dual = problem.get_dual(0)
    take_newton_step(X @ X.T, dual, workspace, 1e-8)
    initial_size, anchor = workspace.state

    dual.coefs[workspace.indices[[1, 5]]] = 0
    downdate_factor(workspace, X[:, 0].copy())
    take_newton_step(X[:, 1:] @ X[:, 1:].T, dual, workspace, 1e-8)

    size = initial_size - 2
    assert tuple(workspace.state) == (size, anchor)
    offsets = X[workspace.indices[:size], 1:] - X[anchor, 1:]
    factor = np.tril(workspace.factor[:size, :size])
    assert_allclose(factor @ factor.T, offsets @ offsets.T, atol=1e-9)

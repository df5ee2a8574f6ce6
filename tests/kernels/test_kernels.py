import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import linear_kernel, polynomial_kernel, rbf_kernel

from probfs import GaussianKernel, InputError, Kernel, LinearKernel, PolynomialKernel


def draw_points(feature_count):
    return arrays(float, (7, feature_count), elements=st.floats(-10, 10), fill=st.nothing())


def test_values_equal_scikit_learn():
    A, B = np.split(np.random.default_rng(0).normal(size=(9, 3)), [4])
    assert_allclose(LinearKernel()(A, B), linear_kernel(A, B))
    assert_allclose(PolynomialKernel(3, 2)(A, B), polynomial_kernel(A, B, 3, gamma=1, coef0=2))
    assert_allclose(GaussianKernel()(A, B), rbf_kernel(A, B))
    assert_allclose(GaussianKernel(2)(A + 1e8, B + 1e8), rbf_kernel(A, B, gamma=1 / 8), rtol=1e-6)


@given(draw_points(2))
def test_quadratic_kernel_equals_its_explicit_feature_map(X):
    x1, x2 = X.T
    quadratic_terms = np.c_[x1**2, x2**2, 2**0.5 * x1 * x2]
    all_terms = np.c_[quadratic_terms, 2**0.5 * X, np.ones(len(X))]
    assert_allclose(PolynomialKernel(2, 0)(X, X), quadratic_terms @ quadratic_terms.T, atol=1e-9)
    assert_allclose(PolynomialKernel(2, 1)(X, X), all_terms @ all_terms.T, atol=1e-9)


def test_invalid_parameters_and_sizes_raise():
    for call, message in [
        (lambda: GaussianKernel(0), "sigma"),
        (lambda: PolynomialKernel(1.5), "degree"),
        (lambda: PolynomialKernel(2, -1), "offset"),
        (lambda: Kernel.removal_costs(LinearKernel(), np.ones((2, 5001)), np.ones((1, 2))), "Filter the"),
    ]:
        with pytest.raises(InputError, match=message):
            call()

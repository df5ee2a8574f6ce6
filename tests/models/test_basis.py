import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from probfs import GaussianBasis, InputError, LinearBasisModel, PolynomialBasis, SigmoidBasis

X = np.random.default_rng(0).normal(size=(30, 2)) * [1, 50]
PROFILES = [
    (GaussianBasis, lambda x, center, width: stats.norm.pdf(x, center, width) / stats.norm.pdf(0, 0, width)),
    (SigmoidBasis, stats.logistic.cdf),
]


def test_polynomial_terms_are_powers_of_each_feature():
    assert_allclose(PolynomialBasis(4)(X), np.hstack([np.vander(x, 5, True)[:, 1:] for x in X.T]))


@pytest.mark.parametrize(("basis_class", "profile"), PROFILES)
def test_explicit_centers_and_width_are_not_refitted(basis_class, profile):
    expected = np.transpose([profile(x, center, 7) for x in X.T for center in (-1, 0, 4)])
    assert_allclose(basis_class([-1, 0, 4], 7)(X), expected)
    assert_allclose(basis_class([-1, 0, 4], 7).fit(X + 9)(X), expected)


@pytest.mark.parametrize(("basis_class", "profile"), PROFILES)
def test_default_centers_span_training_range(basis_class, profile):
    model = LinearBasisModel(basis=basis_class(4)).fit(X[:10], X[:10, 0])
    expected = [
        profile(x, center, np.ptp(x[:10]) / 3)
        for x in X.T
        for center in np.linspace(x[:10].min(), x[:10].max(), 4)
    ]
    assert_allclose(model.basis_(X), np.transpose(expected))
    assert model.basis.centers == 4
    assert model.set_params(basis__centers=6).fit(X, X[:, 0]).coef_.shape == (12,)


def test_zero_center_spacing_uses_standard_deviation_as_width():
    assert_allclose(GaussianBasis([0]).fit(X).width, X.std(axis=0))
    assert_allclose(GaussianBasis().fit(np.full((3, 1), 0.1))([[0.1]]), 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PolynomialBasis(0), "degree must be"),
        (lambda: PolynomialBasis(10**8)(X), "Select features first"),
        (lambda: PolynomialBasis()(X[0]), r"x\[:, None\]"),
        (lambda: GaussianBasis(10**8).fit(X), "Select features first"),
        (lambda: GaussianBasis(0.5), "centers, unless a list"),
        (lambda: GaussianBasis([0, np.nan]), "finite numbers"),
        (lambda: GaussianBasis(width=[1, 0]), "width must be a number above 0"),
        (lambda: GaussianBasis()(X), r"basis\.fit"),
        (lambda: SigmoidBasis(np.eye(3)).fit(X)(X), "X has 2 features"),
    ],
)
def test_invalid_parameter_is_rejected(call, message):
    with pytest.raises(InputError, match=message):
        call()

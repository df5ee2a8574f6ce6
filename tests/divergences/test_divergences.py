import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial import distance

from probfs import (
    Categorical,
    HellingerDivergence,
    InputError,
    JensenShannonDivergence,
    KLDivergence,
    RenyiDivergence,
    TotalVariation,
)
from probfs.testing.strategies import probability_pairs


def create_renyi_oracle(alpha):
    def compute_renyi(p, q):
        with np.errstate(divide="ignore"):
            return np.log2(np.sum(p[p > 0] ** alpha * q[p > 0] ** (1 - alpha))) / (alpha - 1)

    return compute_renyi


ORACLES = {
    KLDivergence(): lambda p, q: stats.entropy(p, q, base=2),
    JensenShannonDivergence(): lambda p, q: (
        stats.entropy(p + q, base=2) - (stats.entropy(p, base=2) + stats.entropy(q, base=2)) / 2
    ),
    HellingerDivergence(): lambda p, q: 1 - np.sqrt(p * q).sum(),
    TotalVariation(): lambda p, q: distance.cityblock(p, q) / 2,
    RenyiDivergence(0.3): create_renyi_oracle(0.3),
    RenyiDivergence(1): lambda p, q: stats.entropy(p, q, base=2),
    RenyiDivergence(3): create_renyi_oracle(3),
}


@given(probability_pairs())
def test_divergence_equals_its_reference_formula(pair):
    for divergence, oracle in ORACLES.items():
        assert divergence(*pair) == pytest.approx(oracle(*pair), rel=1e-9, abs=1e-12), divergence


@given(probability_pairs())
def test_result_is_non_negative_and_exactly_zero_at_equality(pair):
    p, q = pair
    for divergence in ORACLES:
        assert divergence(p, q) >= 0, divergence
        assert divergence(p, p + 1e-15 * (q - p)) >= 0, divergence
        assert divergence(p, p) == 0, divergence


@given(probability_pairs())
def test_pinsker_inequality_holds(pair):
    assert KLDivergence()(*pair) * np.log(2) >= 2 * TotalVariation()(*pair) ** 2 - 1e-15


def test_kl_has_no_cancellation_error_near_equality():
    step = 2.0**-20
    expected = 2 * step**2 / np.log(2)
    assert KLDivergence()([0.5 + step, 0.5 - step], [0.5, 0.5]) == pytest.approx(expected, rel=1e-3, abs=0)


@pytest.mark.parametrize("divergence", ORACLES, ids=repr)
def test_batch_of_categoricals_equals_individual_results(divergence):
    p, q = np.random.default_rng(0).dirichlet(np.ones(4), (2, 2, 3))
    expected = [[divergence(p[i, j], q[i, j]) for j in range(3)] for i in range(2)]
    assert_allclose(divergence(Categorical(p), Categorical(q)), expected)


@pytest.mark.parametrize("alpha", [0, -1, np.nan, np.inf, "2"])
def test_renyi_alpha_must_be_a_positive_number(alpha):
    with pytest.raises(InputError, match="alpha"):
        RenyiDivergence(alpha)

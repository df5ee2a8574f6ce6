"""Tests shared by the filters that measure quantized features."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import mutual_info_score

import probfs
from tests.filters.helpers import SEEDS, assert_greedy_order, measure_peak_bytes, simulate_study

FILTERS = [probfs.InformationGainFilter, probfs.JMIFilter, probfs.CMIMFilter, probfs.MRMRFilter]
QUANTIZERS = [probfs.MixtureQuantizer(), probfs.QuantileQuantizer(), probfs.LevelQuantizer()]


def compute_information(a, b):
    return mutual_info_score(a, b) / np.log(2)


# The codes have three levels, so 3 * x + z is the joint code of x and z.
def compute_mrmr(x, chosen, y):
    return compute_information(x, y) - np.mean([compute_information(x, z) for z in chosen])


def compute_jmi(x, chosen, y):
    return sum(compute_information(3 * x + z, y) for z in chosen)


def compute_cmim(x, chosen, y):
    return min(compute_information(3 * x + z, y) - compute_information(z, y) for z in chosen)


@pytest.mark.parametrize(
    ("cls", "compute_criterion"),
    [(probfs.MRMRFilter, compute_mrmr), (probfs.JMIFilter, compute_jmi), (probfs.CMIMFilter, compute_cmim)],
)
@given(seed=SEEDS, class_count=st.integers(2, 3))
def test_greedy_criterion_equals_its_definition(cls, compute_criterion, seed, class_count):
    X, y = simulate_study(seed, class_count, feature_count=6)
    codes = probfs.QuantileQuantizer()(X).codes.T

    def compute_score(feature, chosen):
        if not chosen:
            return compute_information(codes[feature], y)
        return compute_criterion(codes[feature], codes[chosen], y)

    assert_greedy_order(cls(n_features=3, quantizer=probfs.QuantileQuantizer()).fit(X, y), compute_score)


@pytest.mark.parametrize("quantizer", QUANTIZERS, ids=lambda quantizer: type(quantizer).__name__)
@pytest.mark.parametrize("cls", FILTERS)
def test_result_is_independent_of_block_size_and_storage(cls, quantizer, monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = rng.poisson(rng.lognormal(-1, 1, (3, 400))[y]).astype(np.float32)
    monkeypatch.setattr("probfs.partitions.feature.BLOCK_SIZE", 10**9)
    expected = cls(n_features=5, quantizer=quantizer).fit(X, y)
    monkeypatch.setattr("probfs.partitions.feature.BLOCK_SIZE", 1000)
    for convert in np.asfortranarray, sparse.csr_array:
        actual = cls(n_features=5, quantizer=quantizer).fit(convert(X), y)
        assert_array_equal(actual.order_[:5], expected.order_[:5])
        assert_allclose(actual.scores_, expected.scores_, atol=1e-12)


@pytest.mark.parametrize("cls", FILTERS)
def test_peak_memory_on_wide_input_is_below_one_byte_per_value(cls):
    X = np.random.default_rng(0).random((500, 40_000), np.float32)
    selector = cls(n_features=3, quantizer=probfs.QuantileQuantizer(), n_jobs=1)
    assert measure_peak_bytes(selector, X, np.arange(500) % 2, warmup_feature_count=100) < X.size


@pytest.mark.parametrize(
    "cls", [probfs.InformationGainFilter, probfs.MarkovBlanketFilter, probfs.ThreeStageFilter]
)
@pytest.mark.parametrize(("name", "value"), [("divergence", "kl"), ("quantizer", 2), ("smoothing", -1)])
def test_invalid_parameter_is_named_in_the_error(cls, name, value):
    with pytest.raises(probfs.InputError, match=f"{name} must be"):
        cls(**{name: value}).fit(np.eye(4), [0, 0, 1, 1])

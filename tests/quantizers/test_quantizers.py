import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse, stats

from probfs import (
    GaussianMixture1D,
    InputError,
    LevelQuantizer,
    MixtureQuantizer,
    QuantileQuantizer,
    Quantizer,
)
from probfs.runtime.threads import limit_threads
from probfs.testing.strategies import generate_integer_matrices, measurements
from probfs.testing.variants import compute_comembership


class AboveMean(Quantizer):
    def levels(self, X):
        X -= X.mean(axis=0)
        return X > 0


QUANTIZERS = [MixtureQuantizer(), MixtureQuantizer(3), QuantileQuantizer(), LevelQuantizer(), AboveMean()]


@given(measurements() | generate_integer_matrices(), st.integers(1, 5), st.sampled_from([1e-3, 0.05]))
def test_mixture_level_is_the_most_probable_component(X, n_components, variance_floor):
    posterior = GaussianMixture1D.fit(X, n_components, variance_floor=variance_floor).posterior(X)
    levels = MixtureQuantizer(n_components, variance_floor).levels(X)
    level_posterior = np.take_along_axis(posterior, levels[..., None], axis=-1)
    assert (level_posterior >= posterior - 1e-9).all()


@given(measurements() | generate_integer_matrices(), st.integers(1, 6))
def test_quantile_level_is_the_bin_of_the_mean_rank(X, n_bins):
    position = (stats.rankdata(X, axis=0) - 0.5) * n_bins / len(X)
    tie_offset = np.where(position > n_bins / 2, 1e-9, -1e-9)
    assert_array_equal(QuantileQuantizer(n_bins)(X).codes, np.floor(position + tie_offset))


@given(generate_integer_matrices())
def test_discrete_levels_are_the_dense_ranks(X):
    assert_array_equal(LevelQuantizer()(X).codes, stats.rankdata(X, "dense", axis=0) - 1)


def test_level_count_is_limited_to_256():
    X = np.arange(257)[:, None]
    partition = LevelQuantizer()(X[:-1])
    assert_array_equal(partition.codes, X[:-1])
    assert partition.n_cells == 256
    with pytest.raises(InputError, match="257 distinct values"):
        LevelQuantizer()(X)


@pytest.mark.parametrize("quantizer", QUANTIZERS, ids=lambda quantizer: type(quantizer).__name__)
class TestEveryQuantizer:
    def test_constant_feature_has_one_cell_and_binary_feature_has_two(self, quantizer):
        X = np.array([[0, 7, 0, -3]] * 5 + [[0, 7, 1, -9]], float)
        assert_array_equal(compute_comembership(quantizer(X).codes), compute_comembership(X))

    def test_blocks_and_threads_do_not_change_the_partition(self, quantizer):
        X = np.random.default_rng(0).poisson(2, (12, 100)).astype(float)
        for convert in (np.asarray, sparse.csr_array):
            expected = np.tile(quantizer(convert(X)).codes, 70)
            for n_jobs in (1, 2):
                with limit_threads(n_jobs):
                    assert_array_equal(quantizer(convert(np.tile(X, 70))).codes, expected)

    def test_nan_is_rejected(self, quantizer):
        with pytest.raises(InputError, match="NaN at sample 1, feature 0"):
            quantizer([[0.0], [np.nan]])


def test_sparse_values_give_sparse_codes():
    X = sparse.csr_array([[-2.0], [0], [0], [0], [5]])
    assert LevelQuantizer()(X).stored_codes.nnz == 2


def test_custom_quantizer_cannot_modify_the_input():
    X = np.array([[1.0, 9], [2, 0], [6, 0]])
    assert AboveMean()(X).codes.tolist() == [[0, 1], [0, 0], [1, 0]]
    assert X.tolist() == [[1, 9], [2, 0], [6, 0]]


@pytest.mark.parametrize(
    "compute_levels", [lambda X: X / 2, lambda X: -X, lambda X: 256 * X, lambda X: X * np.nan, lambda X: X[0]]
)
def test_error_names_the_invalid_quantizer(compute_levels):
    class InvalidQuantizer(Quantizer):
        levels = staticmethod(compute_levels)

    with pytest.raises(InputError, match=r"InvalidQuantizer\.levels must return integers"):
        InvalidQuantizer()(np.eye(3))


@pytest.mark.parametrize(
    ("quantizer_class", "name", "value"),
    [
        (MixtureQuantizer, "n_components", 0),
        (MixtureQuantizer, "variance_floor", 0),
        (QuantileQuantizer, "n_bins", 2.5),
        (QuantileQuantizer, "n_bins", 257),
    ],
)
def test_error_names_the_invalid_parameter(quantizer_class, name, value):
    with pytest.raises(InputError, match=name):
        quantizer_class(**{name: value})

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import nnls
from scipy.stats import zscore

from probfs import HSICLasso, InputError
from probfs.embedded.hsic_kernel import HSICKernel
from tests.embedded.kernel_helpers import create_training_set, simulate_study
from tests.filters.helpers import measure_peak_bytes


def create_gaussian_gram(z):
    return np.exp(-((z[:, None] - z) ** 2) / 2)


def normalize_gram(gram, is_unbiased=False):
    """Return the least-squares residuals of the entries on row and column effects, scaled to unit norm."""
    identity = np.eye(len(gram))
    rows, columns = np.nonzero(1 - is_unbiased * identity)
    design = identity[rows] + identity[columns]
    residuals = gram[rows, columns] - design @ np.linalg.lstsq(design, gram[rows, columns])[0]
    return residuals / np.linalg.norm(residuals)


@pytest.mark.parametrize("block_count", [1, 2])
@pytest.mark.parametrize("is_continuous", [False, True])
def test_kernel_is_the_inner_product_of_normalized_gram_matrices(block_count, is_continuous):
    X, labels, response = simulate_study(29, 5)
    blocks = np.array_split(np.arange(29), block_count)
    expected = 0
    for block in blocks:
        y = labels[block]
        class_gram = (y[:, None] == y) / np.bincount(y)[y]
        grams = [create_gaussian_gram(zscore(response)[block]) if is_continuous else class_gram]
        grams += [create_gaussian_gram(z) for z in zscore(X)[block].T / 0.7]
        vectors = np.array([normalize_gram(gram, block_count > 1) for gram in grams])
        expected += vectors @ vectors[1:].T / block_count
    kernel = HSICKernel(create_training_set(X, response if is_continuous else labels), blocks, 0.7)
    assert_allclose(kernel.compute_relevance(), expected[0], atol=1e-5)
    assert_allclose(kernel.compute_rows(np.arange(5)), expected[1:], atol=1e-5)
    assert_allclose(kernel.compute_rows(np.array([3]), np.array([4, 0])), expected[[[4]], [4, 0]], atol=1e-5)


@pytest.mark.parametrize("block_count", [1, 7])
@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.csc_array])
def test_sparse_kernel_equals_the_dense_kernel(block_count, convert):
    rng = np.random.default_rng(0)
    y = np.arange(150) % 3
    X = rng.poisson(np.geomspace(0.002, 2, 40), (150, 40)) * rng.choice([-1, 0.7, 1], (150, 40))
    X[:, 0] = 3
    X[:, 1] = rng.normal(5, 1, 150)
    assert np.mean(X != 0) < 0.25  # A denser matrix would take the dense code path.
    blocks = np.array_split(rng.permutation(150), block_count)
    expected = HSICKernel(create_training_set(X, y), blocks, 0.7)
    actual = HSICKernel(create_training_set(convert(X), y), blocks, 0.7)
    assert_allclose(actual.compute_relevance(), expected.compute_relevance(), atol=1e-5)
    assert_allclose(actual.compute_rows(np.arange(40)), expected.compute_rows(np.arange(40)), atol=3e-5)


@pytest.mark.parametrize("seed", range(4))
def test_selection_equals_the_features_that_enter_the_exact_path(seed):
    y = np.arange(20) % 2
    X = np.random.default_rng(seed).normal(size=(20, 80))
    X[:, :2] += 3 * y[:, None]
    design = np.array([normalize_gram(create_gaussian_gram(z)) for z in zscore(X).T])
    relevance = design @ normalize_gram(1.0 * (y[:, None] == y))
    factor = np.linalg.cholesky(design @ design.T + 1e-10 * np.eye(80))
    expected = set()
    for alpha in np.geomspace(relevance.max(), 1e-7, 300):
        expected.update(np.flatnonzero(nnls(factor.T, np.linalg.solve(factor, relevance - alpha))[0]))
    selector = HSICLasso(n_features=40).fit(X, y)
    assert len(expected) < 40
    assert set(selector.selected_) == set(np.flatnonzero(selector.scores_)) == expected


def test_block_form_finds_rare_markers_among_many_samples():
    rng = np.random.default_rng(0)
    y = rng.integers(8, size=12_000)
    rates = np.tile(np.geomspace(0.02, 3, 40), (8, 1))
    rates[range(8), range(8)] = 0.4
    selector = HSICLasso(n_features=8).fit(sparse.csr_array(rng.poisson(rates[y])), y)
    assert set(selector.order_[:8]) == set(range(8))


def test_peak_memory_is_below_a_quarter_of_all_gram_matrices():
    X, y, _ = simulate_study(100, 4000)
    gram_bytes = 4 * 5050 * 4000  # float32 lower triangles of 100 x 100 matrices.
    assert measure_peak_bytes(HSICLasso(n_jobs=1), X, y, warmup_feature_count=50) < gram_bytes / 4


@pytest.mark.parametrize(("sample_count", "width"), [(30, 1), (100, 1), (200, 0.5 ** (1 / 3)), (1000, 0.5)])
def test_default_width_decreases_with_the_sample_count(sample_count, width):
    X, y, _ = simulate_study(sample_count, 8)
    expected = HSICLasso(n_features=3, width=width).fit(X, y).scores_
    assert_allclose(HSICLasso(n_features=3).fit(X, y).scores_, expected)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"width": 0}, "width must be"),
        ({"width": "narrow"}, "width must be"),
        ({"block_size": 2}, "block_size must be"),
        ({"block_size": 5000}, "block_size to at most 1,000"),
    ],
)
def test_invalid_parameter_is_named_in_the_error(params, message):
    X, y, _ = simulate_study(1200, 12)
    with pytest.raises(InputError, match=message):
        HSICLasso(**params).fit(X, y)

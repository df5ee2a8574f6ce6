import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.mixture import GaussianMixture

from probfs import GaussianMixture1D, InputError
from probfs.distributions.em import _run_e_step, _run_two_component_e_step
from probfs.testing.strategies import generate_integer_matrices, measurements, mixtures
from probfs.testing.variants import STORAGE_CONVERTERS
from tests.strategies import rngs

GRID, GRID_STEP = np.linspace(-30, 30, 30_000, retstep=True)
COMPONENT_COUNTS = st.integers(1, 5)


def compute_joint_density(mixture, x):
    return mixture.weights * stats.norm.pdf(x[..., None], mixture.means, mixture.stds)


def stack_parameters(mixture):
    return np.array([mixture.weights, mixture.means, mixture.stds])


@given(mixtures())
def test_density_and_posterior_equal_scipy(mixture):
    x = np.linspace(-3, 3, 7)
    joint = compute_joint_density(mixture, x)
    assert_allclose(mixture.logpdf(x), np.log(joint.sum(axis=1)), atol=1e-12)
    assert_allclose(mixture.posterior(x), joint / joint.sum(axis=1, keepdims=True), atol=1e-12)


@given(mixtures())
def test_overlap_equals_numerical_integration(mixture):
    overlap = mixture.overlap()
    expected = 1 - np.trapezoid(compute_joint_density(mixture, GRID).max(axis=1), GRID)
    assert overlap == pytest.approx(expected, abs=1e-5)
    assert 0 <= overlap <= 1 - mixture.weights.max() + 1e-12


@pytest.mark.parametrize("distance", [0.1, 2, 60])
@pytest.mark.parametrize("std", [2, 2 + 1e-14])
def test_components_of_equal_weight_and_variance_cross_at_the_midpoint(distance, std):
    mixture = GaussianMixture1D([0.5, 0.5], [1, 1 + distance], [2, std])
    assert_allclose(mixture.overlap(), stats.norm.cdf(-distance / 4), rtol=1e-9)
    assert_allclose(mixture.cut_points(), [1 + distance / 2, np.nan])


@given(mixtures())
@example(GaussianMixture1D([0.9, 0.1], [0, 0], [2, 1]))
@example(GaussianMixture1D([0.5, 0.5], [0, 5], [1, 1.0045]))  # One crossing is just beyond _MAX_Z_SCORE.
@example(GaussianMixture1D([0.5, 0.5, 0], [0, 0, 1], [2, 1, 1]))
@example(GaussianMixture1D(np.array([1, 2, 2, 13]) / 18, [0, 0, 0, 0], [0.2, 0.2, 0.3, 1.3]))
def test_cut_points_equal_the_changes_of_the_most_probable_component_on_a_grid(mixture):
    with np.errstate(divide="ignore"):
        log_joint = np.log(mixture.weights) + stats.norm.logpdf(GRID[:, None], mixture.means, mixture.stds)
    change_indices = np.flatnonzero(np.diff(log_joint.argmax(axis=1)))
    cuts = mixture.cut_points()
    assume(not (abs(np.diff(cuts)) < GRID_STEP).any())  # A grid cannot resolve tangent densities.
    assert cuts.shape == (2 * len(mixture.means) - 2,)
    assert_allclose(cuts[abs(cuts) < GRID[-1]], GRID[change_indices], atol=GRID_STEP)


def test_samples_follow_the_mixture_of_each_feature():
    mixture = GaussianMixture1D([[0.2, 0.8], [0.6, 0.4]], [[-3, 1], [0, 9]], [[0.5, 2], [3, 1]])
    x = mixture.sample(4000, 0)
    cdf = (mixture.weights * stats.norm.cdf(x[..., None], mixture.means, mixture.stds)).sum(axis=-1)
    assert stats.kstest(cdf, "uniform").pvalue.min() > 0.01
    assert_array_equal(x, mixture.sample(4000, 0))


@given(measurements() | generate_integer_matrices(), COMPONENT_COUNTS)
def test_em_never_decreases_the_likelihood(X, n_components):
    fits = [GaussianMixture1D.fit(X, n_components, tol=0, max_iter=count) for count in (0, 1, 2, 3, 10, 50)]
    assert np.diff([fit.logpdf(X).mean(axis=0) for fit in fits], axis=0).min() > -1e-10


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_components", [1, 2, 3, 4])
def test_em_iterations_equal_scikit_learn(n_components):
    X = np.random.default_rng(n_components).gamma(4, size=(300, 1)).round(1)
    weights, means, stds = stack_parameters(GaussianMixture1D.fit(X, n_components, max_iter=0))[:, 0]
    reference = GaussianMixture(n_components, covariance_type="spherical", tol=0, reg_covar=0, max_iter=5)
    reference.set_params(weights_init=weights, means_init=means[:, None], precisions_init=stds**-2).fit(X)
    expected = [reference.weights_, reference.means_[:, 0], reference.covariances_**0.5]
    mixture = GaussianMixture1D.fit(X, n_components, tol=0, max_iter=5)
    assert_allclose(stack_parameters(mixture)[:, 0], expected, rtol=1e-9)


@given(measurements(), st.integers(2, 4))
@example(np.array([[0.0, 1, 2, 8, 9, 1e6]]).T, 3)
def test_em_is_initialized_by_greedy_minimization_of_the_sum_of_squares(X, n_components):
    x = np.sort(X[:, 0])

    def compute_explained_squares(cuts):
        return sum(segment.sum() ** 2 / len(segment) for segment in np.split(x, cuts))

    cuts = []
    for _ in range(n_components - 1):
        candidates = [sorted([*cuts, cut]) for cut in range(1, len(x)) if cut not in cuts]
        cuts = max(candidates, key=compute_explained_squares)
    expected = [segment.mean() for segment in np.split(x, cuts)]
    assert_allclose(GaussianMixture1D.fit(X, n_components, max_iter=0).means[0], expected)


@pytest.mark.parametrize("tol", [1e-2, 1e-3, 1e-4, 1e-5])
def test_em_stops_when_the_expected_log_likelihood_increases_by_less_than_tol(tol):
    X = np.random.default_rng(0).gamma(4, size=(100, 1))
    current = GaussianMixture1D.fit(X, max_iter=0)
    for iteration_count in range(1, 100):
        previous = current
        current = GaussianMixture1D.fit(X, tol=0, max_iter=iteration_count)
        log_ratio = np.log(compute_joint_density(current, X) / compute_joint_density(previous, X))
        if (previous.posterior(X) * log_ratio).sum() / len(X) < tol:
            break
    assert_array_equal(stack_parameters(GaussianMixture1D.fit(X, tol=tol)), stack_parameters(current))


@given(rngs)
def test_both_e_steps_compute_the_posterior_weighted_moments(rng):
    z = rng.normal(size=50)
    mass = rng.dirichlet(np.ones(50))
    weights = rng.dirichlet([1, 1])
    means = rng.normal(size=2)
    variances = 10 ** rng.uniform(-3, 0, 2)
    responsibilities = GaussianMixture1D(weights, means, np.sqrt(variances)).posterior(z) * mass[:, None]
    mixture = np.array([weights, means, variances])
    general_moments, two_component_moments = np.empty((2, 3, 2))
    _run_e_step(z, mass, 50, mixture, np.empty((4, 50)), general_moments)
    _run_two_component_e_step(z, mass, 50, mixture, two_component_moments)
    for moments in general_moments, two_component_moments:
        assert_allclose(moments, z ** np.arange(3)[:, None] @ responsibilities, atol=1e-11)


@given(
    measurements(), COMPONENT_COUNTS, st.sampled_from([1e-100, -1e-6, -1, 3, -1e100]), st.floats(-1e3, 1e3)
)
@example(np.array([[0.0, 0, 0, 0, 1]]).T, 3, -1, 0)
@example(np.array([[0.0, 1, 1, 1, 5, 5]]).T, 5, -1, 0)
def test_fit_is_equivariant_under_shifting_and_scaling(X, n_components, scale, shift):
    Z = (X + shift) * scale
    original = GaussianMixture1D.fit(X, n_components)
    transformed = GaussianMixture1D.fit(Z, n_components)
    assert_allclose(transformed.logpdf(Z) + np.log(abs(scale)), original.logpdf(X), atol=1e-6)
    assert_allclose(transformed.overlap(), original.overlap(), atol=1e-6)
    assert_allclose(np.sort(transformed.means / scale - shift), original.means, atol=1e-6)
    assert (np.diff(transformed.means) >= 0).all()


@given(generate_integer_matrices(), COMPONENT_COUNTS, rngs)
def test_fit_is_invariant_under_storage_format_and_permutation(X, n_components, rng):
    mixture = GaussianMixture1D.fit(X, n_components)
    expected = stack_parameters(mixture)
    for convert in STORAGE_CONVERTERS.values():
        assert_array_equal(stack_parameters(GaussianMixture1D.fit(convert(X), n_components)), expected)
        assert_allclose(mixture.logpdf(convert(X)), mixture.logpdf(X))
    permuted = GaussianMixture1D.fit(rng.permutation(X)[:, ::-1], n_components)
    assert_array_equal(stack_parameters(permuted)[:, ::-1], expected)


@pytest.mark.parametrize("n_components", [2, 3, 4])
def test_two_distinct_values_get_components_at_the_variance_floor(n_components):
    X = np.array([[2.0, 2, 2, 10]]).T
    mixture = GaussianMixture1D.fit(X, n_components, variance_floor=0.01)
    expected = np.array([0.75, 0.25]) * stats.norm.pdf(0, scale=X.std() / 10)
    assert_allclose(mixture.pdf([[2], [10]]).ravel(), expected)
    assert np.isfinite(mixture.cut_points()).sum() == 1


@pytest.mark.parametrize("value", [0, 0.1, -1e100])
@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_constant_feature_has_no_cut_point_and_maximum_overlap(value, n_components):
    mixture = GaussianMixture1D.fit(np.full((5, 1), value), n_components)
    assert (mixture.means == value).all()
    assert np.isnan(mixture.cut_points()).all()
    assert_allclose(mixture.overlap(), 1 - 1 / n_components)


@pytest.mark.parametrize("value", [5e-324, 1e-310, 1e-300])
def test_values_near_underflow_have_a_finite_log_density(value):
    X = np.array([[0, 0, value]]).T
    mixture = GaussianMixture1D.fit(X)
    assert np.isfinite(mixture.logpdf(X)).all()
    assert 0 <= mixture.overlap()[0] <= 0.5


@pytest.mark.parametrize(
    ("name", "value"), [("n_components", 0), ("variance_floor", 0), ("tol", -1), ("max_iter", 1.5)]
)
def test_fit_error_names_the_invalid_parameter(name, value):
    with pytest.raises(InputError, match=name):
        GaussianMixture1D.fit(np.eye(3), **{name: value})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0.5], [0], [1]), "sum to one"),
        (([1], [0, 1], [1]), "same shape"),
        (([1], [np.nan], [1]), "finite"),
        (([1], [0], [0]), "positive"),
    ],
)
def test_invalid_components_are_rejected(arguments, message):
    with pytest.raises(InputError, match=message):
        GaussianMixture1D(*arguments)

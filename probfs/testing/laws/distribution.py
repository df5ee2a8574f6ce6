"""The laws of a Distribution: `sample` and `logpdf` describe the same normalised distribution."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import stats

from probfs.distributions.distribution import Distribution
from probfs.runtime.types import Array, Floats
from probfs.testing.law import LawSet, assert_all, assert_close, assert_inputs_unchanged
from probfs.testing.strategies import seeds

LAWS = LawSet(Distribution, example_count=15)
_SMALL_SAMPLE_COUNTS = st.integers(1, 7)
_BATCH_INDICES = st.integers(0, 1000)
_SAMPLE_COUNT = 4000
# By the Dvoretzky-Kiefer-Wolfowitz inequality, an empirical CDF exceeds this error with probability below 1e-8.
_MAX_CDF_ERROR = 0.05


class Quadrature(NamedTuple):
    """Samples of one distribution in a batch, and its density as point masses, with error below ``tolerance``."""

    samples: Array
    points: Array
    masses: Floats
    tolerance: float


@LAWS.register_law(n=_SMALL_SAMPLE_COUNTS, seed=seeds)
def returns_finite_log_densities(distribution: Distribution, n: int, seed: int) -> None:
    """`sample` returns n samples along the first axis, and `logpdf` is finite for each of them."""
    x = np.asarray(distribution.sample(n, seed))
    values = np.asarray(distribution.logpdf(x))
    shapes_match = x.shape[:1] == values.shape[:1] == (n,) and values.shape == x.shape[: values.ndim]
    assert_all(shapes_match, "The samples have shape {}, and their logpdf {}.", x.shape, values.shape)
    assert_all(np.isfinite(values), "The samples {} have logpdf {}.", x, values)


@LAWS.register_law(seed=seeds)
def samples_reproducibly(distribution: Distribution, seed: int) -> None:
    """The same seed gives the same samples."""
    is_equal = distribution.sample(50, seed) == distribution.sample(50, seed)
    assert_all(is_equal, "Two calls differ. Draw from numpy.random.default_rng(random_state).")


@LAWS.register_law(n=_SMALL_SAMPLE_COUNTS, seed=seeds)
def evaluates_samples_independently(distribution: Distribution, n: int, seed: int) -> None:
    """The density of a sample does not depend on other samples, and `pdf` is the exponential of `logpdf`."""
    x = distribution.sample(n, seed)
    assert_inputs_unchanged(distribution.logpdf, x=x)
    values = distribution.logpdf(x)
    row_values = np.concatenate([distribution.logpdf(row[None]) for row in x])
    assert_close(values, row_values, "A batch has logpdf {}, but single samples have {}.")
    assert_close(distribution.pdf(x), np.exp(values), "pdf is {}, but exp(logpdf) is {}.")


@LAWS.register_law(batch_index=_BATCH_INDICES, seed=seeds)
def is_normalised(distribution: Distribution, batch_index: int, seed: int) -> None:
    """The density integrates, or the probabilities sum, to one."""
    _, _, masses, tolerance = _integrate_density(distribution, batch_index, seed)
    message = "The total probability is {:.3g}. Is a constant missing, or is the logarithm not natural?"
    assert_all(abs(masses.sum() - 1) <= tolerance, message, masses.sum())


@LAWS.register_law(batch_index=_BATCH_INDICES, seed=seeds)
def samples_follow_the_density(distribution: Distribution, batch_index: int, seed: int) -> None:
    """`sample` draws from the distribution that `logpdf` describes."""
    samples, points, masses, tolerance = _integrate_density(distribution, batch_index, seed)
    for sample_column, point_column in zip(samples.T, points.T, strict=True):
        for quantile in np.sort(sample_column)[_SAMPLE_COUNT // 20 :: _SAMPLE_COUNT // 10]:
            actual = np.mean(sample_column <= quantile)
            expected = masses[point_column <= quantile].sum() / masses.sum()
            message = f"The empirical CDF at {quantile} is {actual:.0%}; the density gives {expected:.0%}."
            assert_all(abs(actual - expected) <= _MAX_CDF_ERROR + tolerance, message)


def _integrate_density(distribution: Distribution, batch_index: int, seed: int) -> Quadrature:
    x = np.asarray(distribution.sample(_SAMPLE_COUNT, seed))
    batch_shape = np.shape(distribution.logpdf(x))[1:]
    index: Any = (slice(None), *np.unravel_index(batch_index % int(np.prod(batch_shape)), batch_shape))
    samples = x[index].reshape(_SAMPLE_COUNT, -1)

    def compute_density(points: Array) -> Floats:
        batch = np.repeat(x[:1], len(points), axis=0)
        batch[index] = points.reshape(batch[index].shape)
        return np.nan_to_num(np.exp(distribution.logpdf(batch))[index])  # NaN means outside the support.

    if samples.dtype.kind != "f" or (samples == samples.round()).all():
        points, counts = np.unique(samples, axis=0, return_counts=True)
        # The Good-Turing estimate of the mass of the unobserved outcomes.
        missing_mass = np.sum(counts == 1) / _SAMPLE_COUNT
        return Quadrature(samples, points, compute_density(points), 0.01 + 2 * missing_mass)
    if samples.shape[1] == 1:
        return _integrate_univariate(samples, compute_density)
    return _integrate_multivariate(samples, compute_density, seed)


def _integrate_univariate(samples: Floats, compute_density: Callable[[Floats], Floats]) -> Quadrature:
    """Apply the midpoint rule between adjacent samples, which adapts to any scale, tail or peak."""
    knots, counts = np.unique(samples, return_counts=True)
    atoms = knots[counts >= 5]  # Point masses, such as the zero of a zero-inflated distribution.
    points = np.r_[(knots[1:] + knots[:-1]) / 2, atoms][:, None]
    widths = np.r_[np.diff(knots), np.ones(len(atoms))]
    return Quadrature(samples, points, compute_density(points) * widths, 0.02)


def _integrate_multivariate(
    samples: Floats, compute_density: Callable[[Floats], Floats], seed: int
) -> Quadrature:
    """Apply importance sampling, with a multivariate t proposal that is fitted to ``samples``."""
    stds = samples.std(axis=0)
    correlation = np.corrcoef(samples.T)
    if not (stds.all() and np.linalg.eigvalsh(correlation)[0] > 1e-8):
        pytest.skip("The samples lie in a subspace, so the density cannot be integrated.")
    proposal = stats.multivariate_t(shape=correlation, df=5, seed=np.random.default_rng([seed, 1]))
    z = proposal.rvs(4 * _SAMPLE_COUNT)
    points = samples.mean(axis=0) + stds * z
    masses = compute_density(points) * stds.prod() / proposal.pdf(z) / len(points)
    if masses.sum() ** 2 <= 200 * (masses @ masses):
        pytest.skip("The effective sample size is below 200, so the density cannot be integrated.")
    return Quadrature(samples, points, masses, 0.02 + 6 * masses.std() * len(points) ** 0.5)

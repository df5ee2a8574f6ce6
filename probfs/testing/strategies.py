"""Hypothesis strategies for distributions, partitions and labelled data."""

from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from probfs.distributions.gaussian_mixture import GaussianMixture1D
from probfs.partitions.feature import FeaturePartition
from probfs.runtime.types import Array, Floats, Ints

#: Seeds for numpy. Unlike a Generator, a seed is readable in a counterexample.
seeds = st.integers(0, 2**32 - 1)


class ProbabilityPair(NamedTuple):
    """Two probability vectors over the same outcomes."""

    p: Floats
    q: Floats


class LabelledData(NamedTuple):
    """``X`` of shape (n_samples, n_features), and the class codes ``y`` of shape (n_samples,)."""

    X: Array
    y: Ints


class PlantedData(NamedTuple):
    """Labelled data with the role of each column: "informative", "redundant" or "noise"."""

    X: Floats
    y: Ints
    roles: Array


def generate_arrays(dtype: Any, shape: Any, elements: st.SearchStrategy[Any]) -> st.SearchStrategy[Array]:
    """Generate arrays of independent elements, and arrays in which one fill value predominates.

    Parameters
    ----------
    dtype, shape, elements
        See ``hypothesis.extra.numpy.arrays``.

    Returns
    -------
    strategy of ndarray
    """
    independent_arrays = arrays(dtype, shape, elements=elements, fill=st.nothing())
    return independent_arrays | arrays(dtype, shape, elements=elements)


@st.composite
def probabilities(draw: st.DrawFn, n_outcomes: int | None = None) -> Floats:
    """Generate a probability vector, often with zeros, very small values, ties and near-ties.

    Parameters
    ----------
    n_outcomes : int, optional
        The length of the vector; by default 2 to 5.

    Returns
    -------
    strategy of ndarray of shape (n_outcomes,)
    """
    elements = st.integers(0, 4).map(float) | st.floats(1e-12, 1) | st.just(1 + 1e-12)
    weights = draw(generate_arrays(float, n_outcomes or st.integers(2, 5), elements).filter(np.any))
    return weights / weights.sum()


@st.composite
def probability_pairs(draw: st.DrawFn, covered: bool = False) -> ProbabilityPair:
    """Generate two probability vectors, which are sometimes nearly equal.

    Parameters
    ----------
    covered : bool
        Whether ``q`` may be zero only where ``p`` is zero.

    Returns
    -------
    strategy of named tuple (p, q)
    """
    p = draw(probabilities())
    q = draw(probabilities(len(p)))
    q_weight = draw(st.sampled_from([0.5, 0.99, 1e-3, 1e-12] if covered else [1, 0.5, 1e-12]))
    return ProbabilityPair(p, (1 - q_weight) * p + q_weight * q)


def generate_codes(n_columns: int) -> st.SearchStrategy[Ints]:
    """Generate a matrix of the codes 0, 1 and 2.

    Parameters
    ----------
    n_columns : int
        The number of columns.

    Returns
    -------
    strategy of ndarray of int of shape (n_samples, n_columns)
    """
    return generate_arrays(np.int64, st.tuples(st.integers(2, 16), st.just(n_columns)), st.integers(0, 2))


def partitions(n_features: int | None = None) -> st.SearchStrategy[FeaturePartition]:
    """Generate a partition with three cells, which may be empty.

    Parameters
    ----------
    n_features : int, optional
        The batch size. By default the result is a single partition.

    Returns
    -------
    strategy of FeaturePartition
    """
    code_matrices = generate_codes(n_features or 1)
    return code_matrices.map(lambda codes: FeaturePartition(codes if n_features else codes[:, 0], 3))


@st.composite
def mixtures(draw: st.DrawFn) -> GaussianMixture1D:
    """Generate a mixture for one feature, with one to four components whose parameters may be tied.

    Returns
    -------
    strategy of GaussianMixture1D
    """
    n_components = draw(st.integers(1, 4))
    weights = draw(generate_arrays(np.int64, n_components, st.integers(1, 20)))
    means = draw(generate_arrays(np.int64, n_components, st.integers(-40, 40))) / 10
    stds = draw(generate_arrays(np.int64, n_components, st.integers(2, 30))) / 10
    return GaussianMixture1D(weights / weights.sum(), means, stds)


def generate_integer_matrices(min_samples: int = 1) -> st.SearchStrategy[Floats]:
    """Generate an integer-valued matrix, often with zeros, ties and constant columns.

    Parameters
    ----------
    min_samples : int
        The minimum number of rows.

    Returns
    -------
    strategy of ndarray of float64 of shape (n_samples, n_features)
    """
    shapes = st.tuples(st.integers(min_samples, 16), st.integers(1, 3))
    elements = st.integers(-1, 1) | st.integers(-50, 50)
    return generate_arrays(np.int64, shapes, elements).map(lambda X: X.astype(float))


@st.composite
def measurements(draw: st.DrawFn) -> Floats:
    """Generate continuous values without ties or symmetry, from three clusters with unequal variances.

    Returns
    -------
    strategy of ndarray of shape (n_samples, n_features)
    """
    rng = np.random.default_rng(draw(seeds))
    clusters = rng.integers(3, size=(draw(st.integers(8, 60)), draw(st.integers(1, 3))))
    return rng.normal(rng.normal(0, 3, 3)[clusters], rng.uniform(0.2, 2, 3)[clusters])


@st.composite
def generate_labels(draw: st.DrawFn, min_per_class: int = 4) -> Ints:
    """Generate the shuffled codes of two to four classes.

    Parameters
    ----------
    min_per_class : int
        The minimum class size. The maximum is twice this.

    Returns
    -------
    strategy of ndarray of int of shape (n_samples,)
    """
    sizes = draw(st.lists(st.integers(min_per_class, 2 * min_per_class), min_size=2, max_size=4))
    return np.random.default_rng(draw(seeds)).permutation(np.repeat(np.arange(len(sizes)), sizes))


@st.composite
def labelled_data(
    draw: st.DrawFn, min_per_class: int = 4, min_features: int = 2, max_features: int = 15
) -> LabelledData:
    """Generate overlapping Gaussian classes without tied values.

    Parameters
    ----------
    min_per_class : int
        The minimum class size.
    min_features, max_features : int
        The range of the number of features.

    Returns
    -------
    strategy of named tuple (X, y)
    """
    y = draw(generate_labels(min_per_class))
    n_features = draw(st.integers(min_features, max_features))
    rng = np.random.default_rng(draw(seeds))
    return LabelledData(rng.normal(rng.normal(size=(y.max() + 1, n_features))[y]), y)


@st.composite
def planted_features(draw: st.DrawFn, min_per_class: int = 15) -> PlantedData:
    """Generate informative features, noisy copies of them and noise features, in random column order.

    For each class, the mean of one informative feature is six standard deviations higher in that class.

    Parameters
    ----------
    min_per_class : int
        The minimum class size.

    Returns
    -------
    strategy of named tuple (X, y, roles)
        The role of each column is "informative", "redundant" or "noise".
    """
    y = draw(generate_labels(min_per_class))
    n_classes = y.max() + 1
    n_redundant = draw(st.integers(0, 2))
    n_noise = draw(st.integers(1, 5))
    rng = np.random.default_rng(draw(seeds))
    informative = rng.normal(6 * np.eye(n_classes)[y])
    X = np.c_[informative, rng.normal(informative[:, :n_redundant], 0.3), rng.normal(size=(len(y), n_noise))]
    roles = np.repeat(["informative", "redundant", "noise"], [n_classes, n_redundant, n_noise])
    columns = draw(st.permutations(range(len(roles))))
    return PlantedData(X[:, columns], y, roles[columns])


@st.composite
def planted_blankets(draw: st.DrawFn, n_others: int = 0) -> LabelledData:
    """Generate discrete features in which the first column is an exact Markov blanket of the last.

    Parameters
    ----------
    n_others : int
        The number of columns between those two.

    Returns
    -------
    strategy of named tuple (X, y)
    """
    # Each row is repeated with values of the last feature that depend only on the first feature.
    rows = draw(generate_codes(2 + n_others))
    codes = np.array([[*row, level] for row in rows for level in (0, 0, 1, row[1])])
    return LabelledData(codes[:, 1:], codes[:, 0])

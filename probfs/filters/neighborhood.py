"""Golub's neighbourhood analysis: a permutation test of the number of features that separate the classes."""

from functools import partial

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.data.outcome import parse_classes
from probfs.matrix.blocks import STREAM_BLOCK_SIZE, split_columns, split_range
from probfs.matrix.moments import Moments
from probfs.matrix.validation import check_matrix
from probfs.runtime.errors import InputError
from probfs.runtime.threads import limit_threads, map_threads
from probfs.runtime.types import Array, ArrayLike, Floats, Ints, Mask, Seed, StoredMatrix
from probfs.runtime.validation import check_count, check_number, check_seed

# The thresholds do not depend on y, so that the observed labels are treated exactly like a permutation.
_THRESHOLDS = np.geomspace(1e-3, 10, 401)
# The maximum number of permutations that share one matrix product.
_MAX_BATCH_SIZE = 32


@attrs.frozen(eq=False)
class NeighborhoodAnalysis:
    """The number of features whose one-versus-rest signal-to-noise ratio reaches each threshold, for each class.

    Parameters
    ----------
    classes : ndarray of shape (n_classes,)
        The sorted labels.
    thresholds : ndarray of shape (n_thresholds,)
        Increasing signal-to-noise ratios.
    observed : ndarray of shape (n_classes, n_thresholds)
        The counts for the observed labels.
    permuted : ndarray of shape (n_permutations, n_classes, n_thresholds)
        The counts for each permutation of the labels.
    """

    classes: Array
    thresholds: Floats
    observed: Ints
    permuted: Ints

    @property
    def p_values(self) -> Floats:
        """For each class, the permutation p-value of the largest standardised excess at any threshold.

        This test of the whole curve is original to probfs. `chance` holds for one threshold at a time, so noise
        often exceeds it at some threshold.
        """
        # The square root stabilises the variance of a count.
        roots = np.sqrt(np.concatenate([self.observed[None], self.permuted]))
        excess = ((roots - roots.mean(axis=0)) / np.maximum(roots.std(axis=0), 0.5)).max(axis=-1)
        return (excess >= excess[0]).mean(axis=0)

    def chance(self, level: float = 0.01) -> Ints:
        """Compute the counts that a permutation exceeds with a probability of at most ``level``.

        Parameters
        ----------
        level : float, default=0.01
            The significance level, above 0 and at most 0.5.

        Returns
        -------
        ndarray of shape (n_classes, n_thresholds)
        """
        rank = int(check_number("level", level, 0, 0.5, exclude_low=True) * (len(self.permuted) + 1))
        if not rank:
            raise InputError(f"level={level:g} needs n_permutations={np.ceil(1 / level):.0f} or more.")
        return np.sort(self.permuted, axis=0)[-rank]

    def beyond_chance(self, level: float = 0.01) -> Ints:
        """Find each class's largest observed count that exceeds `chance`.

        It is the size of a significant neighbourhood, not a count of true discoveries: ``chance(0.5)`` gives the
        median size under permutation.

        Parameters
        ----------
        level : float, default=0.01
            The significance level.

        Returns
        -------
        ndarray of shape (n_classes,)
            Zero for a class whose p-value exceeds ``level``.
        """
        return (self.observed * (self.observed > self.chance(level))).max(axis=-1) * (self.p_values <= level)


def neighborhood_analysis(
    X: ArrayLike,
    y: ArrayLike,
    *,
    n_permutations: int = 400,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> NeighborhoodAnalysis:
    """Count the features whose ``(μ₁ - μ₂) / (σ₁ + σ₂)`` reaches each threshold, for observed and permuted labels.

    Permutation assumes independent samples, so pass one sample per patient.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The feature values.
    y : array-like of shape (n_samples,)
        The class labels.
    n_permutations : int, default=400
        The number of label permutations.
    random_state : int, Generator or None, default=0
        The seed of the permutations.
    n_jobs : int, optional
        The maximum number of threads. The result does not depend on it.

    Returns
    -------
    NeighborhoodAnalysis

    References
    ----------
    Golub et al. (1999).

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> probfs.neighborhood_analysis(X, y, n_permutations=20).observed[:, 300].tolist()
    [0, 1]
    """
    matrix = check_matrix(X)
    outcome = parse_classes(y, X, "neighborhood_analysis")
    codes = outcome.values.astype(np.min_scalar_type(len(outcome.classes)))
    labelings = np.tile(codes, (1 + check_count("n_permutations", n_permutations), 1))
    np.random.default_rng(check_seed(random_state)).permuted(labelings[1:], axis=1, out=labelings[1:])
    batch_size = max(1, min(_MAX_BATCH_SIZE, STREAM_BLOCK_SIZE // (len(outcome.classes) * len(codes))))
    batches = [labelings[span] for span in split_range(len(labelings), batch_size)]
    with limit_threads(n_jobs):
        is_varying = Moments.from_matrix(matrix).total > 0
        counts = np.concatenate(map_threads(partial(_count_features, matrix, is_varying), batches))
    return NeighborhoodAnalysis(outcome.classes, _THRESHOLDS.copy(), counts[0], counts[1:])


def _count_features(X: StoredMatrix, is_varying: Mask, labelings: Ints) -> Ints:
    """Count the features that reach each threshold, in shape (n_labelings, n_classes, n_thresholds)."""
    sizes = np.bincount(labelings[0])
    indicators = np.concatenate([labelings == code for code in range(len(sizes))], dtype=np.float64)
    counts = np.zeros((len(indicators), len(_THRESHOLDS)), np.intp)
    for columns in split_columns(X):
        block = X[:, columns].astype(np.float64)
        if not issparse(block):
            block -= block[0].copy()  # A large mean would cause cancellation in the sums of squares.
        # Moments treats each (labeling, feature) pair as one feature.
        sums, squares = ((indicators @ values).reshape(len(sizes), -1) for values in (block, block * block))
        means = sums / sizes[:, None]
        scores = Moments(sizes, means, np.maximum(squares - sums * means, 0)).compute_signal_to_noise()
        sorted_scores = np.sort(scores.reshape(len(indicators), -1).compress(is_varying[columns], axis=1))
        counts += [len(row) - row.searchsorted(_THRESHOLDS) for row in sorted_scores]
    return counts.reshape(len(sizes), len(labelings), -1).swapaxes(0, 1)

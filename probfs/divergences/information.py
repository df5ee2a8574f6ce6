"""Entropy, information gain, δ and Δ, each as an expected divergence between two conditional distributions."""

import numpy as np

from probfs.distributions.conditional import EmpiricalConditional
from probfs.divergences.divergence import Divergence
from probfs.divergences.kl import KLDivergence
from probfs.partitions.feature import FeaturePartition
from probfs.partitions.partition import Partition
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats, Ints

_KL_DIVERGENCE = KLDivergence()


def expected_divergence(
    fine: EmpiricalConditional,
    coarse: EmpiricalConditional,
    parents: Ints,
    divergence: Divergence = _KL_DIVERGENCE,
    smoothing: float = 0.0,
) -> Floats:
    """Compute ``Σ P(cell) D(P(C | cell) ‖ P(C | parent cell))`` over the cells of a refinement.

    Parameters
    ----------
    fine, coarse : EmpiricalConditional
        The class distributions given a partition, and given a coarsening of it.
    parents : ndarray of int of shape (n_fine_cells,)
        The cell of ``coarse`` that contains each cell of ``fine``.
    divergence : Divergence
        The divergence D.
    smoothing : float
        The pseudocount that shrinks the distribution of each cell toward that of its parent.

    Returns
    -------
    ndarray
        One value for each distribution in the batch. Smoothing preserves a value of exactly zero.

    References
    ----------
    Koller and Sahami (1996).

    Examples
    --------
    >>> fine = EmpiricalConditional([[2, 0], [0, 2]])
    >>> coarse = EmpiricalConditional([[2, 2]])
    >>> print(expected_divergence(fine, coarse, np.array([0, 0])).round(6))
    1.0
    """
    # The class distribution of an empty cell is undefined, so the divergence is not evaluated there.
    batch_indices, sizes, p, q = fine.occupied_cells(coarse, parents)
    if smoothing:
        p = q + (p - q) * (sizes / (sizes + smoothing))[:, None]
    weighted_sums = np.bincount(batch_indices, sizes * _evaluate_divergence(divergence, p, q))
    return (weighted_sums / np.bincount(batch_indices, sizes)).reshape(fine.counts.shape[:-2])[()]


def information_gain(
    labels: Partition,
    feature: Partition,
    given: Partition | None = None,
    divergence: Divergence = _KL_DIVERGENCE,
    smoothing: float = 0.0,
) -> Floats:
    """Compute ``E D(P(C | given, feature) ‖ P(C | given))``.

    With `KLDivergence`, this is the mutual information ``I(C; feature | given)`` in bits.

    Parameters
    ----------
    labels : Partition
        The classes C.
    feature : Partition
        A quantized feature, or a batch of them.
    given : Partition, optional
        The conditioning partition.
    divergence : Divergence
        The divergence D.
    smoothing : float
        The pseudocount that shrinks ``P(C | given, feature)`` toward ``P(C | given)``.

    Returns
    -------
    ndarray of shape ([n_features])

    References
    ----------
    Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> from probfs import LabelPartition
    >>> features = FeaturePartition([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> information_gain(LabelPartition(["a", "a", "b", "b"]), features).round(6).tolist()
    [1.0, 0.0]
    """
    if not (isinstance(labels, Partition) and isinstance(feature, Partition)):
        raise InputError("labels and feature must be Partitions: LabelPartition(y), MixtureQuantizer()(X).")
    labels = labels.compact()

    def compute_gain(tables: Floats) -> Floats:
        counts = tables.reshape(*tables.shape[:-1], -1, labels.n_cells)
        return compute_gain_from_counts(counts, divergence, smoothing)

    return feature.map_crosstab(compute_gain, labels if given is None else given & labels)


def compute_gain_from_counts(counts: Floats, divergence: Divergence, smoothing: float) -> Floats:
    """Compute `information_gain` from ``counts`` of shape (..., n_levels, n_given_cells, n_classes)."""
    *batch_shape, n_levels, n_given_cells, n_classes = counts.shape
    fine = EmpiricalConditional(counts.reshape(*batch_shape, -1, n_classes))
    coarse = EmpiricalConditional(np.einsum("...lgc->...gc", counts))
    parents = np.arange(n_levels * n_given_cells) % n_given_cells
    return expected_divergence(fine, coarse, parents, divergence, smoothing)


def entropy(partition: Partition) -> Floats:
    """Compute the Shannon entropy in bits, as ``H(A) = I(A; A)``.

    Parameters
    ----------
    partition : Partition
        A single partition or a batch.

    Returns
    -------
    ndarray of shape ([n_features])

    References
    ----------
    Cover and Thomas (2006), Elements of Information Theory.

    Examples
    --------
    >>> print(entropy(FeaturePartition([0, 1, 2, 3])).round(6))
    2.0
    """
    return information_gain(partition, partition)


def blanket_score(
    labels: Partition, feature: Partition, blanket: Partition | None, divergence: Divergence = _KL_DIVERGENCE
) -> Floats:
    """Compute ``δ(F | M)``, the information gain of a feature F given its candidate Markov blanket M.

    Parameters
    ----------
    labels : Partition
        The classes.
    feature : Partition
        A quantized feature, or a batch of them.
    blanket : Partition or None
        The joint partition of the features in M, or None if M is empty.
    divergence : Divergence
        With `KLDivergence`, δ is ``I(C; F | M)`` in bits.

    Returns
    -------
    ndarray of shape ([n_features])

    References
    ----------
    Koller and Sahami (1996).

    Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> features = FeaturePartition([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> xor = FeaturePartition([0, 1, 1, 0])
    >>> print(blanket_score(xor, features[0], features[1]).round(6))
    1.0
    """
    return information_gain(labels, feature, blanket, divergence)


def information_loss(
    labels: Partition, features: Partition, kept: ArrayLike, divergence: Divergence = _KL_DIVERGENCE
) -> float:
    """Compute ``Δ(G) = E D(P(C | all features) ‖ P(C | G))`` for a subset G of the features.

    Parameters
    ----------
    labels : Partition
        The classes C.
    features : Partition
        The batch of all quantized features.
    kept : array-like of int or bool
        The subset G, as column indices or a mask.
    divergence : Divergence
        The divergence D.

    Returns
    -------
    float

    References
    ----------
    Koller and Sahami (1996).

    Examples
    --------
    >>> features = FeaturePartition([[0, 0], [0, 1], [1, 0], [1, 1]])
    >>> round(information_loss(FeaturePartition([0, 0, 1, 1]), features, kept=[1]), 6)
    1.0
    """
    batch = FeaturePartition(features.stored_codes, features.n_cells)
    fine = batch.joint()
    coarse = batch[np.asarray(kept, None if len(kept) else np.intp)].joint()
    parents = np.empty(fine.n_cells, np.intp)
    parents[fine.codes] = coarse.codes
    conditionals = EmpiricalConditional.fit(labels, fine), EmpiricalConditional.fit(labels, coarse)
    return float(expected_divergence(*conditionals, parents, divergence))


@np.errstate(all="ignore")
def _evaluate_divergence(divergence: Divergence, p: Floats, q: Floats) -> Floats:
    """Return ``divergence(p, q)`` after validating its shape and sign."""
    values = np.asarray(divergence(p, q))
    if values.shape != p.shape[:-1]:
        raise InputError(
            f"{type(divergence).__name__} returned shape {values.shape} for p and q of shape {p.shape}. "
            "It must reduce only the last axis: sum with axis=-1."
        )
    index = values.argmin()
    if not values[index] > -1e-9:
        raise InputError(
            f"{type(divergence).__name__} returned {values[index]} for p={p[index]}, q={q[index]}. A Divergence "
            "must not be negative or NaN. Handle zeros in p and q with scipy.special.rel_entr or numpy.where."
        )
    return values

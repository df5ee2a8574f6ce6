"""The laws of a Divergence. The mandatory ones assume, as in a filter, that ``q`` is zero only where ``p`` is."""

from itertools import permutations

import numpy as np

from probfs.divergences.divergence import Divergence
from probfs.divergences.information import information_gain
from probfs.partitions.feature import FeaturePartition
from probfs.runtime.types import Floats
from probfs.testing import strategies
from probfs.testing.law import LawSet, assert_all, assert_close, assert_inputs_unchanged, assert_shape
from probfs.testing.strategies import LabelledData, ProbabilityPair

LAWS = LawSet(Divergence, example_count=50)
_PAIRS = strategies.probability_pairs()
_COVERED_PAIRS = strategies.probability_pairs(covered=True)
# About the square root of the rounding error of a sum, since a divergence may take that root.
_TOLERANCE = 1e-7


def _evaluate_pair(divergence: Divergence, p: Floats, q: Floats) -> float:
    value = np.asarray(divergence(np.array([p]), np.array([q]))).item()
    message = "D({} ‖ {}) is NaN. Handle zeros in p and q with scipy.special.rel_entr or numpy.where."
    assert_all(not np.isnan(value), message, p, q)
    return value


@LAWS.register_law(pair=_COVERED_PAIRS)
def reduces_the_last_axis(divergence: Divergence, pair: ProbabilityPair) -> None:
    """A batch of pairs gives the same values as each pair individually."""
    p, q = pair
    P = np.array([[p, p, q], [q, p, p[::-1]]])
    Q = np.array([[q, p, q], [q, (p + q) / 2, q[::-1]]])
    expected = [_evaluate_pair(divergence, P[index], Q[index]) for index in np.ndindex(2, 3)]
    values = divergence(P, Q)
    assert_shape(values, (2, 3), "Sum with axis=-1.")
    assert_close(np.ravel(values), expected, "A batch gives {}, but single pairs give {}.", _TOLERANCE)


@LAWS.register_law(p=strategies.probabilities())
def is_zero_at_equality(divergence: Divergence, p: Floats) -> None:
    """D(p ‖ p) = 0."""
    assert_close(_evaluate_pair(divergence, p, p), 0, "D(p ‖ p) is {}, not 0.", _TOLERANCE)


@LAWS.register_law(pair=_COVERED_PAIRS)
def is_never_negative(divergence: Divergence, pair: ProbabilityPair) -> None:
    """D(p ‖ q) ≥ 0."""
    value = _evaluate_pair(divergence, *pair)
    assert_all(value > -1e-9, "D(p ‖ q) is {:g}. Is a sign reversed, or a ratio inverted?", value)


@LAWS.register_law()
def is_positive_for_distinct_distributions(divergence: Divergence) -> None:
    """Two nearly disjoint distributions have a positive divergence."""
    value = _evaluate_pair(divergence, np.array([0.99, 0.01]), np.array([0.01, 0.99]))
    assert_all(value > 0, "D([0.99, 0.01] ‖ [0.01, 0.99]) is {:g}.", value)


@LAWS.register_law(pair=_COVERED_PAIRS)
def leaves_its_input_unchanged(divergence: Divergence, pair: ProbabilityPair) -> None:
    """A divergence does not modify p or q."""
    assert_inputs_unchanged(divergence, p=pair.p[None], q=pair.q[None])


@LAWS.register_law(data=strategies.planted_blankets())
def scores_an_exact_blanket_zero(divergence: Divergence, data: LabelledData) -> None:
    """A feature that is conditionally independent of the class given its blanket has δ = 0."""
    labels, blanket, feature = map(FeaturePartition, (data.y, *data.X.T))
    for smoothing in 0, 2:
        delta = information_gain(labels, feature, blanket, divergence, smoothing)
        assert_close(delta, 0, "δ of the last column given the first is {}.", _TOLERANCE)


@LAWS.register_law("symmetric", pair=_PAIRS)
def is_symmetric(divergence: Divergence, pair: ProbabilityPair) -> None:
    """D(p ‖ q) = D(q ‖ p)."""
    values = _evaluate_pair(divergence, pair.p, pair.q), _evaluate_pair(divergence, pair.q, pair.p)
    assert_close(*values, "D(p ‖ q) is {}, but D(q ‖ p) is {}.", _TOLERANCE)


@LAWS.register_law("bounded", pair=_PAIRS)
def is_bounded(divergence: Divergence, pair: ProbabilityPair) -> None:
    """The divergence between two distinct point masses is finite, and is an upper bound."""
    bound = max(_evaluate_pair(divergence, p, q) for p, q in permutations(np.eye(len(pair.p)), 2))
    assert_all(np.isfinite(bound), "It is infinite between two distinct point masses.")
    value = _evaluate_pair(divergence, *pair)
    assert_all(value <= bound + _TOLERANCE, "D(p ‖ q) is {:g}, above the bound {:g}.", value, bound)


@LAWS.register_law("monotone", pair=_COVERED_PAIRS)
def is_monotone(divergence: Divergence, pair: ProbabilityPair) -> None:
    """Merging two outcomes does not increase the divergence (the data-processing inequality)."""
    value = _evaluate_pair(divergence, *pair)
    merged_value = _evaluate_pair(divergence, *(np.r_[probs[:2].sum(), probs[2:]] for probs in pair))
    message = "Merging the first two outcomes increases it from {:g} to {:g}."
    assert_all(merged_value <= value * (1 + 1e-9) + _TOLERANCE, message, value, merged_value)

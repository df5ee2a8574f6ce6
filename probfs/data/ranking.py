"""Ranking with a tie tolerance, so that rounding error and column order do not affect the result."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from probfs.runtime.types import Floats, Ints, Mask

#: Scores that agree to this relative tolerance are tied.
TIE_TOLERANCE = 1e-10

#: Computes a further score for every index. It is called only if a tie remains; None means no score.
TieBreaker: TypeAlias = Callable[[], Floats | None]


def rank_scores(scores: Floats, *tie_breakers: TieBreaker, subset: Ints | None = None) -> Ints:
    """Sort all indices, or those in ``subset``, by descending score, then by each tie breaker, then by index."""
    order, is_lower = _sort_descending(scores if subset is None else scores[subset])
    if subset is not None:
        order = subset[order]
    for tie_breaker in tie_breakers:
        if is_lower.all():
            break
        keys = tie_breaker()
        if keys is None:
            continue
        ranks, tied_positions = _find_ties(is_lower)
        tied_indices = order[tied_positions]
        key_order, is_key_lower = _sort_descending(keys[tied_indices])
        key_ranks = np.zeros(len(order), np.intp)
        key_ranks[tied_positions[key_order[1:]]] = is_key_lower.cumsum()
        permutation = np.lexsort((key_ranks[tied_positions], ranks[tied_positions]))
        order[tied_positions] = tied_indices[permutation]
        key_ranks[tied_positions] = key_ranks[tied_positions][permutation]
        is_lower |= np.diff(key_ranks) != 0
    if not is_lower.all():
        ranks, tied_positions = _find_ties(is_lower)
        tied_indices = order[tied_positions]
        order[tied_positions] = tied_indices[np.lexsort((tied_indices, ranks[tied_positions]))]
    return order


def find_best_index(scores: Floats, is_eligible: Mask, *tie_breakers: TieBreaker) -> int:
    """Return the first eligible index of `rank_scores`, without a full sort."""
    max_score = np.where(is_eligible, scores, -np.inf).max()
    min_tied_score = max_score * (1 - np.copysign(TIE_TOLERANCE, max_score))
    tied_indices = np.flatnonzero(is_eligible & (scores >= min_tied_score))
    if len(tied_indices) == 1:
        return int(tied_indices[0])
    return int(rank_scores(scores, *tie_breakers, subset=tied_indices)[0])


def _find_ties(is_lower: Mask) -> tuple[Ints, Ints]:
    """Return the dense rank of each sorted position, and the positions that share their rank."""
    ranks = np.concatenate([[0], is_lower.cumsum()])
    return ranks, np.flatnonzero(np.bincount(ranks)[ranks] > 1)


def _sort_descending(scores: Floats) -> tuple[Ints, Mask]:
    """Return indices by descending score, and whether each score is below the previous beyond the tolerance."""
    order = np.argsort(-scores)
    sorted_scores = scores[order]
    higher, lower = sorted_scores[:-1], sorted_scores[1:]
    return order, lower < higher * (1 - np.copysign(TIE_TOLERANCE, higher))

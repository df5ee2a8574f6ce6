"""Conversion of one-vs-one decision values to class scores, and the calibration of those scores."""

import math
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from probfs.models.calibration import fit_slope
from probfs.models.predictor import compute_inner_products
from probfs.runtime.types import Floats, Ints, Mask, StoredMatrix
from probfs.solvers.svm.one_vs_one import OneVsOneProblem, build_class_signs

#: Solves a problem in place, and returns the step count.
Solve: TypeAlias = Callable[[OneVsOneProblem], int]

_FOLD_COUNT = 5
# No further fold is held out once this many samples of each class have been.
_SUFFICIENT_HELD_OUT_COUNT = 200
# A positive minimum keeps the probabilities in the order of the decision values.
_SLOPE_RANGE = 1e-3, 1e6


def count_votes(decision_values: Floats) -> Floats:
    """Return the votes for each class plus, as in ``SVC``, a tie-breaking term of magnitude below ⅓."""
    signs = _infer_class_signs(decision_values)
    sums = decision_values @ signs
    votes = (decision_values > 0) @ signs.clip(0) + (decision_values <= 0) @ (-signs).clip(0)
    return votes + sums / (3 * (np.abs(sums) + 1))


def compute_class_scores(decision_values: Floats) -> Floats:
    """Return each class's minimum decision value against another class, or 0 if none is negative."""
    class_signs = _infer_class_signs(decision_values).T
    return np.column_stack([(decision_values * signs).min(axis=1, initial=0) for signs in class_signs])


def fit_held_out_slope(
    problem: OneVsOneProblem, solve: Solve, X: StoredMatrix, y: Ints, class_weights: Floats
) -> float:
    """Fit the factor from class scores to log odds, on the held-out decision values of a solved ``problem``."""
    decision_values = problem.decision_values
    is_used = np.bincount(y)[y] == 1  # The only sample of a class contributes its training value.
    for is_held_out in _generate_folds(X, y):
        fold_problem = problem.hold_out(is_held_out)
        solve(fold_problem)
        decision_values[is_held_out] = fold_problem.decision_values[is_held_out]
        is_used |= is_held_out
    return fit_slope(compute_class_scores(decision_values[is_used]), y[is_used], class_weights, *_SLOPE_RANGE)


def _generate_folds(X: StoredMatrix, y: Ints) -> Iterator[Mask]:
    """Yield stratified masks of held-out samples, until enough of each class have been held out.

    Folds are assigned cyclically in order of row sum, so they depend on neither a seed nor the sample order.
    """
    class_counts = np.bincount(y)
    row_sums = compute_inner_products(X, np.ones((1, X.shape[1])))[:, 0]
    order = np.lexsort((row_sums, y))
    folds = np.empty_like(y)
    folds[order] = (np.arange(len(y)) - (class_counts.cumsum() - class_counts)[y[order]]) % _FOLD_COUNT
    sufficient_fold_count = math.ceil(_FOLD_COUNT * _SUFFICIENT_HELD_OUT_COUNT / class_counts.min())
    for fold in range(min(_FOLD_COUNT, sufficient_fold_count)):
        is_held_out = (folds == fold) & (class_counts[y] > 1)
        if is_held_out.any():
            yield is_held_out


def _infer_class_signs(decision_values: Floats) -> Floats:
    n_classes = math.isqrt(2 * decision_values.shape[1]) + 1  # Inverts n_machines = n (n - 1) / 2.
    return build_class_signs(n_classes)

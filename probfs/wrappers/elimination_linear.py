"""Elimination of one feature at a time by a linear SVM, in a compiled loop.

A weight ``x'c`` changes by at most ``‖x‖ ‖Δc‖``. While the dual coefficients c stay close to those at which all
features were last scored, the lowest score is therefore among a few candidates, and only those are rescored.
"""

from typing import NamedTuple

import numpy as np

from probfs.data.ranking import TIE_TOLERANCE
from probfs.embedded.svm import WeightScorer
from probfs.matrix.linalg import add_scaled, compute_dot
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints
from probfs.solvers.svm.dual import ANCHOR, DualProblem, downdate_factor, solve_dual
from probfs.solvers.svm.linear_dual import LinearDualSolver
from probfs.solvers.svm.one_vs_one import MAX_ROUNDING_ERROR, OneVsOneProblem

_CANDIDATE_COUNT = 640


class _Limits(NamedTuple):
    """The bounds at which all features must be rescored. "Other" features are those that are not candidates."""

    min_other_weight: float
    max_other_norm: float
    min_trace: float
    zero_threshold: float


def eliminate_one_by_one(scorer: WeightScorer, features: Ints, scores: Floats, order: Ints) -> Ints:
    """Remove the feature with the lowest score and refit, at least once and until all must be rescored.

    ``scores`` is the last result of ``scorer(features)``, and ``order`` its ranking. Return the positions of the
    removed features, in reverse order of removal, and write their scores at removal into ``scores``.
    """
    solver = scorer.solver
    assert isinstance(solver, LinearDualSolver)
    candidates = np.sort(order[-_CANDIDATE_COUNT:])
    others = order[:-_CANDIDATE_COUNT]
    limits = _Limits(
        min_other_weight=float(np.sqrt(scores[others].min(initial=np.inf))),
        max_other_norm=solver.design.compute_max_norm(features[others]),
        min_trace=float(solver.min_trace),
        zero_threshold=scorer.compute_zero_threshold(features),
    )
    columns = np.ascontiguousarray(solver.design.read_columns(features[candidates]).T)
    candidate_scores = scores[candidates]
    removed = np.empty(min(len(candidates), len(features) - 1), np.intp)
    removed[0] = np.searchsorted(candidates, order[-1])
    count = _eliminate_candidates(solver.gram, scorer.problem, columns, limits, candidate_scores, removed)
    scores[candidates] = candidate_scores
    positions = candidates[removed[:count]]
    solver.is_selected[features[positions]] = False
    return positions[::-1]


@jit
def _eliminate_candidates(
    gram: Floats, problem: OneVsOneProblem, columns: Floats, limits: _Limits, scores: Floats, removed: Ints
) -> int:
    """Remove candidate ``removed[0]``, append the subsequent ones to ``removed``, and return their total count."""
    targets, lower, upper, coefs, residuals, _, workspace, tol, max_iter = problem
    n = len(gram)
    initial_coefs = coefs.copy()
    remaining = np.arange(len(columns))
    for count in range(1, len(removed) + 1):
        feature = removed[count - 1]
        trace = 0.0
        for i in range(n):
            add_scaled(gram[i], -columns[feature, i], columns[feature], n)
            trace += gram[i, i]
        downdate_factor(workspace, columns[feature])
        if count == len(removed) or trace < limits.min_trace:
            break
        for machine in range(len(coefs)):
            if len(coefs) > 1:  # The machines share one workspace, so the factor cannot be reused.
                workspace.state[ANCHOR] = -1
            dual = DualProblem(lower[machine], upper[machine], coefs[machine], residuals[machine])
            step_count, rounding_error = solve_dual(gram, targets[machine], dual, workspace, tol, max_iter)
            if step_count >= max_iter or rounding_error >= MAX_ROUNDING_ERROR:  # The next full fit warns.
                return count
        min_score = np.inf
        score_sum = squared_shift = 0.0
        for k in range(len(columns) - count):
            candidate = remaining[k] = remaining[k + (remaining[k] >= feature)]  # Skips the removed feature.
            score = 0.0
            for machine in range(len(coefs)):
                score += compute_dot(coefs[machine], columns[candidate], n) ** 2
            scores[candidate] = score = score if score > limits.zero_threshold else 0.0
            score_sum += score
            if score * (1 - TIE_TOLERANCE) <= min_score:  # The later of two tied features is removed first.
                min_score = score
                removed[count] = candidate
        if score_sum == 0:  # The next full fit may switch to balanced class weights.
            break
        for machine in range(len(coefs)):
            for i in range(n):
                squared_shift += (coefs[machine, i] - initial_coefs[machine, i]) ** 2
        max_weight_change = limits.max_other_norm * np.sqrt(squared_shift)
        if np.sqrt(min_score) >= (1 - TIE_TOLERANCE) * limits.min_other_weight - max_weight_change:
            break
    return count

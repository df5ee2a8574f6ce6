"""A proximal Newton step by coordinate descent, for a working set too large to store its Hessian."""

import numpy as np

from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints, Mask
from probfs.solvers.elastic_net.design import (
    Design,
    TermWeights,
    add_term,
    compute_term_dot,
    compute_term_square,
)
from probfs.solvers.losses.base import LossEvaluation, fill_hessian_entries, multiply_hessian

_MAX_SWEEP_COUNT = 200


def minimize_by_coordinates(
    design: Design,
    weights: TermWeights,
    evaluation: LossEvaluation,
    coefs: Floats,
    is_working: Mask,
    alpha: float,
    tolerance: float,
) -> None:
    """Move ``coefs`` close to the minimum of the penalised quadratic model of the loss at ``coefs``."""
    rng = np.random.default_rng(0)
    weights = weights._replace(l1=alpha * weights.l1, l2=alpha * weights.l2)
    diagonal = np.zeros(coefs.shape)
    predictor_change, curvatures = np.zeros((2, *evaluation.gradient.shape))
    for output in range(len(coefs)):
        fill_hessian_entries(evaluation, output, output, curvatures[output])
    for sweep_index in range(_MAX_SWEEP_COUNT):
        violation = 0.0
        for output in range(len(coefs)):
            # On correlated features, a fixed order needs hundreds of times as many sweeps.
            terms = rng.permutation(np.flatnonzero(is_working[output]))
            gradient = evaluation.gradient[output] + multiply_hessian(evaluation, predictor_change)[output]
            state = coefs[output], diagonal[output], gradient, curvatures[output], predictor_change[output]
            violation = max(violation, _sweep_terms(design, weights, terms, state))
        if sweep_index == 0:
            threshold = max(tolerance / 4, violation / 100)
        if violation < threshold:
            break


@jit
def _sweep_terms(design: Design, weights: TermWeights, terms: Ints, state: tuple[Floats, ...]) -> float:
    """Minimise over each of one output's ``terms`` in turn, and return the largest optimality violation.

    ``diagonal`` caches the Hessian's diagonal, with zero for an entry that is not yet computed.
    """
    coefs, diagonal, gradient, curvature, predictor_change = state
    max_violation = 0.0
    constant_term = design.values[: len(gradient)]
    for term in terms:
        if diagonal[term] == 0:
            diagonal[term] = compute_term_square(design, term, curvature)
        numerator = diagonal[term] * coefs[term] - compute_term_dot(design, term, gradient)
        denominator = diagonal[term] + weights.l2[term]
        magnitude = abs(numerator) - weights.l1[term]
        change = (np.copysign(magnitude, numerator) / denominator if magnitude > 0 else 0.0) - coefs[term]
        if change != 0:
            coefs[term] += change
            add_term(gradient, change, curvature, design, term)
            add_term(predictor_change, change, constant_term, design, term)
            max_violation = max(max_violation, abs(change) * denominator / weights.scales[term])
    return max_violation

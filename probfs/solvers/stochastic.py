"""Penalised logistic regression by stochastic gradient steps (SAGA)."""

import numpy as np

from probfs.matrix.linalg import add_scaled, compute_dot
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints, StoredMatrix
from probfs.solvers.losses.base import Loss
from probfs.solvers.ridge.dense import build_centered_design
from probfs.solvers.ridge.newton import LinearFit

_EPOCHS_PER_CONVERGENCE_CHECK = 20


def fit_stochastic_logistic(
    X: StoredMatrix, loss: Loss, strength: float, tol: float, max_iter: int, *, is_l1: bool, seed: int
) -> LinearFit:
    """Minimise a logistic or multinomial ``loss`` plus ``strength`` times ``½ ‖θ‖²``, or ``‖θ‖₁`` if ``is_l1``.

    A sample's step is ``θ += ρ((y - ŷ)x - λθ)`` with ``λ = strength / n_samples``, minus its previous gradient
    and plus the mean of all previous gradients. This correction has zero mean, and lets a constant ρ converge.
    ``max_iter`` counts epochs.
    """
    design, means = build_centered_design(X)
    rng = np.random.default_rng(seed)
    l1 = is_l1 * strength / len(design)
    l2 = (not is_l1) * strength / len(design)
    coefs, mean_gradient = np.zeros((2, loss.n_outputs, design.shape[1]))
    gradients = np.zeros((len(design), len(coefs)))
    max_curvature = 0.25 if len(coefs) == 1 else 0.5
    rate = 1 / (2 * (max_curvature * np.max(loss.sample_weight * np.vecdot(design, design)) + l2))
    for first_epoch in range(0, max_iter, _EPOCHS_PER_CONVERGENCE_CHECK):
        previous_coefs = coefs.copy()
        epoch_count = min(_EPOCHS_PER_CONVERGENCE_CHECK, max_iter - first_epoch)
        samples = rng.integers(len(design), size=epoch_count * len(design))
        _run_steps(
            design, loss.y, loss.sample_weight, samples, (rate, l1, l2), (coefs, gradients, mean_gradient)
        )
        gradient_norm = np.abs(coefs - previous_coefs).max() / (rate * len(samples))
        if gradient_norm <= tol**0.5 * (l1 + l2 * np.abs(coefs).max()):
            return LinearFit.from_centered(coefs, means, first_epoch + epoch_count, True)
    return LinearFit.from_centered(coefs, means, max_iter, False)


@jit
def _run_steps(
    design: Floats,
    y: Floats,
    weights: Floats,
    samples: Ints,
    hyperparameters: tuple[float, ...],
    state: tuple[Floats, ...],
) -> None:
    """Take one step for each of ``samples``, and update ``state`` in place."""
    rate, l1, l2 = hyperparameters
    coefs, gradients, mean_gradient = state
    output_count, term_count = coefs.shape
    odds = np.empty(output_count)
    first_class = 1 if output_count == 1 else 0  # With two classes, the score of class 0 is fixed at zero.
    for sample in samples:
        # The softmax is inlined, because evaluating the Loss on one sample would make a step four times slower.
        row = design[sample]
        max_score = 0.0 if first_class else -np.inf
        for output in range(output_count):
            odds[output] = compute_dot(coefs[output], row, term_count)
            max_score = odds[output] if odds[output] > max_score else max_score
        total_odds = np.exp(-max_score) if first_class else 0.0
        for output in range(output_count):
            odds[output] = np.exp(odds[output] - max_score)
            total_odds += odds[output]
        for output in range(output_count):
            theta = coefs[output]
            mean = mean_gradient[output]
            residual = odds[output] / total_odds - (y[sample] == first_class + output)
            change = weights[sample] * residual - gradients[sample, output]
            theta[0] -= rate * (change + mean[0])
            for term in range(1, term_count):
                value = theta[term] - rate * (change * row[term] + mean[term] + l2 * theta[term])
                theta[term] = np.copysign(abs(value) - rate * l1, value) if abs(value) > rate * l1 else 0.0
            add_scaled(mean, change / len(design), row, term_count)
            gradients[sample, output] += change

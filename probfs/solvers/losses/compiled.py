"""Calling a solver loop compiled for the built-in losses, and interpreted for any other.

numba cannot call a Python method. A loop therefore takes ``loss``, which is None when it is compiled, and
evaluates ``evaluate_builtin(data, η) if loss is None else evaluate_loss(loss, η)``. numba removes the unused
branch. The inner loops are compiled in both modes, so interpreting costs tens of microseconds per iteration.
"""

from collections.abc import Callable
from inspect import unwrap
from typing import Any, TypeAlias, TypeVar

import numpy as np

from probfs.runtime.errors import InputError
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats
from probfs.solvers.losses.base import Loss, LossEvaluation
from probfs.solvers.losses.logistic import LogisticLoss, evaluate_logistic
from probfs.solvers.losses.multinomial import MultinomialLoss, evaluate_multinomial
from probfs.solvers.losses.squared import SquaredLoss, evaluate_squared

R = TypeVar("R")
#: A built-in loss's ``y``, ``sample_weight`` and ``is_quadratic``.
LossData: TypeAlias = tuple[Floats, Floats, bool]


def run_solver_loop(loop: Callable[..., R], loss: Loss, *arguments: Any, can_compile: bool) -> R:
    """Return ``loop(loss, loss_data, *arguments)``, compiled if ``can_compile`` and the loss is built in."""
    if can_compile and type(loss) in (SquaredLoss, LogisticLoss, MultinomialLoss):
        return loop(None, (loss.y, loss.sample_weight, loss.is_quadratic), *arguments)
    return unwrap(loop)(loss, None, *arguments)


def evaluate_loss(loss: Loss, predictor: Floats) -> LossEvaluation:
    """Evaluate any loss, with derivatives of the shape and type that the compiled loops require."""
    evaluation = loss.evaluate(predictor)
    try:
        gradient, curvature = (
            np.require(np.broadcast_to(values, predictor.shape), np.float64, ["C", "W"])
            for values in evaluation[1:3]
        )
    except ValueError:
        raise InputError(
            f"{type(loss).__name__}.evaluate must return a gradient and a curvature of shape {predictor.shape}."
        ) from None
    return evaluation._replace(gradient=gradient, curvature=curvature)


@jit
def evaluate_builtin(data: LossData, predictor: Floats) -> LossEvaluation:
    """Evaluate the built-in loss that ``data`` and the number of outputs identify."""
    y, weights, is_quadratic = data
    if is_quadratic:
        return evaluate_squared(predictor, y, weights)
    if len(predictor) == 1:
        return evaluate_logistic(predictor, y, weights)
    return evaluate_multinomial(predictor, y, weights)

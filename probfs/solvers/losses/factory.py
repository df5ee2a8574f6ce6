"""The default `Loss` of each kind of `Outcome`."""

from functools import singledispatch

import numpy as np

from probfs.data.outcome import ClassOutcome, Outcome
from probfs.runtime.types import Floats, Ints
from probfs.solvers.losses.base import Loss
from probfs.solvers.losses.logistic import LogisticLoss
from probfs.solvers.losses.multinomial import MultinomialLoss
from probfs.solvers.losses.squared import SquaredLoss


@singledispatch
def create_loss(outcome: Outcome, sample_weight: Floats) -> Loss:
    """Return the loss for selecting features. A new outcome kind calls ``create_loss.register``.

    The default is the squared error of the centred response, so that a large mean costs no precision.
    """
    return SquaredLoss(outcome.response - np.mean(outcome.response), sample_weight)


def create_log_loss(class_codes: Ints, sample_weight: Floats) -> Loss:
    """Return the logistic loss for two classes, and the multinomial loss for more."""
    return (LogisticLoss if class_codes.max() == 1 else MultinomialLoss)(class_codes, sample_weight)


create_loss.register(ClassOutcome, lambda outcome, weights: create_log_loss(outcome.values, weights))

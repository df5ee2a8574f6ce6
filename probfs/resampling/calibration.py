"""The conversion of a classifier's probabilities into risks at a stated prevalence."""

from typing import NamedTuple

import attrs
import numpy as np
from scipy.optimize import minimize

from probfs.models.calibration import fit_slope
from probfs.models.holdout import Prediction
from probfs.models.predictor import log_softmax
from probfs.runtime.types import Floats, Ints

# The slope stays positive, so that calibration preserves the ranking of the samples.
_SLOPE_RANGE = (0.01, 100.0)


class PlattScaling(NamedTuple):
    """The map ``softmax(slope * (log(p) + shifts))``. The default is the identity."""

    slope: float = 1.0
    shifts: Floats | float = 0.0

    def apply(self, probabilities: Floats) -> Floats:
        """Rescale ``probabilities`` of shape (..., n_classes)."""
        return np.exp(log_softmax(self.slope * (_compute_logs(probabilities) + self.shifts)))


@attrs.frozen(eq=False)
class Calibration:
    """The map ``softmax(slope * log(p) + offsets)``, whose classes have the priors ``prevalence``.

    The predicted class has the largest ratio of its calibrated probability to its entry in ``thresholds``.
    """

    slope: float
    offsets: Floats
    prevalence: Floats
    thresholds: Floats
    #: If false, the classifier's predicted classes are kept, and ``thresholds`` only describes them.
    overrides_calls: bool

    def apply(self, prediction: Prediction) -> Prediction:
        """Return the predicted classes and the calibrated probabilities."""
        assert prediction.probs is not None
        risks = PlattScaling(self.slope, self.offsets / self.slope).apply(prediction.probs)
        codes = (risks / self.thresholds).argmax(axis=-1) if self.overrides_calls else prediction.codes
        return Prediction(codes, risks)


def fit_platt_scaling(probabilities: Floats, y: Ints) -> PlattScaling:
    """Return the scaling that minimises the class-balanced log loss of held-out ``probabilities``.

    Selection overfits a rare class most, so without the shifts its held-out probabilities are too low.
    """
    counts = np.bincount(y)
    class_count = len(counts)
    weights = 1 / (class_count * counts[y])
    scores = _compute_logs(probabilities)
    scores -= scores.mean(axis=1, keepdims=True)
    centers = weights @ scores
    scores -= centers
    # Platt's targets keep the slope finite on separable data. One value for all classes biases none of them.
    smoothing = 1 / (len(y) / class_count + 2)
    targets = np.where(np.eye(class_count, dtype=bool)[y], 1 - smoothing, smoothing / (class_count - 1))

    def compute_loss(parameters: Floats) -> tuple[float, Floats]:
        log_probabilities = log_softmax(parameters[0] * scores + parameters[1:])
        residuals = weights[:, None] * (np.exp(log_probabilities) - targets)
        gradient = np.append((residuals * scores).sum(), residuals.sum(axis=0))
        return -weights @ (targets * log_probabilities).sum(axis=1), gradient

    initial = np.append(fit_calibration_slope(probabilities, y), np.zeros(class_count))
    bounds = [_SLOPE_RANGE, *[(None, None)] * class_count]
    solution = minimize(compute_loss, initial, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x
    # Classes of equal size are overfitted equally, so their estimated shifts are only noise.
    imbalance = 1 - counts.min() / counts.max()
    return PlattScaling(float(solution[0]), imbalance * (solution[1:] / solution[0] - centers))


def fit_calibration_slope(probabilities: Floats, y: Ints) -> float:
    """Return the slope that minimises the class-balanced log loss of held-out ``probabilities``."""
    return fit_slope(_compute_logs(probabilities), y, 1 / np.bincount(y), *_SLOPE_RANGE)


def _compute_logs(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, np.finfo(np.float64).tiny))

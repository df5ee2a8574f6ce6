"""Class priors: the positive class, the user's prevalence, and the prior that a classifier assumes."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV

from probfs.data.outcome import ClassOutcome
from probfs.runtime.arguments import format_argument, format_parameter
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Array, Floats, Ints
from probfs.runtime.validation import check_number

_NEGATIVE_LABEL = re.compile(
    r"0(\.0)?|false|no|n|neg(ative)?|ctrl|hc|wt|benign|absent|alive|-|(.*[\W_])?non[\W_]?.+|un(treated|affected).*"
    r"|(.*[\W_])?(control|normal|healthy|negative)s?([\W_].*)?|.+-",
    re.IGNORECASE,
)


def compute_fitted_prior(classifier: Any, classes: Array, y: Ints) -> Floats:
    """Return the class probabilities that ``classifier`` assumes when it is fitted to the codes ``y``."""
    # CalibratedClassifierCV restores the training proportions, whatever the weights of its estimator.
    uses_weights = hasattr(classifier, "get_params") and not isinstance(classifier, CalibratedClassifierCV)
    parameters = classifier.get_params() if uses_weights else {}
    class_weights = (value for key, value in parameters.items() if key.endswith("class_weight") and value)
    weights = next(class_weights, None)
    totals = np.bincount(y).astype(np.float64)
    if isinstance(weights, Mapping):
        totals *= [weights.get(label, 1) for label in classes.tolist()]
    elif isinstance(weights, str):
        totals[:] = 1
    return totals / totals.sum()


def find_positive_class(outcome: ClassOutcome, positive: Any) -> int | None:
    """Return the code of ``positive``; else of the class not named like a control; else of the rarer class."""
    if len(outcome.classes) != 2:
        if positive is None:
            return None
        raise InputError(
            f"{format_parameter('positive')} needs two classes, and there are {len(outcome.classes)}. Omit it."
        )
    if positive is not None:
        return _find_class("positive", positive, outcome.classes)
    is_negative = [bool(_NEGATIVE_LABEL.fullmatch(str(label))) for label in outcome.classes]
    if sum(is_negative) == 1:
        return is_negative.index(False)
    counts = np.bincount(outcome.values)
    return None if counts[0] == counts[1] else int(counts.argmin())


def check_prevalence(prevalence: Any, classes: Array, positive_code: int | None) -> Floats | None:
    """Return each class's prior probability, from that of the positive class or from a mapping by label."""
    if prevalence is None:
        return None
    if not isinstance(prevalence, Mapping):
        if positive_code is None:
            raise InputError(
                f"{format_argument('prevalence', prevalence)} is ambiguous for the classes {format_list(classes)}. "
                f"Pass the prevalence of each class by its label or, for two classes, "
                f"set {format_parameter('positive')}."
            )
        prevalence = {classes[positive_code]: prevalence}
    priors = np.full(len(classes), np.nan)
    for label, value in prevalence.items():
        code = _find_class("prevalence", label, classes)
        priors[code] = check_number("prevalence", value, 0, 1, exclude_low=True)
    if np.isnan(priors).sum() == 1:
        priors[np.isnan(priors)] = 1 - np.nansum(priors)
    if not ((priors > 0).all() and abs(priors.sum() - 1) < 0.02):
        raise InputError(
            f"{format_parameter('prevalence')} must give each of {format_list(classes, 20)}, or all but one, a "
            "fraction between 0 and 1, and the fractions must sum to 1."
        )
    return priors / priors.sum()


def _find_class(parameter: str, label: Any, classes: Array) -> int:
    for code, candidate in enumerate(classes.tolist()):
        if candidate == label or str(candidate) == str(label):
            return code
    raise InputError(
        f"{format_parameter(parameter)} names {label!r}, but the classes are {format_list(classes, 20)}."
    )

"""Validation of parameters."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from probfs.runtime.arguments import format_parameter
from probfs.runtime.errors import InputError

_EXAMPLE_INSTANCES = {
    "Basis": "PolynomialBasis(3) or GaussianBasis()",
    "Classifier": "LogisticClassifier() or one of scikit-learn's",
    "Divergence": "KLDivergence() or HellingerDivergence()",
    "Kernel": "GaussianKernel(), LinearKernel() or PolynomialKernel(2)",
    "Penalty": "LassoPenalty(1.0) or RidgePenalty(1.0)",
    "Quantizer": "QuantileQuantizer(), MixtureQuantizer() or LevelQuantizer()",
    "Selector": "AnovaFilter(n_features=50)",
}


def check_count(name: str, value: Any, minimum: int = 1) -> int:
    """Return ``value`` as an integer of at least ``minimum``."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < minimum:
        raise InputError(f"{format_parameter(name)} must be an integer of at least {minimum}, not {value!r}.")
    return int(value)


def check_number(
    name: str, value: Any, low: float = 0, high: float = np.inf, *, exclude_low: bool = False
) -> float:
    """Return ``value`` as a finite float from ``low`` to ``high``. With ``exclude_low``, it must exceed ``low``."""
    number = float(value) if isinstance(value, Real) else np.nan
    if not (np.isfinite(number) and low <= number <= high) or (exclude_low and number == low):
        lower_bound = f"above {low:g}" if exclude_low else f"of at least {low:g}"
        upper_bound = f" and at most {high:g}" if high < np.inf else ""
        raise InputError(
            f"{format_parameter(name)} must be a number {lower_bound}{upper_bound}, not {value!r}."
        )
    return number


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Raise an InputError unless ``value`` is one of ``choices``."""
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_instance(name: str, value: Any, cls: type) -> None:
    """Raise an InputError unless ``value`` is an instance of ``cls``, as opposed to the class itself."""
    if isinstance(value, type) and issubclass(value, cls):
        raise InputError(f"{name} must be an instance. Write {name}={value.__name__}().")
    if not isinstance(value, cls):
        example = _EXAMPLE_INSTANCES.get(cls.__name__)
        hint = f", such as {example}" if example else ""
        raise InputError(f"{name} must be a probfs.{cls.__name__}{hint}, not {value!r}.")


def check_seed(random_state: Any) -> int:
    """Return an integer seed for an integer, a numpy generator, or None, which draws a random one."""
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int(np.random.default_rng(random_state).integers(2**31))
    return check_count("random_state", random_state, minimum=0) % 2**32

"""Validation and encoding of arguments that hold one value for each sample, such as ``y`` and ``groups``."""

from numbers import Real

import numpy as np
from sklearn.utils import column_or_1d

from probfs.runtime.errors import InputError
from probfs.runtime.types import Array, ArrayLike, Ints


def check_per_sample(name: str, values: ArrayLike, X: ArrayLike) -> Array:
    """Return ``values`` as a 1-D array with one known value for each row of ``X``, as the user passed it."""
    if values is None:
        raise InputError(f"This step requires {name} to be passed, but the target {name} is None.")
    if isinstance(values, list | tuple) and len({type(value) for value in values}) > 1:
        array = np.fromiter(values, object)  # numpy would convert a NaN among strings to the label "nan".
    else:
        array = np.asarray(values)
    if array.ndim != 1:
        array = column_or_1d(array, warn=True)
    check_sample_count(name, len(array), X)
    if hasattr(X, "iloc") and hasattr(values, "iloc") and not X.index.equals(values.index):
        raise InputError(
            f"X and {name} have different indexes, so their rows may be different samples. Pass "
            f"{name}.loc[X.index] to match them by ID, or {name}.to_numpy() if the order is already correct."
        )
    if array.dtype == object:
        missing_rows = [row for row, value in enumerate(array) if value is None or _is_nan(value)]
        if not missing_rows and all(isinstance(value, Real) for value in array):
            array = np.array(array.tolist())
    if array.dtype != object:
        missing_rows = np.flatnonzero(~np.isfinite(array)).tolist() if array.dtype.kind in "fMm" else []
    if missing_rows:
        raise InputError(
            f"{name} is missing, NaN or infinite at sample {missing_rows[0]}. Drop that sample first."
        )
    return array


def check_sample_count(name: str, value_count: int, X: ArrayLike) -> None:
    """Raise an InputError unless ``X`` has ``value_count`` rows."""
    sample_count = X.shape[0] if hasattr(X, "shape") else len(np.asarray(X, object))
    if value_count != sample_count:
        raise InputError(
            f"X has {sample_count} samples (rows) but {name} has {value_count} values. "
            "Pass one value for each sample, and transpose X if its rows are features."
        )


def encode_values(values: Array) -> tuple[Array, Ints]:
    """Return the distinct values in sorted order, and each value's index among them."""
    try:
        return np.unique(values, return_inverse=True)
    except TypeError:  # Labels that cannot be compared, such as enums or a mix of numbers and text.
        levels = sorted(set(values), key=repr)
        codes = {level: code for code, level in enumerate(levels)}
        return np.fromiter(levels, object), np.array([codes[value] for value in values])


def encode_groups(groups: ArrayLike, X: ArrayLike) -> Ints | None:
    """Return a code for each sample's group, or None without ``groups``."""
    return None if groups is None else encode_values(check_per_sample("groups", groups, X))[1]


def _is_nan(value: object) -> bool:
    equality = value == value
    return not isinstance(equality, bool | np.bool_) or not equality  # pandas' NA == NA is NA.

"""Validation of the weights that the solvers accept."""

import reprlib

import numpy as np

from probfs.data.sample_values import check_per_sample
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats, Ints


def check_sample_weight(sample_weight: ArrayLike, X: ArrayLike, strata: Ints) -> Floats:
    """Return one non-negative weight for each sample, with a positive sum in each of the ``strata``."""
    if sample_weight is None:
        return np.ones(len(strata))
    weights = check_non_negative("sample_weight", sample_weight)
    check_per_sample("sample_weight", sample_weight, X)
    if not np.bincount(strata, weights).all():
        raise InputError(
            "sample_weight is zero for all samples, or for all of one class. Drop those samples."
        )
    return weights


def check_non_negative(name: str, values: ArrayLike, *, allows_infinity: bool = False) -> Floats:
    """Return ``values`` as a non-empty 1-D float64 array of non-negative numbers."""
    array = np.asarray(values)
    if array.ndim != 1 or not array.size or array.dtype.kind not in "fiub":
        raise InputError(f"{name} must be a 1-D sequence of numbers, not {reprlib.repr(values)}.")
    is_valid = (array >= 0) & (np.isfinite(array) | allows_infinity)
    if not is_valid.all():
        requirement = "non-negative" if allows_infinity else "finite and non-negative"
        raise InputError(
            f"{name} must be {requirement}, but holds {array[~is_valid][0]} at position {is_valid.argmin()}."
        )
    return array.astype(np.float64)

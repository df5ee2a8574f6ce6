"""Validation of ``X``, with errors that name the sample and the feature."""

from collections.abc import Callable
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from probfs.matrix.blocks import STREAM_BLOCK_SIZE, map_blocks
from probfs.matrix.products import count_where, take_columns
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import MatrixView, get_storage
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Array, ArrayLike, Ints, Mask, StoredMatrix

# Squares of larger values, summed over the samples, overflow.
_MAX_MAGNITUDE = 1e150
# The nearest types that numba supports, for bool, float16 and long double.
_SUPPORTED_DTYPES = {"?": np.uint8, "e": np.float32, "g": np.float64}


def check_matrix(X: ArrayLike, *, allow_nan: bool = False) -> StoredMatrix:
    """Return ``X`` as a 2-D, CSR or CSC array of finite numbers, copied only if necessary.

    A view is already validated, and is returned unchanged.
    """
    matrix = convert_matrix(X)
    if not isinstance(matrix, MatrixView) and matrix.dtype.kind == "f":
        _check_finite(matrix, X if _is_frame(X) else None, allow_nan)
    return matrix


def convert_matrix(X: ArrayLike) -> StoredMatrix:
    """Like `check_matrix`, without the pass that checks for NaN and infinity."""
    if isinstance(X, MatrixView):
        return X
    if _is_frame(X):
        X = _get_frame_values(X)
    elif isinstance(X, np.ma.MaskedArray) and X.mask.any():
        X = np.where(X.mask, np.nan, X.data)
    if not (isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "fiu"):
        X = check_array(X, accept_sparse=("csr", "csc"), ensure_all_finite=False, input_name="X")
    if X.dtype.char in _SUPPORTED_DTYPES or not X.dtype.isnative:
        X = X.astype(_SUPPORTED_DTYPES.get(X.dtype.char, X.dtype.newbyteorder("=")))
    if not sparse.issparse(X):
        return np.asarray(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return sparse.csr_array(X) if X.format == "csr" else sparse.csc_array(X)


def has_nan(X: FeatureMatrix) -> bool:
    """Return whether a validated matrix has a missing value."""
    if isinstance(X, MatrixView):
        return X.source_has_nan and any(map_blocks(has_nan, X))
    storage = get_storage(X)
    values = storage.data if sparse.issparse(storage) else storage
    return bool(values.size and values.dtype.kind == "f" and np.isnan(values.min()))


def find_feature_indices(parameter: str, features: Any, get_names: Callable[[], Array]) -> Ints:
    """Return the distinct columns of ``features``, which are names or indices, in the given order."""
    if isinstance(features, str | Integral):
        features = [features]
    features = [] if features is None else list(features)
    if not features:
        return np.empty(0, np.intp)
    names = get_names()
    indices = {name: index for index, name in enumerate(names)}
    indices |= {index: index for index in range(len(names))}
    unknown = [item for item in features if isinstance(item, bool | np.bool_) or item not in indices]
    if unknown:
        raise InputError(
            f"{parameter} contains {format_list(unknown)}, which is not a feature of X. Pass names such as "
            f"{format_list(names[:2])} or, in Python, indices from 0 to {len(names) - 1:,}."
        )
    return np.array(list(dict.fromkeys(indices[item] for item in features)), np.intp)


def _is_frame(X: ArrayLike) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2


def _get_frame_values(frame: Any) -> ArrayLike:
    # A sparse column may have any fill_value. Set membership also accepts pandas' NA, which == does not.
    if frame.size and all(getattr(dtype, "fill_value", None) in {0} for dtype in frame.dtypes):
        return frame.sparse.to_coo()
    values = frame.to_numpy()
    if values.dtype.kind in "fiub":
        return values
    if not any(dtype.kind in "Mmc" for dtype in frame.dtypes):  # Dates and complex numbers cast silently.
        with suppress(TypeError, ValueError):
            return frame.to_numpy(dtype=np.float64, na_value=np.nan)
    names = [name for name, dtype in frame.dtypes.items() if dtype.kind not in "fiub"]
    raise InputError(
        f"X must be numeric, but has other values in {format_list(names)}. Drop or encode those columns."
    )


def _check_finite(X: StoredMatrix, frame: Any, allow_nan: bool) -> None:
    def sum_squares(block: Array) -> float:
        return float(np.einsum("ij,ij->", block, block))

    def is_invalid(block: Array) -> Mask:
        return (np.abs(block) > np.float64(_MAX_MAGNITUDE)) | (np.isnan(block) & (not allow_nan))

    values = X.data[None] if sparse.issparse(X) else X
    with np.errstate(all="ignore"):
        if not values.size or np.isfinite(sum(map_blocks(sum_squares, values, STREAM_BLOCK_SIZE))):
            return
    invalid_columns = np.flatnonzero(count_where(is_invalid, X))
    if not len(invalid_columns):
        return
    column = int(invalid_columns[0])
    column_values = take_columns(X, [column])[:, 0]
    row = int(is_invalid(column_values).argmax())
    value = column_values[row]
    sample = row if frame is None else frame.index.tolist()[row]
    feature = column if frame is None else frame.columns.tolist()[column]
    location = f"at sample {sample!r}, feature {feature!r}"
    if np.isnan(value):
        raise InputError(f"X contains NaN {location}. Impute or drop it first.")
    raise InputError(f"X contains {value} {location}. Correct or rescale it first.")

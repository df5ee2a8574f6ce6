"""Statistics that ignore NaN, and the evenly spaced subsamples from which they are estimated."""

import numpy as np
from scipy.sparse import issparse
from scipy.stats import rankdata

from probfs.data.outcome import Outcome
from probfs.data.sample_values import encode_values
from probfs.matrix.blocks import STREAM_BLOCK_SIZE, map_blocks
from probfs.matrix.products import multiply_rows, replace_stored_values, take_columns
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.validation import has_nan
from probfs.matrix.view import count_stored_values, is_lazy, is_sparse, make_lazy
from probfs.runtime.types import Array, Floats, Ints, Mask, StoredMatrix

_OUTCOME_BIN_COUNT = 3
_MAD_TO_STANDARD_DEVIATION = 1.4826


def subsample_indices(count: int, max_count: int) -> Ints:
    """Return at most ``max_count`` evenly spaced indices below ``count``."""
    return np.arange(0, count, max(1, -(-count // max_count)))


def subsample_columns(X: FeatureMatrix, max_cell_count: int, width_range: tuple[int, int]) -> Floats:
    """Return evenly spaced dense columns, limited to ``max_cell_count`` values or else by ``width_range``."""
    max_width = int(np.clip(max_cell_count // X.shape[0], *width_range))
    return take_columns(make_lazy(X), subsample_indices(X.shape[1], max_width))


def subsample_values(X: FeatureMatrix) -> Floats:
    """Return the stored values of all rows or, for a large matrix, of evenly spaced rows."""
    rows = X[:: 1 + count_stored_values(X) // (2 * STREAM_BLOCK_SIZE)]
    return rows.data if issparse(rows) else rows.ravel(order="K")


def count_observed(X: Floats) -> Ints:
    """Count the values in each column that are not NaN."""
    return len(X) - np.isnan(X).sum(axis=0)


def compute_order_statistics(X: Floats) -> Floats:
    """Return the minimum, median and maximum of each column, or 0 if it is all NaN, as three rows."""
    counts = count_observed(X)
    # NaN sorts last. Sorting is many times faster than nanmedian.
    ordered = np.sort(X.T)
    columns = np.arange(X.shape[1])
    medians = (ordered[columns, (counts - 1) // 2] + ordered[columns, counts // 2]) / 2
    return np.nan_to_num([ordered[:, 0], medians, ordered[columns, counts - 1]])


def compute_medians(X: Floats) -> Floats:
    """Return the median of each column, or 0 if it is all NaN."""
    return compute_order_statistics(X)[1]


def compute_robust_deviation(residuals: Floats) -> float:
    """Estimate the standard deviation of normal ``residuals`` from their median absolute deviation."""
    observed = residuals[~np.isnan(residuals)]
    if not observed.size:
        return 0.0
    return _MAD_TO_STANDARD_DEVIATION * float(np.median(np.abs(observed - np.median(observed))))


def estimate_sample_levels(X: Floats) -> tuple[Floats, float]:
    """Return each sample's median offset from the feature medians, and the residual standard deviation."""
    residuals = X - compute_medians(X)
    levels = compute_medians(residuals.T)
    return levels, compute_robust_deviation(residuals - levels[:, None])


def compute_sample_totals(X: FeatureMatrix) -> Floats:
    """Return the sum of each row."""
    if not is_sparse(X):
        return np.sum(map_blocks(lambda block: np.nansum(block, axis=1, dtype=np.float64), X), axis=0)
    stored: StoredMatrix = X[:] if is_lazy(X) else X
    if has_nan(stored):
        stored = replace_stored_values(stored, np.nan_to_num(stored.data))
    return multiply_rows(stored.T, np.ones(X.shape[1]))


def find_varying_columns(X: Floats) -> Mask:
    """Return a mask of the columns that have at least two distinct values."""
    return np.fmax.reduce(X) > np.fmin.reduce(X)


def mask_nonpositive(X: Floats) -> Floats:
    """Replace zero and negative values with NaN."""
    return np.where(X > 0, X, np.nan)


def bin_outcome(y: Outcome | Array) -> Ints:
    """Return the stratum codes of a stratified outcome, and otherwise the codes of its tertiles."""
    if isinstance(y, Outcome):
        y = y.strata if y.strata.any() else y.response
    values = np.ravel(np.asarray(y))
    if values.dtype.kind == "f" and len(np.unique(values)) > _OUTCOME_BIN_COUNT:
        values = _OUTCOME_BIN_COUNT * (rankdata(values, "min") - 1) // len(values)
    return encode_values(values)[1]

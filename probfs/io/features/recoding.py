"""Exclusion of the features that are recodings of the label."""

from functools import cache, partial
from math import log

import numpy as np
from scipy.sparse import issparse
from scipy.special import gammaln

from probfs.data.annotations.cells import parse_numbers
from probfs.data.annotations.names import find_known_names, normalize_name
from probfs.data.dataset import Dataset
from probfs.io.features.exclusions import move_to_annotations
from probfs.matrix.blocks import map_dense_blocks, to_dense
from probfs.runtime.types import Array, Floats, Ints, Mask, StoredMatrix

# The number of samples that each screening round examines.
_SCREENING_SAMPLE_COUNTS = (16, 256)
# A match is a recoding only if chance is expected to produce fewer matches than this.
_MAX_EXPECTED_MATCH_COUNT = 0.5


def exclude_label_features(data: Dataset, classes: list[str]) -> Dataset:
    """Exclude the label's column and its recodings. ``classes`` is empty for an unlabelled sample."""
    label_columns = find_known_names(data.feature_names, {normalize_name(str(data.label))})
    data = move_to_annotations(data, label_columns, "The label")
    labelled_rows = np.flatnonzero(list(map(bool, classes)))
    recodings = find_recodings(data.X, np.array(classes)[labelled_rows], labelled_rows)
    return move_to_annotations(data, recodings, f"A recoding of {data.label!r}")


def find_recodings(X: StoredMatrix, labels: Array, rows: Ints) -> list[int]:
    """Return the features that the ``labels`` of ``rows`` determine exactly, beyond what chance explains.

    A recoding is constant in each class, or monotonic in a quantity. A strong marker varies within its classes,
    and in a few samples some low counts match the label by chance.
    """
    classes, first_samples, codes = np.unique(labels.astype(str), return_index=True, return_inverse=True)
    is_quantity = 2 * len(classes) > len(labels)
    if is_quantity:
        numbers, _ = parse_numbers(np.char.replace(classes, ",", "."))
        if np.isnan(numbers).any():
            return []
        codes = np.argsort(np.argsort(numbers))[codes]
        first_samples = first_samples[:0]
    order = np.argsort(codes, kind="stable")
    candidates = np.arange(X.shape[1])
    for sample_count in _SCREENING_SAMPLE_COUNTS:
        # Including one sample of every class prevents a recoding from appearing constant.
        samples = np.union1d(order[np.linspace(0, len(order) - 1, sample_count, dtype=int)], first_samples)
        samples = samples[np.argsort(codes[samples], kind="stable")]
        block = X[rows[samples]][:, candidates] if issparse(X) else X[np.ix_(rows[samples], candidates)]
        match_block = partial(_matches_label, codes=codes[samples], is_quantity=is_quantity)
        candidates = candidates[np.concatenate(map_dense_blocks(match_block, block))]
        if not len(candidates):
            return []

    @cache
    def count_levels() -> Ints:
        """Count each feature's distinct values. Zero, a lower bound, avoids densifying a sparse matrix."""
        if issparse(X):
            return np.zeros(X.shape[1], dtype=int)
        return np.concatenate(map_dense_blocks(_count_column_levels, X))

    columns = X[:, candidates].tocsc() if issparse(X) else X[:, candidates]
    recodings = []
    for index, feature in enumerate(candidates.tolist()):
        values = to_dense(columns[:, [index]])[rows[order]]
        is_observed = ~np.isnan(values[:, 0])
        observed_codes = codes[order][is_observed]
        if not _matches_label(values[is_observed], observed_codes, is_quantity)[0]:
            continue
        counts = np.unique(values[is_observed], return_counts=True)[1]
        # An upper bound on the number of orderings of these values that match the label.
        log_match_count = log(2) if is_quantity else len(set(observed_codes)) * log(len(counts))
        probability = np.exp(min(0, log_match_count + gammaln(counts + 1).sum() - gammaln(counts.sum() + 1)))
        is_rare = probability * X.shape[1] < _MAX_EXPECTED_MATCH_COUNT
        # Only features with at most as many distinct values could have matched. Counting them is slow.
        if is_rare or probability * (count_levels() <= len(counts)).sum() < _MAX_EXPECTED_MATCH_COUNT:
            recodings.append(feature)
    return recodings


def _matches_label(values: Floats, codes: Ints, is_quantity: bool) -> Mask:
    """Return whether each column varies, but only between classes. The rows are sorted by ``codes``."""
    differences = np.diff(values, axis=0)
    is_match = np.fmax.reduce(values) > np.fmin.reduce(values)
    is_match &= ~(np.abs(differences[np.diff(codes) == 0]) > 0).any(axis=0)
    if is_quantity:
        is_match &= ~((differences > 0).any(axis=0) & (differences < 0).any(axis=0))
    return is_match


def _count_column_levels(block: Floats) -> Ints:
    return 1 + (np.diff(np.sort(block, axis=0), axis=0) > 0).sum(axis=0)

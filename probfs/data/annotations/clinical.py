"""Detection of the few clinical columns among a table's measurements."""

import re
import string
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import issparse

from probfs.data.annotations.heading_tokens import (
    GENE_HOMONYMS,
    Confidence,
    classify_clinical_heading,
    find_trigger_words,
    split_heading,
)
from probfs.data.annotations.headings import Role, find_marked_headings, get_role
from probfs.matrix.blocks import split_range, to_dense
from probfs.runtime.types import Array, Floats, Ints, Mask, StoredMatrix

_CLINICAL_ROLES = frozenset({Role.SAMPLE_ID, Role.LABEL, Role.SAMPLE_ANNOTATION, Role.OUTCOME})
_NON_LETTERS = bytes(set(range(256)) - set(f"{string.ascii_letters}\n".encode()))
_NON_DIGITS = bytes(set(range(256)) - set(f"{string.digits}\n".encode()))
_TO_WORDS = bytes.maketrans(_NON_LETTERS, b" " * len(_NON_LETTERS))
_LOWER_CASE_WORD = re.compile("(?!orf)[a-z]{3}")
_SYMBOL = re.compile(r"[A-Z][A-Z\d.-]*|.*\d.*")
# Mouse symbols and spike-ins: Actb, Gm1992, mt-Co1, ERCC-00002, hsa-miR-21.
_NUMBERED_SYMBOL = re.compile(r"[A-Za-z-]+\d[A-Za-z\d.*-]*")
# The features that hold the unassigned remainder of an abundance table.
_REMAINDER_NAMES = ("unclassified", "unknown", "other")

_EDGE_WIDTH = 30
_MAX_REFERENCE_COUNT = 256
_MIN_REFERENCE_COUNT = 10
_MAX_ROW_COUNT = 500
_MIN_ROW_COUNT = 6
# The fraction of reference features that may have a property which is still called atypical.
_MAX_ATYPICAL_FRACTION = 0.01
_MAX_DECIMALS = 4
# Larger values are integers because their decimals were not saved.
_MAX_CODE = 1e4
_MAX_SPREAD_RATIO = 10
_MAX_FAMILY_SIZE = 30
_MIN_OMICS_FEATURE_COUNT = 50
_MAX_INTEGER_FEATURE_COUNT = 30
_SCREENING_ROW_COUNT = 4


def find_clinical_columns(
    feature_names: Sequence[str] | Array, X: StoredMatrix, *, detached: Collection[int] = ()
) -> Ints:
    """Find the clinical and design variables among omics features.

    A column is clinical if its heading indicates it (``tumor_volume``, ``OS.time``), or if it is at an edge of
    the table and both its name and its values are unlike those of the other features.

    Parameters
    ----------
    feature_names : sequence of str
    X : ndarray or sparse array of shape (n_samples, n_features)
        May hold NaN. At most a few hundred rows and columns are read.
    detached : collection of int
        Columns that an annotation, such as the label, separates from the other features. For these, an
        atypical name or atypical values suffice.

    Returns
    -------
    ndarray of int
        Sorted column indices. Empty if the table consists mainly of clinical variables.

    Examples
    --------
    >>> names = ["TP53", "BMI1", "OS9", "AGER", "EFS", "fu_months"]
    >>> find_clinical_columns(names, np.ones((3, 6))).tolist()
    [5]
    """
    names = list(map(str, feature_names.tolist() if isinstance(feature_names, np.ndarray) else feature_names))
    confidences = _classify_names(names)
    clinical_indices = {index for index in confidences if confidences[index] is not Confidence.AMBIGUOUS}
    clinical_indices.update(find_marked_headings(names, len(names) - len(clinical_indices)))
    if _is_mainly_clinical(names, clinical_indices):
        return np.empty(0, np.intp)

    reference = _ReferenceFeatures(names, X, excluded=clinical_indices.union(confidences, detached))
    if len(reference.indices) >= _MIN_REFERENCE_COUNT:
        edge_indices = {*range(len(names))[:_EDGE_WIDTH], *range(len(names))[-_EDGE_WIDTH:]}
        for index in edge_indices.union(confidences, detached) - clinical_indices:
            is_homonym = index in confidences
            if _is_atypical_feature(index, reference, is_homonym=is_homonym, is_detached=index in detached):
                clinical_indices.add(index)
    return np.array([] if _is_mainly_clinical(names, clinical_indices) else sorted(clinical_indices), np.intp)


def _classify_names(names: list[str]) -> dict[int, Confidence]:
    """Return the confidence for each index whose name may be clinical."""
    # Whole-text operations discard nearly all identifiers without a Python call for each.
    text = "\n".join(names)
    if text.count("\n") >= len(names):
        text = "\n".join(name.replace("\n", " ") for name in names)
    text_bytes = text.encode(errors="replace").lower()
    words = text_bytes.translate(_TO_WORDS).decode()
    word_counts = Counter(words.split())
    triggers = find_trigger_words(word_counts)
    digits = text_bytes.translate(None, _NON_DIGITS).split(b"\n")
    unnumbered_indices = [index for index, line in enumerate(digits[: len(names)]) if not line]
    candidates = {index for index in unnumbered_indices if not _is_plain_symbol(names[index])}
    if triggers:
        lines = words.split("\n")
        matches = {line for line in set(lines) if not triggers.isdisjoint(line.split())}
        candidates.update(index for index, line in enumerate(lines) if line in matches)

    family_size = min(_MAX_FAMILY_SIZE, max(4, len(names) // 4))
    confidences = {}
    for index in candidates:
        confidence = _classify_name(names[index])
        if confidence is None:
            continue
        # Features named by one scheme, such as site_1 to site_900 or IL6_level and CRP_level, are measurements.
        counts = [word_counts[token] for token in split_heading(names[index])] or [0]
        shared_count = max(counts[0], counts[-1]) if confidence is Confidence.PROBABLE else min(counts)
        if shared_count <= family_size:
            confidences[index] = confidence
    return confidences


def _is_plain_symbol(name: str) -> bool:
    """Return whether the name is one word, like ``GAPDH`` or ``Actb``, that is not a recognised heading."""
    is_word = name.isalpha() and (name.isupper() or name.istitle())
    return is_word and name.lower() not in GENE_HOMONYMS and get_role(name) is None


def _classify_name(name: str) -> Confidence | None:
    # The fly's gene is os, and no symbol is OS.
    if name.lower() in GENE_HOMONYMS and name != "OS":
        return Confidence.AMBIGUOUS
    if get_role(name) in _CLINICAL_ROLES:
        return Confidence.CERTAIN
    return classify_clinical_heading(name)


def _is_mainly_clinical(names: list[str], clinical_indices: set[int]) -> bool:
    remaining_count = len(names) - len(clinical_indices)
    if len(clinical_indices) > remaining_count:
        return True
    if remaining_count >= _MIN_OMICS_FEATURE_COUNT:
        return False
    # In a narrow table, the unrecognised columns may be clinical too, unless they are named like genes.
    remaining_names = [name for index, name in enumerate(names) if index not in clinical_indices]
    symbol_count = sum(map(bool, map(_SYMBOL.fullmatch, remaining_names)))
    if symbol_count >= 0.9 * remaining_count:
        return remaining_count < _MIN_REFERENCE_COUNT and 4 * len(clinical_indices) > len(names)
    return 5 * len(clinical_indices) > len(names)


class _ColumnStatistics(NamedTuple):
    """Statistics of one varying column."""

    decimals: int
    median: float
    spread: float
    #: Whether the values are exactly 1, 2, ..., k, each repeated.
    is_code: bool


class _ReferenceFeatures:
    """Evenly spaced features, as a sample of the table's naming pattern and values."""

    def __init__(self, names: list[str], X: StoredMatrix, excluded: set[int]) -> None:
        self.names = names
        self._X = X
        margin = min(_EDGE_WIDTH, len(names) // 5)
        interior = range(margin, len(names) - margin)
        step = 1 + len(interior) // _MAX_REFERENCE_COUNT
        self.indices = [index for index in interior[::step] if index not in excluded]
        reference_names = [names[index] for index in self.indices]
        self._are_numbered = all(any(map(str.isdigit, name)) for name in reference_names)
        self._have_words = any(_LOWER_CASE_WORD.search(name) for name in reference_names)
        prefixes = {name[:3] for name in reference_names}
        self._prefix = prefixes.pop() if len(prefixes) == 1 else ""

    def has_atypical_name(self, index: int) -> bool:
        """Return whether the name has a lower-case word and breaks a pattern that all reference names follow."""
        name = self.names[index]
        if not _LOWER_CASE_WORD.search(name) or _NUMBERED_SYMBOL.fullmatch(name):
            return False
        if self._prefix:
            return not name.startswith(self._prefix) and name.lower() not in _REMAINDER_NAMES
        return not self._have_words or (self._are_numbered and not any(map(str.isdigit, name)))

    def has_atypical_acronym(self, index: int) -> bool:
        """Return whether the name has only letters, among numbered identifiers."""
        return self._are_numbered and self.names[index].isalpha()

    def has_atypical_precision(self, index: int) -> bool:
        """Return whether the values are coarser than the reference's, or are fractions or codes among counts."""
        statistics = self._compute_statistics(index)
        if statistics is None:
            return False
        decimals = np.array([other.decimals for other in self._statistics])
        if not decimals.any():
            has_codes = any(other.is_code for other in self._statistics)
            return statistics.decimals > 0 or (statistics.is_code and not has_codes)
        coarse_fraction = float(np.mean(decimals <= statistics.decimals))
        return statistics.median < _MAX_CODE and coarse_fraction <= _MAX_ATYPICAL_FRACTION

    def has_atypical_scale(self, index: int) -> bool:
        """Return whether the median or the spread is far outside the range of the reference's."""
        statistics = self._compute_statistics(index)
        if statistics is None:
            return False
        medians = [other.median for other in self._statistics]
        spreads = [other.spread for other in self._statistics]
        margin = max(max(medians) - min(medians), 2 * float(np.median(spreads)))
        is_shifted = not min(medians) - margin <= statistics.median <= max(medians) + margin
        return is_shifted or statistics.spread > _MAX_SPREAD_RATIO * max(spreads)

    @cached_property
    def _rows(self) -> StoredMatrix:
        return self._X[:: 1 + self._X.shape[0] // _MAX_ROW_COUNT]

    @cached_property
    def _statistics(self) -> list[_ColumnStatistics]:
        all_statistics = map(self._describe_values, to_dense(self._rows[:, self.indices]).T)
        return [statistics for statistics in all_statistics if statistics is not None]

    def _compute_statistics(self, index: int) -> _ColumnStatistics | None:
        """Return the column's statistics, or None if it or the reference has too few varying values to compare."""
        if len(self._statistics) < _MIN_REFERENCE_COUNT:
            return None
        return self._describe_values(to_dense(self._rows[:, [index]])[:, 0])

    def _describe_values(self, values: Floats) -> _ColumnStatistics | None:
        values = values[np.isfinite(values)]
        levels = np.unique(values)
        if len(values) < _MIN_ROW_COUNT or len(levels) < 2:
            return None
        epsilon = np.finfo(np.float32 if self._X.dtype == np.float32 else np.float64).eps
        scaled = levels * 10.0 ** np.arange(_MAX_DECIMALS)[:, None]
        is_rounded = (np.abs(scaled - scaled.round()) <= 2 * epsilon * np.abs(scaled)).all(axis=1)
        return _ColumnStatistics(
            decimals=int(is_rounded.argmax()) if is_rounded.any() else _MAX_DECIMALS,
            median=float(np.median(values)),
            spread=float(levels[-1] - levels[0]),
            is_code=2 * len(levels) <= len(values) and np.array_equal(levels, np.arange(len(levels)) + 1),
        )


def _is_atypical_feature(
    index: int, reference: _ReferenceFeatures, *, is_homonym: bool, is_detached: bool
) -> bool:
    if reference.has_atypical_name(index):
        # The fly's genes run and lab occur only among other lower-case symbols.
        if is_homonym and reference.names[index].islower():
            return True
        return is_detached or reference.has_atypical_precision(index) or reference.has_atypical_scale(index)
    # The most abundant protein or metabolite has an atypical scale too, so that alone is not evidence.
    is_ambiguous = is_homonym or reference.has_atypical_acronym(index)
    if is_detached and is_ambiguous:
        return reference.has_atypical_precision(index) or reference.has_atypical_scale(index)
    return (is_detached or is_ambiguous) and reference.has_atypical_precision(index)


def find_integer_columns(X: StoredMatrix) -> Ints:
    """Return the few varying columns of small integers in a dense matrix of fractions. They may be clinical codes."""
    if issparse(X):
        return np.empty(0, np.intp)
    indices: list[int] = []
    max_count = min(_MAX_INTEGER_FEATURE_COUNT, X.shape[1] // 10)
    candidates = np.flatnonzero(_is_small_integer_column(X[:_SCREENING_ROW_COUNT]))
    for block_slice in split_range(len(candidates), 2 * _MAX_INTEGER_FEATURE_COUNT):
        block = X[:, candidates[block_slice]]
        is_varying = np.fmax.reduce(block) > np.fmin.reduce(block)
        indices += candidates[block_slice][is_varying & _is_small_integer_column(block)].tolist()
        if len(indices) > max_count:
            return np.empty(0, np.intp)
    return np.array(indices, np.intp)


def _is_small_integer_column(block: Floats) -> Mask:
    is_non_code = (np.abs(block - block.round()) > 0) | (block > _MAX_CODE)
    return np.asarray(~is_non_code.any(axis=0))

"""Detection of test samples that are not independent of the training data."""

import re

import attrs
import numpy as np

from probfs.data.annotations.cells import format_cells
from probfs.data.annotations.heading_tokens import is_patient_heading
from probfs.data.annotations.names import locate_names, normalize_name
from probfs.data.dataset import Dataset, GroupKey
from probfs.io.labels.groups import (
    TCGA_PATIENT_PATTERN,
    extract_identifiers,
    find_pairing_pattern,
    find_patient_columns,
    get_key_cells,
)
from probfs.io.labels.label import SAMPLE_NAME
from probfs.io.labels.sample_sheet import find_sheet_rows
from probfs.matrix.blocks import to_dense
from probfs.resampling.duplicates import find_duplicates
from probfs.runtime.caution import Caution
from probfs.runtime.errors import format_list
from probfs.runtime.types import StoredMatrix

# Unlike s1, a repository's accession names the same sample in every file.
_ACCESSION = re.compile(r"(GSM|[SED]R[RXS]|SAM[NED]A?)\d{4,}|(TCGA|GTEX|TARGET)[-.].+")


@attrs.frozen
class Overlap:
    """The test samples that must not be scored. Each is listed under the first reason that applies.

    Attributes
    ----------
    copies : dict of int to str
        The index of each test sample with the values of a training sample, and that sample's ID.
    shared_ids : list of int
        The indices of test samples with a training sample's ID, in one sample sheet or as a public accession.
    shared_groups : dict of int to str
        The index of each test sample from a training patient or group, and the group's name.
    cautions : list of Caution
        One for each reason, and one if the groups of some test samples are unknown.
    """

    copies: dict[int, str]
    shared_ids: list[int]
    shared_groups: dict[int, str]
    cautions: list[Caution]

    @property
    def indices(self) -> list[int]:
        """The sorted indices of all overlapping test samples."""
        return sorted([*self.copies, *self.shared_ids, *self.shared_groups])


def find_overlap(training: Dataset, test: Dataset) -> Overlap:
    """Find the samples of ``test`` that are copies of training samples, or share their ID or their group.

    The columns and patterns that group ``training`` are applied to ``test``, which need not have been read with
    them. Patient columns are compared even if no patient repeats within either dataset.

    Parameters
    ----------
    training, test : Dataset
        The two cohorts, as `read` returns them.

    Returns
    -------
    Overlap
    """
    copy_ids = _find_copies(training, test)
    shared_ids = [index for index in _find_shared_ids(training, test) if index not in copy_ids]
    groups, ungrouped_rows = _find_shared_groups(training, test)
    reported_rows = {*copy_ids, *shared_ids}
    groups = {index: name for index, name in sorted(groups.items()) if index not in reported_rows}
    ungrouped_rows = [index for index in ungrouped_rows if index not in reported_rows and index not in groups]

    ids = test.sample_ids
    cautions = []
    if copy_ids:
        pairs = format_list(f"{ids[index]} = {name}" for index, name in copy_ids.items())
        message = f"Not scored, as the training data has the same sample(s): {pairs}."
        cautions.append(Caution("test-copies", message))
    if shared_ids:
        message = (
            f"Not scored: {format_list(ids[index] for index in shared_ids)}, which are training samples' IDs. "
            "If they are other samples, rename them or pass a separate sample sheet for them."
        )
        cautions.append(Caution("test-shared-ids", message))
    if groups:
        pairs = format_list(f"{ids[index]} ({name})" for index, name in groups.items())
        message = (
            f"Not scored: {len(groups):,} test sample(s) from a patient or group of the training data: {pairs}. "
            "If the two cohorts only reuse identifiers, make them distinct."
        )
        cautions.append(Caution("test-shared-groups", message))
    if ungrouped_rows:
        message = (
            f"The group of {len(ungrouped_rows):,} test sample(s) is unknown "
            f"({format_list(ids[index] for index in ungrouped_rows)}), "
            "so the test error is too low if they come from training patients. Give them a value of "
            f"{format_list(key.column for key in training.group_keys)} like those of the training samples."
        )
        cautions.append(Caution("test-groups-unknown", message))
    return Overlap(copy_ids, shared_ids, groups, cautions)


def _find_copies(training: Dataset, test: Dataset) -> dict[int, str]:
    test_columns = test.locate_features(training.feature_names)
    shared_columns = np.flatnonzero(test_columns >= 0)
    if not len(shared_columns):
        return {}
    training_X = training.X if len(shared_columns) == len(test_columns) else training.X[:, shared_columns]
    test_X = test.X[:, test_columns[shared_columns]]
    codes = find_duplicates(training_X, test_X).tolist()
    training_ids = dict(zip(codes, training.sample_ids, strict=False))
    test_codes = codes[len(training.sample_ids) :]
    copy_ids = {index: training_ids[code] for index, code in enumerate(test_codes) if code in training_ids}
    # A few features can be equal by chance, but not together with the ID.
    for index, row in enumerate(locate_names(test.sample_ids, training.sample_ids)):
        if row is not None and _is_same_row(training_X[[row]], test_X[[index]]):
            copy_ids[index] = test.sample_ids[index]
    return copy_ids


def _is_same_row(first: StoredMatrix, second: StoredMatrix) -> bool:
    return np.array_equal(to_dense(first), to_dense(second), equal_nan=True)


def _find_shared_ids(training: Dataset, test: Dataset) -> list[int]:
    # One sheet cannot label two samples under one ID.
    has_same_sheet = training.sample_sheet is not None and training.sample_sheet == test.sample_sheet
    rows = locate_names(test.sample_ids, training.sample_ids)
    return [
        index
        for index, row in enumerate(rows)
        if row is not None and (has_same_sheet or _ACCESSION.fullmatch(test.sample_ids[index]))
    ]


def _find_shared_groups(training: Dataset, test: Dataset) -> tuple[dict[int, str], list[int]]:
    """Return the training group of each test sample that has one, and the test samples whose group is unknown."""
    if training.is_independent:
        return {}, []
    shared_groups: dict[int, str] = {}
    if training.groups is not None and test.groups is not None and not training.group_keys:
        shared_groups = _match_identifiers(list(map(str, training.groups)), list(map(str, test.groups)))
    keys = list(training.group_keys)
    grouped_columns = {key.column for key in keys}
    keys += [GroupKey(name) for name in find_patient_columns(training) if name not in grouped_columns]
    keys.append(GroupKey(SAMPLE_NAME, TCGA_PATIENT_PATTERN))
    is_ungrouped = np.full(len(test.sample_ids), bool(training.group_keys))
    for key in keys:
        training_cells = get_key_cells(training, key)
        test_cells = _get_test_cells(training, test, key)
        is_grouping = key in training.group_keys
        if not is_grouping and len(set(training_cells)) == 1:
            continue
        # One sample of each pair may be in each file.
        pattern = key.pattern or find_pairing_pattern(list(dict.fromkeys(training_cells + test_cells)))
        identifiers = extract_identifiers(test_cells, pattern)
        training_identifiers = extract_identifiers(training_cells, pattern)
        shared_groups = _match_identifiers(training_identifiers, identifiers) | shared_groups
        if is_grouping:
            is_ungrouped &= np.array(identifiers) == ""
    return shared_groups, np.flatnonzero(is_ungrouped).tolist()


def _match_identifiers(training: list[str], test: list[str]) -> dict[int, str]:
    training_names = {_normalize_identifier(name) for name in set(training) if name}
    return {
        index: name
        for index, name in enumerate(test)
        if name and _normalize_identifier(name) in training_names
    }


def _normalize_identifier(name: str) -> str:
    """Normalize a name, and remove the leading zeros of 007 as a spreadsheet does."""
    normalized = normalize_name(name)
    return (normalized.lstrip("0") or "0") if normalized.isdigit() else normalized


def _get_test_cells(training: Dataset, test: Dataset, key: GroupKey) -> list[str]:
    """Return the test samples' cells for ``key``, from their annotations or else from the training sheet."""
    if key.column == SAMPLE_NAME:
        return test.sample_ids
    annotation_cells = _get_annotation_cells(training, test, key.column)
    if all(annotation_cells):
        return annotation_cells
    sheet_cells = _get_sheet_cells(training, test, key.column)
    return [cell or fallback for cell, fallback in zip(annotation_cells, sheet_cells, strict=True)]


def _get_annotation_cells(training: Dataset, test: Dataset, column: str) -> list[str]:
    index = locate_names([column], list(test.annotations.columns))[0]
    if index is not None:
        return format_cells(test.annotations.iloc[:, index])
    # A numeric column with an unrecognised heading is read as a feature.
    index = locate_names([column], test.feature_names)[0]
    if index is not None:
        return format_cells(to_dense(test.X[:, [index]])[:, 0].tolist())
    alternatives = find_patient_columns(test) if is_patient_heading(column) else []
    alternatives += [key.column for key in test.group_keys if key.column != SAMPLE_NAME]
    if alternatives:
        return list(test.annotations[alternatives[0]])
    # A sheet's ID column is not among the annotations.
    sheet = test.sample_sheet
    if sheet is not None and sheet != training.sample_sheet:
        id_index, rows = find_sheet_rows(sheet, test.sample_ids)
        if normalize_name(sheet.header[id_index]) == normalize_name(column):
            return ["" if row is None else sheet.columns[id_index][row] for row in rows]
    return [""] * len(test.sample_ids)


def _get_sheet_cells(training: Dataset, test: Dataset, column: str) -> list[str]:
    sheet = training.sample_sheet
    if sheet is None or column not in sheet.header:
        return [""] * len(test.sample_ids)
    id_index, training_rows = find_sheet_rows(sheet, training.sample_ids)
    cells = sheet.columns[sheet.header.index(column)]
    # A row that describes a training sample does not describe another sample with the same ID.
    excluded_rows = set(training_rows)
    rows = locate_names(test.sample_ids, sheet.columns[id_index])
    return ["" if row is None or row in excluded_rows else cells[row] for row in rows]

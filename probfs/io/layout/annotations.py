"""Classification of a table's columns and rows as names, annotations or measurements."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import attrs
import numpy as np

from probfs.data.annotations.cells import is_measurement_text
from probfs.data.annotations.headings import ID_ROLES, Role, get_edge_roles
from probfs.data.annotations.names import (
    count_known_names,
    find_duplicate_names,
    is_mostly_distinct,
    normalize_name,
)
from probfs.io.options import Options, compile_pattern
from probfs.io.tables.table import Table
from probfs.matrix.view import compress_indices
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Floats, Mask

_MEASURE = re.compile(
    r"(?<![a-z])(count|numread|[fr]pkm|[tc]pm|ibaq|lfq|intensity|abundance|signal)s?(?![a-z])"
)
_ANNOTATION_ROW_ROLES = (Role.LABEL, Role.SAMPLE_ANNOTATION, Role.OUTCOME, Role.TOTAL, Role.UNASSIGNED_READS)


def find_annotation_columns(table: Table, options: Options) -> list[int]:
    """Return the indices of the columns that are not measurements, by their heading or content."""
    indices = set(options.find_reserved_names(table.header))
    if options.columns is not None:
        indices.update(_find_unmatched_columns(table, options.columns))
    for index, role in enumerate(table.roles):
        # After the first column, an empty heading is a missing name, which must not drop a gene or a sample.
        has_role = role is not None and (index == 0 or table.header[index])
        if has_role and (options.columns is None or role is not Role.SAMPLE_ANNOTATION):
            indices.add(index)
    if 0 not in indices and _is_integer_id_column(table.get_column(0), options):
        indices.add(0)
    may_be_counter = np.isin(table.numbers[0], (0, 1)) & (table.numbers[-1] >= len(table.numbers) - 1)
    indices.update(filter(table.is_row_counter, np.flatnonzero(may_be_counter).tolist()))
    for index in set(np.flatnonzero(_is_mostly_text(table)).tolist()) - indices:
        if _is_text_vector(table.get_column(index), table.numbers[:, index], table.is_text[:, index]):
            indices.add(index)
    return sorted(indices)


def find_annotation_rows(table: Table, names: list[str], columns: list[int], options: Options) -> list[int]:
    """Return the indices of the rows of a genes-in-rows table that describe the samples."""
    rows = set(find_text_rows(table, columns))
    rows.update(row for row, role in get_edge_roles(names).items() if role in _ANNOTATION_ROW_ROLES)
    # Rows with neither a name nor a number, such as dashes below the header.
    rows.update(row for row, name in enumerate(names) if not name and np.isnan(table.numbers[row]).all())
    rows = {row for row in rows if normalize_name(names[row]) not in options.features}
    return sorted(rows.union(options.find_reserved_names(names)))


def find_text_rows(table: Table, columns: Sequence[int]) -> list[int]:
    """Return the indices of the rows that are text in ``columns``, such as a row of labels."""
    rows = []
    for row in np.flatnonzero(table.is_text[:, compress_indices(columns)].any(axis=1)).tolist():
        cells = np.array(table.get_row(row))[columns].tolist()
        if _is_text_vector(cells, table.numbers[row, columns], table.is_text[row, columns]):
            rows.append(row)
    return rows


def find_name_columns(table: Table, annotation_columns: Sequence[int], options: Options) -> list[int]:
    """Return the annotation columns that could name the rows. A row counter is the fallback."""
    duplicate_headings = set(find_duplicate_names(table.header))
    headings = [table.header[index] for index in annotation_columns]
    # The column passed as groups may be the ID column too.
    reserved_indices = attrs.evolve(options, groups=None).find_reserved_names(headings)
    name_columns = []
    counter_columns = []
    for index in np.delete(np.array(annotation_columns, dtype=int), reserved_indices).tolist():
        if table.is_row_counter(index):
            counter_columns.append(index)
        elif table.roles[index] in {*ID_ROLES, Role.ROW_COUNTER}:
            name_columns.append(index)
        elif table.roles[index] is None and table.header[index] not in duplicate_headings:
            may_hold_names = index == 0 or table.is_text[:, index].any()
            if may_hold_names and is_mostly_distinct(table.get_column(index)):
                name_columns.append(index)
    return name_columns or counter_columns


def check_single_measure(headings: Sequence[str], source: str) -> None:
    """Raise an InputError if the sample columns mix several measures, such as counts and TPM."""
    counts = Counter(match[1] for match in map(_MEASURE.search, map(str.lower, headings)) if match)
    # A single-sample file, as Salmon and RSEM write it, has each measure once and no other column.
    min_count = 1 if counts.total() == len(headings) else 2
    measures = [measure for measure, count in counts.items() if count >= min_count]
    if len(measures) > 1:
        raise InputError(
            f"{source} has columns of several measures: {format_list(measures)}. "
            f"Select one, such as {format_argument('columns', '(?i)' + measures[0])}."
        )


def exclude_indices(count: int, excluded: Sequence[int]) -> list[int]:
    """Return the indices below ``count`` that are not in ``excluded``."""
    return np.delete(np.arange(count), list(excluded)).tolist()


def _is_text_vector(cells: Sequence[str], numbers: Floats, is_text: Mask) -> bool:
    """Return whether a column or row is text, rather than measurements with some invalid cells."""
    words = set(compress(cells, is_text))
    # Distinct words are counted: many copies of "ND" among a few numbers are still a measurement.
    return len(words) > 2 * np.isfinite(numbers).sum() and not all(map(is_measurement_text, words))


def _is_mostly_text(table: Table) -> Mask:
    """Return whether each column has more text cells than numbers."""
    has_text = np.asarray(table.is_text.any(axis=0))
    if 2 * has_text.sum() > len(table.header):
        # A row of labels puts text in every column, so rows without numbers are not counted.
        is_number = np.isfinite(table.numbers)
        is_counted = is_number.any(axis=1, keepdims=True) if is_number.any() else True
        return (table.is_text & is_counted).sum(axis=0) > is_number.sum(axis=0)
    columns = np.flatnonzero(has_text)
    number_counts = np.isfinite(table.numbers[:, columns]).sum(axis=0)
    has_text[columns] = table.is_text[:, columns].sum(axis=0) > number_counts
    return has_text


def _find_unmatched_columns(table: Table, pattern: str) -> list[int]:
    matches = list(map(compile_pattern(pattern, "columns").search, table.header))
    if not any(matches):
        raise InputError(
            f"{format_argument('columns', pattern)} matches no column of {table.source}, which has "
            f"{format_list(table.header, 12)}."
        )
    return [index for index, match in enumerate(matches) if not match]


def _is_integer_id_column(cells: list[str], options: Options) -> bool:
    """Return whether the cells are integers that are known sample IDs or feature names."""
    return all(map(str.isdigit, cells)) and any(
        2 * count_known_names(cells, known_names) > min(len(cells), len(known_names))
        for known_names in (options.samples, options.features)
    )

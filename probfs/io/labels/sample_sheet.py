"""Joining of a sample sheet, or of labels without IDs, to the samples."""

from collections.abc import Sequence

import pandas as pd

from probfs.data.annotations.headings import ID_ROLES, Role, get_roles
from probfs.data.annotations.names import locate_names, normalize_name, number_duplicate_names
from probfs.data.dataset import Dataset, SampleSheet
from probfs.io.assembly import check_sample_ids
from probfs.io.labels.id_matching import Matches, count_matches, match_ids
from probfs.io.tables.table import Table
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list


def build_sample_sheet(table: Table) -> SampleSheet:
    """Extract a table's text, and find the columns that may hold the sample IDs."""
    has_id_heading = not ID_ROLES.isdisjoint(table.roles)
    id_columns = [
        index
        for index, role in enumerate(table.roles)
        if role in ID_ROLES
        # If there is an ID heading, using a row counter would be a join by position.
        or (index == 0 and not (has_id_heading and table.is_row_counter(index)))
        or (role is not Role.LABEL and table.is_text[:, index].any())
        or (role is None and not has_id_heading)
    ]
    return SampleSheet(
        source=table.source,
        header=table.header,
        columns=table.get_columns(range(len(table.header))),
        line_numbers=table.line_numbers,
        id_columns=id_columns,
        counter_columns=list(filter(table.is_row_counter, id_columns)),
    )


def collect_sheet_ids(sheet: SampleSheet) -> frozenset[str]:
    """Return every normalized cell that could be a sample ID."""
    cells = (cell for index in sheet.id_columns for cell in sheet.columns[index] if cell)
    return frozenset(map(normalize_name, cells))


def find_sheet_rows(sheet: SampleSheet, sample_ids: Sequence[str]) -> tuple[int, Matches]:
    """Return the index of the sheet's ID column, and each sample's row in it or None."""
    name_columns = [index for index in sheet.id_columns if index not in sheet.counter_columns]
    matches = {index: locate_names(sample_ids, sheet.columns[index]) for index in sheet.id_columns}
    if all(None in matches[index] for index in name_columns):
        matches |= {index: match_ids(sample_ids, sheet.columns[index]) for index in name_columns}
    roles = get_roles(sheet.header)
    scores = {}
    for index, rows in matches.items():
        count = count_matches(rows)
        matches_most_samples = 2 * count > len(sample_ids) and index in name_columns
        scores[index] = (matches_most_samples, count, roles[index] in ID_ROLES)
    best_index = max(scores, key=scores.__getitem__)
    for index, score in scores.items():
        if score == scores[best_index] and matches[index] != matches[best_index]:
            raise InputError(
                f"In {sheet.source}, both {sheet.header[best_index]!r} and {sheet.header[index]!r} hold the sample "
                "IDs, in different rows. Remove the column that is not the ID."
            )
    return best_index, matches[best_index]


def join_sheet(data: Dataset, sheet: SampleSheet, *, require_all: bool) -> tuple[Dataset, list[str]]:
    """Add the sheet's other columns as annotations, empty for unlisted samples. Also return their headings."""
    id_column, rows = find_sheet_rows(sheet, data.sample_ids)
    ids = sheet.columns[id_column]
    matched_ids = {name: ids[row] for name, row in zip(data.sample_ids, rows, strict=True) if row is not None}
    unlisted_ids = [name for name in data.sample_ids if name not in matched_ids]
    if unlisted_ids:
        remedy = f"Add their rows (an empty label excludes one), or use {format_argument('ignore')}."
        if not matched_ids:
            remedy = "Use the same IDs in both, or IDs such that each sample resembles only one."
        elif set(unlisted_ids) <= set(sheet.header):
            remedy = "Its first line is read as the header: add one above it, such as 'sample,label'."
        message = (
            f"{sheet.source} does not list {len(unlisted_ids):,} of the {len(rows):,} samples in {data.source}: "
            f"{format_list(unlisted_ids)}. Its column {sheet.header[id_column]!r} has {format_list(ids, 3)}. {remedy}"
        )
        if require_all:
            raise InputError(message)
        data = data.with_note(message)
    used_ids = set(matched_ids.values())
    used_lines = [line for line, name in zip(sheet.line_numbers, ids, strict=True) if name in used_ids]
    remedy = "Keep one row for each sample."
    check_sample_ids([name for name in ids if name in used_ids], sheet.source, "line", used_lines, remedy)
    columns = {
        heading: ["" if row is None else sheet.columns[index][row] for row in rows]
        for index, heading in enumerate(number_duplicate_names(sheet.header))
        if index != id_column
    }
    note = f"Joined {sheet.source} by sample ID."
    aliases = [f"{name!r} is {alias!r}" for name, alias in matched_ids.items() if name != alias]
    if aliases:
        note += f" {len(aliases):,} are spelled differently there, and match one to one: {', '.join(aliases[:3])}."
    data = data.with_annotations(pd.DataFrame(columns, index=data.sample_ids, dtype=object))
    return data.with_note(note), list(columns)


def join_by_position(data: Dataset, labels: list[str], heading: str) -> Dataset:
    """Add labels that have no IDs as the annotation ``heading``."""
    if len(labels) != len(data.sample_ids):
        raise InputError(
            f"{format_argument('labels')} has {len(labels):,} labels, but {data.source} has "
            f"{len(data.sample_ids):,} samples. They have no IDs, so pass one for each sample, in the file's order."
        )
    data = data.with_annotations(pd.DataFrame({heading: labels}, dtype=object))
    return data.with_note("The labels have no IDs, so they are joined by position.")

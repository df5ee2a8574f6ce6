"""Inference of whether a table's rows are features or samples."""

from collections.abc import Iterator
from itertools import chain
from typing import TypeAlias

from probfs.data.annotations.headings import Role, get_edge_roles, get_role
from probfs.data.annotations.names import count_known_names, is_mostly_distinct
from probfs.io.labels.id_matching import match_ids
from probfs.io.layout.annotations import exclude_indices, find_name_columns, find_text_rows
from probfs.io.options import Options
from probfs.io.tables.table import Table
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list

GENES_IN_ROWS = "genes-in-rows"
SAMPLES_IN_ROWS = "samples-in-rows"

#: Yields an orientation and the reason for it, if the rule applies.
_Evidence: TypeAlias = Iterator[tuple[str, str]]

# An axis of at least this length, and this multiple of the other axis, holds the features.
_MIN_FEATURE_COUNT = 2000
_MIN_ASPECT_RATIO = 20
# The orientation that a column's role implies, in order of precedence.
_ROLE_ORIENTATIONS = {
    Role.FEATURE_ID: GENES_IN_ROWS,
    Role.SAMPLE_ID: SAMPLES_IN_ROWS,
    Role.FEATURE_ANNOTATION: GENES_IN_ROWS,
    Role.LABEL: SAMPLES_IN_ROWS,
}


def infer_orientation(table: Table, annotation_columns: list[int], options: Options) -> tuple[str, str]:
    """Return the orientation and the reason for it, from the first rule that applies."""
    if options.orientation is not None:
        return options.orientation, "that was requested"
    value_columns = exclude_indices(len(table.header), annotation_columns)
    headings = [table.header[index] for index in value_columns]
    name_columns = table.get_columns(find_name_columns(table, annotation_columns, options))
    for evidence in chain(
        _infer_from_names(headings, name_columns, options),
        _infer_from_roles([table.header[index] for index in annotation_columns], name_columns, options),
        _infer_from_shape(len(table.numbers), len(value_columns)),
        _infer_from_similar_ids(headings, name_columns, sorted(options.samples)),
        _infer_from_classes(table, annotation_columns, value_columns),
    ):
        return evidence
    rows = format_list(name_columns[0], 3) if name_columns else f"{len(table.numbers):,} of them"
    sheet_remark = " The sample sheet's IDs do not match exactly one axis." if options.samples else ""
    raise InputError(
        f"Cannot infer the orientation of {table.source}.{sheet_remark} If its columns "
        f"({format_list(headings, 3)}) are the samples, pass {format_argument('orientation', GENES_IN_ROWS)}; "
        f"if its rows ({rows}) are, pass {format_argument('orientation', SAMPLES_IN_ROWS)}."
    )


def _infer_from_names(headings: list[str], name_columns: list[list[str]], options: Options) -> _Evidence:
    for known_names, description, header_orientation, column_orientation in (
        (options.features, "the expected features", SAMPLES_IN_ROWS, GENES_IN_ROWS),
        (options.samples, "the sample sheet's IDs", GENES_IN_ROWS, SAMPLES_IN_ROWS),
    ):
        # Fractions, not counts: small integers name both the patients and a few of many genes.
        header_fraction = count_known_names(headings, known_names) / max(1, len(headings))
        fractions = [count_known_names(names, known_names) / len(names) for names in name_columns]
        column_fraction = max(fractions, default=0)
        if header_fraction > 2 * column_fraction:
            yield header_orientation, f"its header holds {description}"
        elif column_fraction > 2 * header_fraction:
            yield column_orientation, f"a column holds {description}"


def _infer_from_roles(headings: list[str], name_columns: list[list[str]], options: Options) -> _Evidence:
    if options.label or options.groups:
        for heading in filter(options.is_label_or_groups, headings):
            yield SAMPLES_IN_ROWS, f"it has the column {heading!r}"
        for name in filter(options.is_label_or_groups, chain(*name_columns)):
            yield GENES_IN_ROWS, f"it has the row {name!r}"
    # A label row takes precedence over every column role, whereas a column "type" may describe genes.
    for names in name_columns:
        for row, role in get_edge_roles(names).items():
            if role in (Role.LABEL, Role.UNASSIGNED_READS):
                yield GENES_IN_ROWS, f"it has the row {names[row]!r}"
    for role, orientation in _ROLE_ORIENTATIONS.items():
        for heading in headings:
            if get_role(heading) is role:
                yield orientation, f"it has the column {heading!r}"


def _infer_from_shape(row_count: int, column_count: int) -> _Evidence:
    if row_count >= max(_MIN_FEATURE_COUNT, _MIN_ASPECT_RATIO * column_count):
        yield GENES_IN_ROWS, "it has far more rows than columns"
    if column_count >= max(_MIN_FEATURE_COUNT, _MIN_ASPECT_RATIO * row_count):
        yield SAMPLES_IN_ROWS, "it has far more columns than rows"


def _infer_from_similar_ids(headings: list[str], name_columns: list[list[str]], ids: list[str]) -> _Evidence:
    matches_header = None not in match_ids(headings, ids)
    if matches_header != any(None not in match_ids(names, ids) for names in name_columns):
        orientation = GENES_IN_ROWS if matches_header else SAMPLES_IN_ROWS
        yield orientation, "its sample names resemble the sample sheet's IDs"


def _infer_from_classes(table: Table, annotation_columns: list[int], value_columns: list[int]) -> _Evidence:
    class_rows = find_text_rows(table, value_columns)
    text_columns = [index for index in annotation_columns if table.is_text[:, index].any()]
    class_columns = [index for index in text_columns if not is_mostly_distinct(table.get_column(index))]
    if class_rows and not class_columns:
        yield GENES_IN_ROWS, f"line {table.line_numbers[class_rows[0]]:,} holds classes"
    if class_columns and not class_rows:
        yield SAMPLES_IN_ROWS, f"column {table.header[class_columns[0]]!r} holds classes"

"""Arrangement of a `Table` as a samples x features `Dataset`."""

from bisect import bisect

from probfs.data.annotations.cells import is_numeric_text
from probfs.data.annotations.heading_tokens import is_batch_heading, is_patient_heading
from probfs.data.annotations.headings import Role, get_edge_roles, get_role
from probfs.data.annotations.names import (
    count_known_names,
    find_duplicate_names,
    find_known_names,
    normalize_name,
)
from probfs.data.dataset import Dataset
from probfs.io.assembly import Annotation, build_dataset, check_sample_ids
from probfs.io.features.clinical import exclude_clinical_features, find_numeric_annotations
from probfs.io.layout.annotations import (
    check_single_measure,
    exclude_indices,
    find_annotation_columns,
    find_annotation_rows,
    find_name_columns,
)
from probfs.io.layout.orientation import GENES_IN_ROWS, infer_orientation
from probfs.io.options import Options
from probfs.io.tables.table import Table, find_invalid_cells
from probfs.matrix.view import compress_indices
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Floats

_MAX_DETACHED_COUNT = 100


def arrange_table(table: Table, options: Options) -> Dataset:
    """Convert a table in either orientation to an unlabelled Dataset."""
    annotation_columns = find_annotation_columns(table, options)
    orientation, reason = infer_orientation(table, annotation_columns, options)
    has_gene_rows = orientation == GENES_IN_ROWS
    id_column = _choose_id_column(table, annotation_columns, options, has_gene_rows)
    if options.columns is None:
        # A column with a known name is a measurement whatever it holds, so that text in it is an error.
        known_headings = options.samples if has_gene_rows else options.features
        reserved_columns = {id_column, *options.find_reserved_names(table.header)}
        annotation_columns = [
            index
            for index in annotation_columns
            if index in reserved_columns or normalize_name(table.header[index]) not in known_headings
        ]
    columns = exclude_indices(len(table.header), annotation_columns)
    if id_column is None:
        row_names = [str(row + 1) for row in range(len(table.numbers))]
        id_note = "Samples are numbered by row."
    else:
        row_names = table.get_column(id_column)
        id_heading = table.header[id_column] or id_column + 1
        id_note = f"Column {id_heading!r} names the {'features' if has_gene_rows else 'samples'}."
    if has_gene_rows:
        annotation_rows = find_annotation_rows(table, row_names, columns, options)
    else:
        total_rows = {row for row, role in get_edge_roles(row_names).items() if role is Role.TOTAL}
        annotation_rows = sorted(total_rows.union(find_known_names(row_names, options.ignore)))
    rows = exclude_indices(len(row_names), annotation_rows)
    values = _extract_values(table, rows, columns, row_names)
    names = [row_names[row] for row in rows]
    headings = [table.header[column] for column in columns]

    other_columns = [index for index in annotation_columns if index != id_column]
    header_annotations = [_extract_row(table, row, row_names[row], columns) for row in annotation_rows]
    notes = [*table.notes, f"It has {orientation.replace('-', ' ')}, as {reason}.", id_note]
    excluded_names = [*(table.header[index] for index in other_columns), *dict(header_annotations)]
    if excluded_names:
        notes.append(f"Annotations, not measurements: {format_list(dict.fromkeys(excluded_names), 12)}.")
    remedy = f"Give each sample a unique ID or, if these are genes, check {format_argument('orientation')}."

    if has_gene_rows:
        if options.columns is None and not options.samples:
            check_single_measure(headings, table.source)
        check_sample_ids(headings, table.source, "column", [column + 1 for column in columns], remedy)
        # A repeated heading, such as a detection call after each sample, does not describe the whole row.
        duplicate_headings = set(find_duplicate_names(table.header))
        other_columns = [index for index in other_columns if table.header[index] not in duplicate_headings]
        detached_indices = _find_detached_features(rows, annotation_rows, row_names, options)
    else:
        check_sample_ids(names, table.source, "line", [table.line_numbers[row] for row in rows], remedy)
        # Sample IDs that identify patients are kept, for comparison with a second cohort.
        if id_column is not None and _has_patient_ids(table, id_column):
            other_columns.append(id_column)
        detached_indices = _find_detached_features(columns, annotation_columns, table.header, options)
    row_annotations = [
        (table.header[index], [cells[row] for row in rows])
        for index, cells in zip(other_columns, table.get_columns(other_columns), strict=True)
    ]
    annotations = header_annotations if has_gene_rows else row_annotations
    # Features that the user selected with `columns` are never reclassified.
    has_selected_features = options.columns is not None and not has_gene_rows
    data = build_dataset(
        table.source,
        values.T if has_gene_rows else values,
        headings if has_gene_rows else names,
        names if has_gene_rows else headings,
        annotations=annotations,
        feature_annotations=row_annotations if has_gene_rows else header_annotations,
        clinical_names=[] if has_selected_features else find_numeric_annotations(annotations),
        notes=notes,
    )
    return data if has_selected_features else exclude_clinical_features(data, options, detached_indices)


def _choose_id_column(
    table: Table, annotation_columns: list[int], options: Options, has_gene_rows: bool
) -> int | None:
    """Return the column that best names the rows: by known names, then by heading, then by uniqueness."""
    candidates = find_name_columns(table, annotation_columns, options)
    if not has_gene_rows and not options.samples:
        candidates = [index for index in candidates if not _has_repeated_strata(table, index)]
    elif not candidates:
        raise InputError(
            f"{table.source} has no column that names its rows. Add one, headed "
            f"{'gene' if has_gene_rows else 'sample'!r}, or check {format_argument('orientation')}."
        )

    def score_column(index: int) -> tuple[int, bool, bool]:
        cells = table.get_column(index)
        known_count = count_known_names(cells, options.features if has_gene_rows else options.samples)
        return known_count, table.roles[index] is not None, len(set(cells)) == len(cells)

    return candidates[0] if len(candidates) == 1 else max(candidates, key=score_column, default=None)


def _has_patient_ids(table: Table, index: int) -> bool:
    return is_patient_heading(table.header[index]) and not table.is_row_counter(index)


def _has_repeated_strata(table: Table, index: int) -> bool:
    """Return whether a column holds patients or batches with several samples, and so cannot hold sample IDs."""
    is_stratum = is_patient_heading(table.header[index]) or is_batch_heading(table.header[index])
    return is_stratum and bool(find_duplicate_names(table.get_column(index)))


def _find_detached_features(
    features: list[int], annotations: list[int], names: list[str], options: Options
) -> set[int]:
    """Return the positions in ``features`` of the few that a label column or row separates from the others."""
    detached_indices: set[int] = set()
    for index in annotations:
        if get_role(names[index]) is Role.LABEL or normalize_name(names[index]) == options.label:
            boundary = bisect(features, index)
            smaller_side = min(range(boundary), range(boundary, len(features)), key=len)
            if len(smaller_side) <= min(_MAX_DETACHED_COUNT, len(features) / 4):
                detached_indices.update(smaller_side)
    return detached_indices


def _extract_row(table: Table, row: int, name: str, columns: list[int]) -> Annotation:
    """Return an annotation row. If it has no name, its first nonempty cell names it."""
    cells = table.get_row(row)
    return name or next(filter(None, cells), ""), [cells[column] for column in columns]


def _extract_values(table: Table, rows: list[int], columns: list[int], row_names: list[str]) -> Floats:
    """Return the measurements, which must be finite numbers or missing."""
    if not rows or not columns:
        raise InputError(
            f"{table.source} holds no measurements, only names and annotations ({format_list(table.header)}). "
            f"Pass the table of values, and any sample sheet as {format_argument('labels')}."
        )
    values = table.numbers[:, compress_indices(columns)][compress_indices(rows)]
    is_text = table.is_text[:, compress_indices(columns)][compress_indices(rows)]
    invalid_cells = find_invalid_cells(values, is_text)
    if invalid_cells is None:
        return values
    row = rows[invalid_cells.row]
    column = columns[invalid_cells.column]
    cell = table.get_row(row)[column]
    remedy = f"Correct it, leave it empty if missing, or exclude its row or column with {format_argument('ignore')}."
    if is_numeric_text(cell):
        remedy = "Write numbers with one decimal mark throughout, and no thousands separators or units."
    count_remark = f" (nor are {invalid_cells.total - 1:,} more cells)" if invalid_cells.total > 1 else ""
    raise InputError(
        f"{table.source}, line {table.line_numbers[row]:,}, column {table.header[column]!r}, "
        f"row {row_names[row]!r}: {cell!r} is not a finite number{count_remark}. {remedy}"
    )

"""Excel workbooks. Each sheet is converted to delimited text, so that titles and empty rows are handled alike."""

import io
import zipfile
from collections import Counter
from contextlib import suppress
from itertools import chain
from pathlib import Path

import attrs
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from probfs.data.annotations.cells import format_cell
from probfs.data.annotations.headings import Role
from probfs.data.annotations.names import locate_names, normalize_name
from probfs.data.dataset import Dataset
from probfs.io.decoding.dialect import Dialect
from probfs.io.decoding.files import Head, read_chunks
from probfs.io.formats.format import Format
from probfs.io.labels.id_matching import count_matches
from probfs.io.labels.sample_sheet import build_sample_sheet, collect_sheet_ids, find_sheet_rows, join_sheet
from probfs.io.layout.arrangement import arrange_table
from probfs.io.limits import check_byte_count, check_cell_count
from probfs.io.options import Options
from probfs.io.tables.delimited import parse_delimited
from probfs.io.tables.table import Table
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list

_XLSX_SIGNATURE = b"PK\x03\x04"
_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
# A sheet with this fraction of the largest sheet's numbers could also hold the values.
_MIN_CANDIDATE_FRACTION = 0.25


@attrs.frozen
class _Worksheet:
    """A tab-separated line for each row, and the counts of numeric cells and error cells."""

    source: str
    lines: list[str]
    number_count: int
    error_count: int

    def parse_table(self) -> Table:
        table = parse_delimited(self.lines, self.source, Dialect("\t"))
        # The first note names the separator.
        notes = [f"Read {self.source}.", *table.notes[1:]]
        if self.error_count:
            notes.append(f"{self.error_count:,} cells hold an error such as #N/A, and are read as missing.")
        return attrs.evolve(table, notes=notes)


class Excel(Format):
    """A workbook with the values on one sheet, and annotations on the same sheet or on others."""

    name = "excel"
    picks_columns = True

    def recognises(self, head: Head) -> bool:
        return head.content.startswith((_XLSX_SIGNATURE, _XLS_SIGNATURE))

    def load(self, path: Path, options: Options) -> Dataset:
        worksheets = _read_worksheets(path)
        table = worksheets.pop(_choose_values_sheet(worksheets, options.sheet, path)).parse_table()
        sheets = list(map(build_sample_sheet, filter(_describes_samples, _parse_tables(worksheets))))
        # Only IDs that occur on the sheet of values count, since another sheet may be unrelated.
        names = frozenset(map(normalize_name, [*table.header, *table.get_column(0)]))
        sample_ids = options.samples or names.intersection(chain(*map(collect_sheet_ids, sheets)))
        data = arrange_table(table, attrs.evolve(options, samples=sample_ids))
        for sheet in sheets:
            if 2 * count_matches(find_sheet_rows(sheet, data.sample_ids)[1]) > len(data.sample_ids):
                data, _ = join_sheet(data, sheet, require_all=False)
        return data


def read_sample_sheet(path: Path) -> Table:
    """Return the only sheet of a workbook that describes samples."""
    worksheets = _read_worksheets(path)
    if len(worksheets) == 1:
        return worksheets.popitem()[1].parse_table()
    tables = _parse_tables(worksheets)
    if len(tables) > 1:
        tables = list(filter(_describes_samples, tables))
    if len(tables) != 1:
        raise InputError(
            f"Cannot infer which of the sheets {format_list(worksheets, 12)} in {path} holds the labels. Save it "
            f"as a separate file or, if the values are in this workbook too, omit {format_argument('labels')}."
        )
    return tables[0]


def _describes_samples(table: Table) -> bool:
    """Return whether a table is neither about features nor another matrix of values."""
    has_classes = Role.LABEL in table.roles or table.is_text[:, 1:].any()
    return bool(has_classes) and Role.FEATURE_ID not in table.roles


def _choose_values_sheet(worksheets: dict[str, _Worksheet], requested_name: str | None, path: Path) -> str:
    names = list(worksheets)
    if requested_name is not None:
        (index,) = locate_names([requested_name], names)
        if index is None:
            raise InputError(
                f"{path} has no sheet {requested_name!r} with cells. "
                f"Pass {format_argument('sheet')} with one of {format_list(names, 20)}."
            )
        return names[index]
    min_count = _MIN_CANDIDATE_FRACTION * max(worksheet.number_count for worksheet in worksheets.values())
    candidates = [name for name in names if worksheets[name].number_count >= min_count]
    if len(candidates) > 1:
        raise InputError(
            f"The values in {path} could be on the sheets {format_list(candidates, 20)}. "
            f"Select one, such as {format_argument('sheet', candidates[0])}."
        )
    return candidates[0]


def _parse_tables(worksheets: dict[str, _Worksheet]) -> list[Table]:
    """Parse the sheets that hold a table, and skip those that hold free text."""
    tables = []
    for worksheet in worksheets.values():
        with suppress(InputError):
            tables.append(worksheet.parse_table())
    return tables


def _read_worksheets(path: Path) -> dict[str, _Worksheet]:
    """Return each nonempty sheet by name."""
    content = b"".join(read_chunks(path))
    worksheets = {}
    try:
        if content.startswith(_XLSX_SIGNATURE):
            size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
            check_byte_count(size, path.stat().st_size, path)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for name in names:
            cells = workbook.get_sheet_by_name(name, load_merged_cells=False)
            worksheet = _convert_sheet(cells, f"{path}, sheet {name!r}")
            if any(map(str.strip, worksheet.lines)):
                worksheets[name] = worksheet
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # The error types vary, and a Rust panic does not derive from Exception.
        raise InputError(
            f"{path} is a truncated, locked, corrupt or oversized workbook, or another binary file ({error}). "
            "Copy it again, extract it if it is an archive, or save the table as CSV."
        ) from None
    if not worksheets:
        raise InputError(f"{path} is empty. Pass a workbook with a table of values.")
    return worksheets


def _convert_sheet(sheet: CalamineSheet, source: str) -> _Worksheet:
    last_row, last_column = sheet.end or (0, 0)
    check_cell_count((last_row + 1) * (last_column + 1), source)
    # Leading empty rows are included, so that line numbers equal row numbers.
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    type_counts = Counter(map(type, chain.from_iterable(rows)))
    lines = ["\t".join(map(_format_workbook_cell, row)) for row in rows]
    return _Worksheet(source, lines, type_counts[float] + type_counts[int], type_counts[CellError])


def _format_workbook_cell(cell: object) -> str:
    if isinstance(cell, float):
        # Fixed notation keeps every digit of a long numeric ID.
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e21 else repr(cell)
    if isinstance(cell, CellError):
        return ""
    text = " ".join(format_cell(cell).replace("\t", " ").replace("\0", " ").splitlines())
    return '"' + text.replace('"', '""') + '"' if '"' in text else text

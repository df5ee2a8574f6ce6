"""CSV, TSV and R's ``write.table`` as a `Table`."""

import csv
from collections.abc import Sequence
from pathlib import Path

import attrs
import numpy as np

from probfs.data.annotations.cells import MISSING_NUMBERS
from probfs.io.decoding.dialect import SAMPLE_SIZE, SEPARATOR_NAMES, Dialect, detect_decimal_mark
from probfs.io.decoding.files import read_lines
from probfs.io.decoding.scanner import parse_lines
from probfs.io.limits import check_cell_count
from probfs.io.tables.records import check_record_width, split_header, split_records
from probfs.io.tables.table import Table
from probfs.runtime.errors import InputError

# The length of the prefix of a record that is examined for the decimal mark.
_SAMPLED_RECORD_LENGTH = 20 * SAMPLE_SIZE


@attrs.frozen(eq=False, kw_only=True, slots=False)
class DelimitedTable(Table):
    """A Table that keeps its records, from which it extracts text."""

    _dialect: Dialect
    _records: list[str]
    #: The position of each column in the records. Empty columns are omitted.
    _positions: list[int]
    #: The extracted columns, by position.
    _column_cache: dict[int, list[str]]

    def get_row(self, index: int) -> list[str]:
        cells = self._dialect.split_cells(self._records[index])
        return [cells[position] for position in self._positions]

    def get_column(self, index: int) -> list[str]:
        position = self._positions[index]
        if position not in self._column_cache:
            self._column_cache[position] = [self._dialect.get_cell(text, position) for text in self._records]
        return self._column_cache[position]

    def get_columns(self, indices: Sequence[int]) -> list[list[str]]:
        positions = {self._positions[index] for index in indices} - self._column_cache.keys()
        if len(positions) > 2:
            split_rows = map(self._dialect.split_cells, self._records)
            rows = ([cells[position] for position in positions] for cells in split_rows)
            self._column_cache.update(zip(positions, map(list, zip(*rows, strict=True)), strict=True))
        return super().get_columns(indices)


def read_delimited(path: Path, encoding: str) -> Table:
    """Read a plain or gzipped delimited file, detecting its separator and decimal mark."""
    return parse_delimited(read_lines(path, encoding), str(path))


def parse_delimited(lines: list[str], source: str, dialect: Dialect | None = None) -> Table:
    """Parse the table in ``lines``. The dialect is detected unless it is given."""
    try:
        return _parse_table(lines, source, dialect or Dialect.detect_separator(lines))
    except csv.Error as error:
        raise InputError(f"{source} is not a well-formed table ({error}). Check its quotes.") from None


def _parse_table(lines: list[str], source: str, dialect: Dialect) -> Table:
    records = split_records(lines, dialect, source)
    header, rows = split_header(records, dialect, source)
    check_cell_count(len(rows) * len(header), source)
    texts = [text for _, text in rows]
    decimal_mark = detect_decimal_mark(_sample_comma_cells(texts, dialect), dialect.separator)
    # Names and labels are needed verbatim ("007", "NA"), and a second pass for them would double the cost.
    middle_cells = dialect.split_cells(texts[len(texts) // 2])[: len(header)]
    text_columns = [index for index, cell in enumerate(middle_cells) if index == 0 or _is_word(cell)]

    def check_width(row: int, cell_count: int) -> None:
        check_record_width(rows[row], dialect, len(header), source)
        if cell_count < len(header) or any(dialect.split_cells(texts[row])[len(header) :]):
            raise csv.Error(f"the cells of line {rows[row][0]:,} are misaligned")

    numbers, is_text, columns = parse_lines(
        texts,
        len(header),
        separator=dialect.separator,
        decimal_mark=decimal_mark,
        has_quoting=True,
        text_columns=text_columns,
        number_columns=range(len(header)),
        unquote_cell=dialect.unquote_cell,
        check_width=check_width,
    )
    positions = [
        position
        for position, heading in enumerate(header)
        if heading or is_text[:, position].any() or not np.isnan(numbers[:, position]).all()
    ]
    nonempty_columns = positions if len(positions) < len(header) else slice(None)
    style = SEPARATOR_NAMES[dialect.separator] + (", with decimal commas" if decimal_mark == "," else "")
    notes = [f"{source} is separated by {style}."]
    skipped_count = len(records) - len(rows) - 1
    if skipped_count < 0:
        notes.append("It has no header, so its samples are named by position.")
    elif skipped_count:
        notes.append(f"Skipped {skipped_count:,} title or comment line(s) in {source}.")
    return DelimitedTable(
        source=source,
        header=[header[position] for position in positions],
        numbers=numbers[:, nonempty_columns],
        is_text=is_text[:, nonempty_columns],
        line_numbers=[line_number for line_number, _ in rows],
        notes=notes,
        dialect=dialect,
        records=texts,
        positions=positions,
        column_cache=dict(zip(text_columns, columns, strict=True)),
    )


def _sample_comma_cells(records: list[str], dialect: Dialect) -> list[str]:
    """Return the leading cells, after the first, of a sample of the records that may have decimal commas."""
    indicator = '"' if dialect.separator == "," else ","
    candidates = [record for record in records if indicator in record]
    sample = candidates[:: len(candidates) // SAMPLE_SIZE + 1]
    return [cell for record in sample for cell in dialect.split_cells(record[:_SAMPLED_RECORD_LENGTH])[1:]]


def _is_word(cell: str) -> bool:
    return cell[:1].isalpha() and cell.lower() not in MISSING_NUMBERS

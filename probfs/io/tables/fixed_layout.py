"""Tab-separated lines whose layout the format defines, as in GCT, RES, GEO and ARFF files."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import attrs

from probfs.io.assembly import check_sample_ids
from probfs.io.decoding.dialect import SAMPLE_SIZE, detect_decimal_mark
from probfs.io.decoding.files import read_lines
from probfs.io.decoding.scanner import parse_lines
from probfs.io.limits import check_cell_count
from probfs.io.tables.records import TRUNCATION_REMEDY
from probfs.io.tables.table import find_invalid_cells
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats


class Line(NamedTuple):
    """A line's number in the file, and its text."""

    number: int
    text: str


def read_numbered_lines(path: Path, encoding: str) -> list[Line]:
    """Return the lines that are not blank."""
    lines = enumerate(read_lines(path, encoding), start=1)
    return [Line(number, text) for number, text in lines if text and not text.isspace()]


def unquote_cell(cell: str) -> str:
    """Remove a cell's padding, and the quotes that a spreadsheet puts around it."""
    cell = cell.strip()
    return cell[1:-1].replace('""', '"').strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def split_headings(line: Line) -> list[str]:
    """Return a line's unquoted cells, without trailing empty ones."""
    return [unquote_cell(cell) for cell in line.text.rstrip().split("\t")]


def check_count(path: Path, line: Line, declared_count: int, actual_count: int, noun: str) -> None:
    """Raise an InputError if the count that ``line`` declares is zero or differs from the file's content."""
    if declared_count != actual_count or not actual_count:
        raise InputError(
            f"{path}, line {line.number:,}: it declares {declared_count:,} {noun}, but the file has "
            f"{actual_count:,}. Correct the count {TRUNCATION_REMEDY}"
        )


@attrs.frozen
class FixedLayout:
    """Lines with one cell for each heading, and numbers in ``number_columns``.

    Every tab is a separator, even within quotes, because descriptions contain unbalanced quotes.
    """

    path: Path
    headings: list[str]
    number_columns: Sequence[int]
    unquote: Callable[[str], str] = unquote_cell

    def get_sample_ids(self, header: Line) -> list[str]:
        """Return the headings of the number columns, which must be valid sample IDs."""
        location = f"{self.path}, line {header.number:,}"
        if not self.number_columns:
            raise InputError(f"{location}: the header names no samples. Separate their IDs by tabs.")
        sample_ids = [self.headings[column] for column in self.number_columns]
        positions = [column + 1 for column in self.number_columns]
        check_sample_ids(sample_ids, location, "column", positions, "Give each sample a unique ID.")
        return sample_ids

    def split_cells(self, line: Line) -> list[str]:
        """Return a line's raw cells, one for each heading. Any further cells must be empty."""
        cells = line.text.split("\t")
        width = len(self.headings)
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise InputError(
                f"{self.path}, line {line.number:,}: {len(cells):,} cells where the header requires "
                f"{width:,}. Give the line a cell for each column {TRUNCATION_REMEDY}"
            )
        return cells[:width]

    def parse_rows(self, lines: list[Line], text_columns: Sequence[int]) -> tuple[Floats, list[list[str]]]:
        """Return the numbers, with one row for each line, and the cells of the ascending ``text_columns``."""
        check_cell_count(len(lines) * len(self.number_columns), self.path)
        numbers, is_text, columns = parse_lines(
            [line.text for line in lines],
            len(self.headings),
            separator="\t",
            decimal_mark=detect_decimal_mark(self._sample_comma_cells(lines), "\t"),
            has_quoting=False,
            text_columns=text_columns,
            number_columns=self.number_columns,
            unquote_cell=self.unquote,
            check_width=lambda row, _: self.split_cells(lines[row]),
        )
        invalid_cells = find_invalid_cells(numbers, is_text)
        if invalid_cells:
            line = lines[invalid_cells.row]
            column = self.number_columns[invalid_cells.column]
            raise InputError(
                f"{self.path}, line {line.number:,}, column {self.headings[column]!r}: "
                f"{self.unquote(self.split_cells(line)[column])!r} is not a finite number. "
                "Correct it, or write NA if the value is missing."
            )
        return numbers, columns

    def _sample_comma_cells(self, lines: list[Line]) -> list[str]:
        """Sample the lines that have a comma. Only number columns count, since descriptions have commas too."""
        candidates = [line for line in lines if "," in line.text]
        rows = map(self.split_cells, candidates[:: len(candidates) // SAMPLE_SIZE + 1])
        return [self.unquote(cells[column]) for cells in rows for column in self.number_columns[:SAMPLE_SIZE]]

"""Detection of the separator and the decimal mark of a delimited file."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from typing import Self

import attrs

#: In order of precedence: commas also occur in the numbers of a file with semicolons, and spaces anywhere.
SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
#: The number of lines, and of cells in a line, that detection examines.
SAMPLE_SIZE = 100
# A smaller sample suffices if nearly all lines are long.
_MIN_LONG_LINE_LENGTH = 20_000
_LONG_LINE_SAMPLE_SIZE = 12

_COMMA_DECIMAL = re.compile(r"[+−-]?\d+,\d+([eE][+-]?\d+)?")
_POINT_DECIMAL = re.compile(r"[+−-]?\d*\.\d+([eE][+-]?\d+)?")
_GROUPED_THOUSANDS = re.compile(r"[+−-]?[1-9]\d{0,2},\d{3}")
_SMALL_INTEGER = re.compile(r"[+−-]?\d{2,3}")


def sample_lines(lines: Iterable[str]) -> list[str]:
    """Return enough of the first lines to detect a table's structure."""
    sample = []
    long_line_count = 0
    for line in islice(lines, SAMPLE_SIZE):
        sample.append(line)
        long_line_count += len(line) > _MIN_LONG_LINE_LENGTH
        if long_line_count >= _LONG_LINE_SAMPLE_SIZE and long_line_count > 0.9 * len(sample):
            break
    return sample


def detect_decimal_mark(cells: Sequence[str], separator: str) -> str:
    """Return the decimal mark. It is the point if commas may group thousands, so that those cells are errors."""
    comma_cells = list(filter(_COMMA_DECIMAL.fullmatch, cells))
    if len(comma_cells) <= len(list(filter(_POINT_DECIMAL.fullmatch, cells))):
        return "."
    if not all(map(_GROUPED_THOUSANDS.fullmatch, comma_cells)):
        return ","
    # Semicolons imply decimal commas, unless there are small integers too, such as 987 with 1,234.
    return "," if separator == ";" and not any(map(_SMALL_INTEGER.fullmatch, cells)) else "."


@attrs.frozen(slots=False)
class Dialect:
    """The separator of a delimited file, with the operations that split its records."""

    separator: str

    @classmethod
    def detect_separator(cls, lines: Sequence[str]) -> Self:
        """Return the dialect that splits most lines into the same number of cells."""
        lines = sample_lines(line for line in lines if line.strip() and line[0] != "#")
        line_counts = {}
        for dialect in map(cls, SEPARATOR_NAMES):
            widths = Counter(width for width in map(dialect.count_cells, lines) if width > 1)
            line_counts[dialect] = max(widths.values(), default=0)
            if line_counts[dialect] > 0.9 * len(lines):
                return dialect
        min_count = max(line_counts.values()) / 2
        return next(dialect for dialect, count in line_counts.items() if count >= min_count)

    @cached_property
    def _quoted_cell(self) -> re.Pattern[str]:
        # A quote opens a cell only at its start: the one in 5" is an ordinary character.
        separator = re.escape(self.separator)
        return re.compile(f'"(?:(?<![^{separator}]")|(?<=[{separator}] "))(?:[^"]++|"")*+("?)')

    def split_cells(self, record: str) -> list[str]:
        """Return a record's cells, without padding."""
        if self.separator != " " and '"' not in record:
            return list(map(str.strip, record.split(self.separator)))
        reader = csv.reader([record], delimiter=self.separator, skipinitialspace=True)
        return list(map(str.strip, next(reader)))

    def get_cell(self, record: str, index: int) -> str:
        """Return one cell of a record, without padding."""
        if self.separator == " " or '"' in record:
            return self.split_cells(record)[index]
        return record.split(self.separator, index + 1)[index].strip()

    def unquote_cell(self, cell: str) -> str:
        """Remove a cell's padding and quotes."""
        if cell[:1] != '"':
            return cell.strip()
        return cell[1:-1].strip() if cell.find('"', 1) == len(cell) - 1 else self.split_cells(cell)[0]

    def count_cells(self, record: str) -> int:
        """Count a record's cells, which is much faster than splitting it."""
        text = self._quoted_cell.sub("_", record) if '"' in record else record
        if self.separator == " ":
            return len(text.split()) if "  " in text else text.strip(" ").count(" ") + 1
        return text.count(self.separator) + 1

    def has_open_quote(self, record: str) -> bool:
        """Return whether a quoted cell continues on the next line."""
        return '"' in record and "" in self._quoted_cell.findall(record)

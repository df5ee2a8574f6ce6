"""Separation of a delimited file's header and rows from its titles, comments and empty lines."""

import re
from statistics import mode
from typing import TypeAlias

from probfs.data.annotations.cells import is_numeric_text
from probfs.data.annotations.headings import ID_ROLES, Role, get_role
from probfs.data.annotations.names import find_duplicate_names
from probfs.io.decoding.dialect import SAMPLE_SIZE, SEPARATOR_NAMES, Dialect, sample_lines
from probfs.runtime.errors import InputError

#: The number of the line on which a row starts, and the row's text.
Record: TypeAlias = tuple[int, str]
#: The end of a remedy for an error that truncation can cause.
TRUNCATION_REMEDY = "or, if the file is truncated, copy it again."

_MAX_PREAMBLE_LENGTH = 30
_FRACTION = re.compile(r"-?\d+[.,]\d*[1-9]\d*")


def split_records(lines: list[str], dialect: Dialect, source: str) -> list[Record]:
    """Return the records without empty lines and comments. A quoted cell may span several lines."""
    records = []
    padding = f'{dialect.separator} \t\xa0"'
    special_prefixes = {"", "#", *padding}
    numbered_lines = enumerate(lines, start=1)
    for line_number, line in numbered_lines:
        if line[:1] not in special_prefixes and '"' not in line:
            records.append((line_number, line.rstrip(" ")))
            continue
        if line.startswith(("# ", "##")) or not line.lstrip(padding):
            continue
        parts = [line]
        while dialect.has_open_quote(line):
            continuation = next(numbered_lines, None)
            if continuation is None:
                raise InputError(
                    f"{source}, line {line_number:,}: a quote is never closed. Remove it {TRUNCATION_REMEDY}"
                )
            parts.append(continuation[1])
            line = '"' + continuation[1]
        records.append((line_number, "\n".join(parts).strip(" ")))
    if not records:
        raise InputError(f"{source} is empty. Pass a table with a header line and rows of values.")
    return records


def split_header(records: list[Record], dialect: Dialect, source: str) -> tuple[list[str], list[Record]]:
    """Return the header's cells and the rows below it. Only the first row's width is checked."""
    # Reversed, so that a tie selects the width of a row, not that of a title or a short header.
    sample = sample_lines(text for _, text in records)[::-1]
    width = mode(map(dialect.count_cells, sample))
    if width == 1:
        raise InputError(f"{source} holds no table. Separate its columns by commas, tabs or semicolons.")
    typical_row = dialect.split_cells(next(text for text in sample if dialect.count_cells(text) == width))
    if _is_headerless_htseq(records, dialect):
        headings = ["gene", *(f"column{index}" for index in range(1, width))]
        records = [(0, dialect.separator.join(headings)), *records]
    header_index = _find_header(records[:_MAX_PREAMBLE_LENGTH], dialect, typical_row)
    if header_index is None:
        raise InputError(
            f"{source} has no header that fits rows of {width:,} cells. "
            f"Name every column on the first line {TRUNCATION_REMEDY}"
        )
    line_number, header_text = records[header_index]
    header = _align_header(dialect.split_cells(header_text), typical_row)
    rows = [row for row in records[header_index + 1 :] if row[1][0] != "#" or _is_row(row[1], dialect, width)]
    if not rows:
        raise InputError(f"{source} has a header but no rows. If it is truncated, copy it again.")
    check_record_width(rows[0], dialect, width, source)
    if _is_data_row(header, dialect.split_cells(rows[0][1])):
        raise InputError(
            f"{source}, line {line_number:,}: expected a header of {width:,} names but found values. "
            "Name every column on the line above the values, the first one 'gene' or 'sample'."
        )
    return header, rows


def check_record_width(record: Record, dialect: Dialect, width: int, source: str) -> None:
    """Raise an InputError unless the record has ``width`` cells, apart from trailing empty ones."""
    line_number, text = record
    count = dialect.count_cells(text)
    if count >= width and text.endswith(dialect.separator * (count - width)):
        return
    remedy = f"Put quotes around cells that contain {SEPARATOR_NAMES[dialect.separator]}."
    if count < width:
        remedy = f"Complete or remove the line {TRUNCATION_REMEDY}"
    raise InputError(f"{source}, line {line_number:,}: {count:,} cells, expected {width:,}. {remedy}")


def _is_headerless_htseq(records: list[Record], dialect: Dialect) -> bool:
    """Return whether the records are HTSeq counts, which end in summary rows and by default have no header."""
    if get_role(dialect.get_cell(records[-1][1], 0)) is not Role.UNASSIGNED_READS:
        return False
    name, *counts = dialect.split_cells(records[0][1])
    return not _is_id_heading(name) and bool(counts) and all(map(str.isdigit, counts))


def _find_header(records: list[Record], dialect: Dialect, typical_row: list[str]) -> int | None:
    """Return the index of the first record that names most columns, unless an unambiguous header follows a title."""
    min_name_count = max(1, sum(map(bool, typical_row[1:])) / 2)
    first_index = None
    for index, (line_number, text) in enumerate(records):
        cells = dialect.split_cells(text)
        is_phrase = len(cells) == 1 and " " in text and not text.startswith('"')
        if is_phrase or sum(map(bool, _align_header(cells, typical_row)[1:])) < min_name_count:
            continue
        is_complete = len(cells) >= len(typical_row) and all(cells[1:]) and not text.startswith("#")
        follows_empty_line = index > 0 and line_number > records[index - 1][0] + 1
        if first_index is None:
            first_index = index
            # In a space-separated file, a title may have as many words as there are columns.
            may_be_title = not is_complete or dialect.separator == " "
            if not may_be_title and _is_id_heading(cells[0]):
                break
        elif (may_be_title or follows_empty_line) and _is_unambiguous_header(cells):
            return index
    return first_index


def _align_header(cells: list[str], typical_row: list[str]) -> list[str]:
    """Pad or trim the cells to the row width. Return an empty list if they cannot be the header."""
    width = len(typical_row)
    if len(cells) == width - 1:
        # An ID heading above measurements shows that a later name is missing, which would misname every column.
        if typical_row[-1] and get_role(cells[0]) in ID_ROLES and _FRACTION.fullmatch(typical_row[1]):
            return []
        # R omits the heading of the row names; other programs end each row with a separator.
        return ["", *cells] if typical_row[-1] or not _is_id_heading(cells[0]) else [*cells, ""]
    return cells[:width] if len(cells) >= width and not any(cells[width:]) else []


def _is_id_heading(cell: str) -> bool:
    return not cell or get_role(cell) in ID_ROLES


def _is_unambiguous_header(cells: list[str]) -> bool:
    if not cells[0]:
        return all(cells[1:]) and not any(map(is_numeric_text, cells)) and not find_duplicate_names(cells)
    return get_role(cells[0]) in ID_ROLES


def _is_row(text: str, dialect: Dialect, width: int) -> bool:
    """Return whether a line that starts with ``#`` is a row rather than a comment."""
    return dialect.count_cells(text) == width and any(dialect.split_cells(text)[1:])


def _is_data_row(header: list[str], first_row: list[str]) -> bool:
    """Return whether ``header`` is a row of values. Integers alone are not evidence, since they may be IDs."""
    if get_role(header[0]) is not None:
        return False
    numbers = list(filter(is_numeric_text, header[:SAMPLE_SIZE]))
    if 2 * len(numbers) < max(1, sum(map(is_numeric_text, first_row[:SAMPLE_SIZE]))):
        return False
    has_same_stem = re.sub(r"\d", "", header[0]) == re.sub(r"\d", "", first_row[0])
    return has_same_stem or bool(find_duplicate_names(numbers)) or not all(map(str.isdigit, numbers))

"""Interpretation of a table cell as a number, a missing value or text."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from probfs.runtime.types import Array, Floats, Mask

#: The lower-case codes that mean a missing value in any cell.
MISSING_LABELS = frozenset({"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "missing", "?"})
_PLACEHOLDERS = {"none", "-", "--", "–", "—", ".", "\\n"}
_PRINTED_NANS = {"-nan", "+nan", "1.#ind", "-1.#ind", "1.#qnan"}
#: The codes that mean a missing number. As labels, "None" (a treatment) and "-" (a receptor status) are classes.
MISSING_NUMBERS = MISSING_LABELS | _PLACEHOLDERS | _PRINTED_NANS

_NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?)", re.ASCII)
_SWAP_DECIMAL_MARKS = str.maketrans(",.", ".,")
_FORMATTED_NUMBER = re.compile(
    r"""[<>(+−-]?\s?
    ( \d{1,3} ([,.'\s]\d{3})+ ([.,]\d+)?    # 1,234.5
    | \d+ [.,]\d+ \s?[^\d\s.,]*             # 1,5 or 1.5 mg
    | \d+                                   # (12) or 12%
    ) [%)-]?""",
    re.VERBOSE,
)
_FAILED_MEASUREMENT = re.compile(r"#[\w/]+[!?]|err(or)?|n\.?d\.?|<?\s?b?l?lo[dq]", re.IGNORECASE)


def parse_numbers(cells: Sequence[str] | Array, decimal_mark: str = ".") -> tuple[Floats, Mask]:
    """Return each cell's number or NaN, and a mask of the cells that are neither numbers nor missing."""
    tokens = [str(cell).strip().lower() for cell in cells]
    is_missing = np.array([token in MISSING_NUMBERS for token in tokens], dtype=bool)
    if decimal_mark == ",":
        # Swapping the marks makes a point invalid, since it may be a thousands separator.
        tokens = [token.translate(_SWAP_DECIMAL_MARKS) for token in tokens]
    matches = map(_NUMBER.fullmatch, [token.replace("−", "-") for token in tokens])
    numbers = np.array([float(match[0]) if match else np.nan for match in matches])
    return numbers, np.isnan(numbers) & ~is_missing


def format_cell(value: object) -> str:
    """Format a DataFrame or workbook value as cell text: empty if it is missing, and ``3`` for 3.0."""
    if isinstance(value, str):
        return value.strip()
    if pd.isna(value) is True:
        return ""
    return str(value).removesuffix(" 00:00:00").removesuffix(".0")


def format_cells(values: object) -> list[str]:
    """Format one value, or an iterable of values, with `format_cell`."""
    if isinstance(values, Iterable) and not isinstance(values, str):
        return list(map(format_cell, values))
    return [format_cell(values)]


def is_numeric_text(cell: str) -> bool:
    """Return whether a cell is a number in any notation, even an unparsable one: ``1,234``, ``<0.5``."""
    return _FORMATTED_NUMBER.fullmatch(cell) is not None


def is_measurement_text(cell: str) -> bool:
    """Return whether a cell is numeric text or marks a failed measurement: ``ND``, ``#DIV/0!``."""
    return is_numeric_text(cell) or _FAILED_MEASUREMENT.fullmatch(cell) is not None

"""Parsing of delimited lines into numbers and text, by a compiled scanner.

pyarrow's CSV reader is many times slower on a wide table, and about half as fast on a tall one.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal

import numpy as np
import pandas as pd

from probfs.data.annotations.cells import parse_numbers
from probfs.matrix.blocks import BLOCK_SIZE, split_range
from probfs.matrix.view import compress_indices
from probfs.runtime.jit import jit
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Array, Floats, Ints, Mask

# Terminates each line. `read_lines` rejects this byte, whereas a quoted cell may contain a line break.
_TERMINATOR = 0
_QUOTE, _SPACE, _PLUS, _MINUS, _ZERO, _NINE, _EXPONENT_MARK = b'" +-09e'
_LOWER_CASE_BIT = 0x20
# The bytes of a cell of up to this length are packed into one integer key.
_MAX_KEY_LENGTH = 7

# numba converts a mix of signed and unsigned integers to float, so these constants are unsigned.
_BASE = np.uint64(10)
_HALF_WIDTH = np.uint64(32)
_LOW_HALF_MASK = np.uint64(2**32 - 1)
_HIGHEST_BIT = np.uint64(2**63)
_MAX_EXTENSIBLE_MANTISSA = np.uint64(10**18 - 1)
_MAX_EXACT_MANTISSA = np.uint64(2**53)
_MAX_PRODUCT_ERROR = np.uint64(4)

_EXACT_POWERS = np.array([float(10**exponent) for exponent in range(23)])
_MAX_EXPONENT = 250
# Each power of ten is approximated by a 64-bit mantissa times a scale that is a power of two.
_POWERS = np.array([Fraction(10) ** exponent for exponent in range(-_MAX_EXPONENT, _MAX_EXPONENT + 1)])
_POWER_SCALES = 2.0 ** (np.frexp(_POWERS.astype(float))[1] - 64)
_POWER_MANTISSAS = (_POWERS // list(map(Fraction, _POWER_SCALES))).astype(np.uint64)


def allocate_cells(row_count: int, column_count: int) -> tuple[Floats, Mask]:
    """Allocate the numbers of a table, and the mask of its text cells."""
    # The longer axis is usually the features. If it is contiguous, X needs no transposing copy.
    order: Literal["C", "F"] = "F" if row_count > column_count else "C"
    return np.empty((row_count, column_count), order=order), np.zeros((row_count, column_count), bool, order)


def parse_lines(
    lines: Sequence[str],
    width: int,
    *,
    separator: str,
    decimal_mark: str,
    has_quoting: bool,
    text_columns: Sequence[int],
    number_columns: Sequence[int],
    unquote_cell: Callable[[str], str],
    check_width: Callable[[int, int], object],
) -> tuple[Floats, Mask, list[list[str]]]:
    """Parse lines of ``width`` cells, in cache-sized blocks on several threads.

    Parameters
    ----------
    has_quoting : bool
        Whether a separator within quotes is part of its cell.
    text_columns, number_columns : sequence of int
        The ascending indices of the columns to return as text and as numbers. They may overlap.
    unquote_cell : callable
        Removes a cell's padding and quotes.
    check_width : callable
        Called with the index and the cell count of each line of another width. It must raise for a short line.

    Returns
    -------
    numbers, is_text : ndarray of shape (n_lines, n_number_columns)
        As in `parse_numbers`.
    text : list of list of str
        The cells of each of ``text_columns``.
    """
    number_indexer = compress_indices(np.array(number_columns))
    is_text_column = np.zeros(width, bool)
    is_text_column[list(text_columns)] = True
    is_number_column = np.zeros(width, bool)
    is_number_column[number_indexer] = True
    output_columns = np.cumsum(is_number_column) - 1
    numbers, is_text = allocate_cells(len(lines), len(number_columns))
    syntax = (ord(separator), ord(decimal_mark), has_quoting)

    def parse_block(block: slice) -> Array:
        text = chr(_TERMINATOR).join([*lines[block], ""]).encode()
        values = np.empty((block.stop - block.start, width))
        widths = np.empty(len(values), np.intp)
        deferred = np.empty((values.size, 5), np.intp)
        count = _scan_lines(np.frombuffer(text, np.uint8), *syntax, is_text_column, values, widths, deferred)
        for row in np.flatnonzero(widths != width).tolist():
            check_width(block.start + row, int(widths[row]))
        rows, columns, starts, stops, keys = deferred[:count].T
        # Each distinct token, such as NA, is decoded and parsed once.
        codes, unique_keys = pd.factorize(keys)
        occurrences = np.empty(len(unique_keys), np.intp)
        occurrences[codes] = np.arange(count)
        bounds = zip(starts[occurrences].tolist(), stops[occurrences].tolist(), strict=True)
        tokens = np.array([unquote_cell(text[start:stop].decode()) for start, stop in bounds], object)
        is_value = is_number_column[columns]
        is_parsed = np.zeros(len(tokens), bool)
        is_parsed[codes[is_value]] = True
        is_text_token = np.zeros(len(tokens), bool)
        token_values = np.empty(len(tokens))
        token_values[is_parsed], is_text_token[is_parsed] = parse_numbers(tokens[is_parsed], decimal_mark)
        values[rows, columns] = token_values[codes]
        numbers[block] = values[:, number_indexer]
        is_text_value = is_value & is_text_token[codes]
        is_text[block][rows[is_text_value], output_columns[columns[is_text_value]]] = True
        return tokens[codes[is_text_column[columns]]].reshape(len(values), len(text_columns))

    cells = np.concatenate(map_threads(parse_block, split_range(len(lines), 1 + 2 * BLOCK_SIZE // width)))
    return numbers, is_text, cells.T.tolist()


@jit
def _scan_lines(
    text: Array,
    separator: int,
    decimal_mark: int,
    has_quoting: bool,
    is_text_column: Mask,
    values: Floats,
    widths: Ints,
    deferred: Ints,
) -> int:
    """Fill ``values`` and ``widths``, and return the number of cells that are deferred to the caller.

    Those are the cells of text columns, and all others that are not plain numbers. Each gets a row of
    ``deferred``: its row, column, start, stop, and a key that only cells with equal bytes share.
    """
    offset = 0
    deferred_count = 0
    for row in range(len(values)):
        column = 0
        has_next_cell = True
        while has_next_cell:
            while text[offset] == _SPACE:
                offset += 1
            start = offset
            is_quoted = text[offset] == _QUOTE
            # In a comma-separated file, only a quoted cell can have a decimal comma.
            cell_mark = decimal_mark if is_quoted or decimal_mark != separator else -1
            value, offset = _parse_float(text, offset + is_quoted, cell_mark)
            if is_quoted and text[offset] == _QUOTE:
                offset += 1
            elif is_quoted:
                value = np.nan
            if np.isnan(value) or (text[offset] != separator and text[offset] != _TERMINATOR):
                value = np.nan
                offset = _find_cell_end(text, start, separator, has_quoting and is_quoted)
            if column < len(is_text_column):
                values[row, column] = value
                if is_text_column[column] or np.isnan(value):
                    key = 0
                    for index in range(start, offset if offset - start <= _MAX_KEY_LENGTH else start):
                        key = 256 * key + int(text[index])
                    deferred[deferred_count, 0] = row
                    deferred[deferred_count, 1] = column
                    deferred[deferred_count, 2] = start
                    deferred[deferred_count, 3] = offset
                    deferred[deferred_count, 4] = key if offset - start <= _MAX_KEY_LENGTH else -offset
                    deferred_count += 1
            has_next_cell = text[offset] != _TERMINATOR
            column += 1
            offset += 1
        widths[row] = column
    return deferred_count


@jit
def _find_cell_end(text: Array, offset: int, separator: int, is_in_quotes: bool) -> int:
    while is_in_quotes:
        offset += 1
        while text[offset] != _QUOTE and text[offset] != _TERMINATOR:
            offset += 1
        if text[offset] == _TERMINATOR:
            break
        offset += 1
        is_in_quotes = text[offset] == _QUOTE
    while text[offset] != separator and text[offset] != _TERMINATOR:
        offset += 1
    return offset


@jit
def _parse_float(text: Array, offset: int, decimal_mark: int) -> tuple[float, int]:
    """Return the number that starts at ``offset``, or NaN, and the offset of its end."""
    sign = -1.0 if text[offset] == _MINUS else 1.0
    offset += sign < 0
    start = offset
    mark_offset = -1
    mantissa = np.uint64(0)
    is_in_range = True
    while True:
        byte = text[np.uint64(offset)]  # An unsigned index avoids numba's check for negative indices.
        if _ZERO <= byte <= _NINE:
            is_in_range &= bool(mantissa <= _MAX_EXTENSIBLE_MANTISSA)
            mantissa = _BASE * mantissa + np.uint64(byte - _ZERO)
        elif byte == decimal_mark and mark_offset < 0:
            mark_offset = offset
        else:
            break
        offset += 1
    if not is_in_range or offset - start == (mark_offset >= 0):
        return np.nan, offset
    exponent = 0 if mark_offset < 0 else mark_offset + 1 - offset
    if byte | _LOWER_CASE_BIT == _EXPONENT_MARK:
        is_negative = text[offset + 1] == _MINUS
        offset += 1 + (is_negative or text[offset + 1] == _PLUS)
        start = offset
        magnitude = 0
        while _ZERO <= text[offset] <= _NINE and magnitude <= _MAX_EXPONENT:
            magnitude = 10 * magnitude + int(text[offset]) - _ZERO
            offset += 1
        if offset == start:
            return np.nan, offset
        exponent += -magnitude if is_negative else magnitude
    return sign * _round_to_float(mantissa, exponent), offset


@jit
def _round_to_float(mantissa: np.uint64, exponent: int) -> float:
    """Return ``mantissa * 10**exponent`` rounded as by ``float``, or NaN if 64 bits cannot decide the rounding."""
    if not mantissa or not exponent:
        return float(mantissa)
    if mantissa <= _MAX_EXACT_MANTISSA and -len(_EXACT_POWERS) < exponent < 0:
        return float(mantissa) / _EXACT_POWERS[-exponent]  # Both operands are exact, so it rounds once.
    if not -_MAX_EXPONENT <= exponent <= _MAX_EXPONENT:
        return np.nan
    scale = _POWER_SCALES[exponent + _MAX_EXPONENT] * 2.0**64
    power = _POWER_MANTISSAS[exponent + _MAX_EXPONENT]
    while mantissa < _HIGHEST_BIT:
        mantissa += mantissa
        scale /= 2
    # The upper 64 bits of the 128-bit product, too low by less than _MAX_PRODUCT_ERROR.
    high = mantissa >> _HALF_WIDTH
    product = high * (power >> _HALF_WIDTH) + (high * (power & _LOW_HALF_MASK) >> _HALF_WIDTH)
    product += (mantissa & _LOW_HALF_MASK) * (power >> _HALF_WIDTH) >> _HALF_WIDTH
    return float(product) * scale if float(product) == float(product + _MAX_PRODUCT_ERROR) else np.nan

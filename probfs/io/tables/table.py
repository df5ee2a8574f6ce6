"""`Table`: the common form of delimited files, workbook sheets and DataFrames."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np

from probfs.data.annotations.headings import ID_ROLES, Role, get_roles
from probfs.runtime.types import Floats, Mask

# Measurements can run 1, 2, 3 by chance, so a row counter needs this many rows.
_MIN_FIRST_COUNTER_LENGTH = 8
_MIN_OTHER_COUNTER_LENGTH = 50


@attrs.frozen(eq=False, kw_only=True, slots=False)
class Table(ABC):
    """Cells under a header. Numbers are parsed eagerly, and text is extracted on request.

    Attributes
    ----------
    source : str
        The file name, for messages.
    header : list of str
    numbers : ndarray of shape (n_rows, n_columns)
        NaN where a cell is missing or text.
    is_text : ndarray of bool of shape (n_rows, n_columns)
    line_numbers : list of int
        The line of each row in the file.
    notes : list of str
        Sentences on how the file was read.
    """

    source: str
    header: list[str]
    numbers: Floats
    is_text: Mask
    line_numbers: list[int]
    notes: list[str]

    @abstractmethod
    def get_row(self, index: int) -> list[str]:
        """Return the text of a row's cells, without padding."""

    @abstractmethod
    def get_column(self, index: int) -> list[str]:
        """Return the text of a column's cells, without padding."""

    def get_columns(self, indices: Sequence[int]) -> list[list[str]]:
        """Return several columns. A subclass may extract them in one pass."""
        return [self.get_column(index) for index in indices]

    @cached_property
    def roles(self) -> list[Role | None]:
        """The role of each heading."""
        return get_roles(self.header)

    def is_row_counter(self, index: int) -> bool:
        """Return whether a column only numbers the rows. Under a heading such as ``patient``, 1, 2, 3 are IDs."""
        if self.roles[index] is Role.ROW_COUNTER:
            return not self.is_text[:, index].any()
        values = self.numbers[:, index]
        min_length = _MIN_FIRST_COUNTER_LENGTH if index == 0 else _MIN_OTHER_COUNTER_LENGTH
        if self.roles[index] in ID_ROLES or len(values) < min_length:
            return False
        return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


class InvalidCells(NamedTuple):
    """The row and column of the first invalid cell, and the number of invalid cells."""

    row: int
    column: int
    total: int


def find_invalid_cells(numbers: Floats, is_text: Mask) -> InvalidCells | None:
    """Find the cells that are text or infinite. Return None if there are none."""
    is_invalid = np.isinf(numbers)
    is_invalid |= is_text
    if not is_invalid.any():
        return None
    row, column = divmod(int(is_invalid.argmax()), is_invalid.shape[1])
    return InvalidCells(row, column, int(is_invalid.sum()))

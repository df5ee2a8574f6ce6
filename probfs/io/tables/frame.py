"""A DataFrame as a `Table`."""

import attrs
import numpy as np
import pandas as pd

from probfs.data.annotations.cells import format_cells, parse_numbers
from probfs.io.decoding.scanner import allocate_cells
from probfs.io.limits import check_cell_count
from probfs.io.tables.table import Table
from probfs.matrix.view import compress_indices
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Mask


@attrs.frozen(eq=False, kw_only=True, slots=False)
class FrameTable(Table):
    """A Table whose first columns are a DataFrame's index levels, as in the file that ``to_csv`` writes."""

    _levels: pd.DataFrame
    _frame: pd.DataFrame

    def get_row(self, index: int) -> list[str]:
        return format_cells([*self._levels.iloc[index], *self._frame.iloc[index]])

    def get_column(self, index: int) -> list[str]:
        column = index - self._levels.shape[1]
        return format_cells(self._levels.iloc[:, index] if column < 0 else self._frame.iloc[:, column])


def convert_frame(frame: pd.DataFrame, source: str) -> Table:
    """Convert a DataFrame to a Table that is named ``source`` in messages."""
    if frame.empty:
        raise InputError(f"There are no values in {source}. Pass one with rows and columns.")
    check_cell_count(frame.size, source)
    level_count = frame.index.nlevels
    levels = pd.DataFrame({level: frame.index.get_level_values(level) for level in range(level_count)})
    numbers, is_text = allocate_cells(len(frame), level_count + frame.shape[1])
    _fill_cells(numbers[:, :level_count], is_text[:, :level_count], levels)
    _fill_cells(numbers[:, level_count:], is_text[:, level_count:], frame)
    return FrameTable(
        source=source,
        header=format_cells([*frame.index.names, *frame.columns]),
        numbers=numbers,
        is_text=is_text,
        line_numbers=list(range(1, len(frame) + 1)),
        notes=[],
        levels=levels,
        frame=frame,
    )


def _fill_cells(numbers: Floats, is_text: Mask, frame: pd.DataFrame) -> None:
    """Parse the cells of ``frame`` into ``numbers`` and ``is_text``."""
    is_numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
    numeric_columns = compress_indices(np.flatnonzero(is_numeric))
    numbers[:, numeric_columns] = frame.iloc[:, numeric_columns].to_numpy(dtype=float, na_value=np.nan)
    cells = frame.iloc[:, ~is_numeric].to_numpy(dtype=object)
    codes, tokens = pd.factorize(cells.ravel(), use_na_sentinel=False)
    token_values, is_text_token = parse_numbers(tokens)
    numbers[:, ~is_numeric] = token_values[codes].reshape(cells.shape)
    is_text[:, ~is_numeric] = is_text_token[codes].reshape(cells.shape)

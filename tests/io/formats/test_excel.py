"""Excel workbooks."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from probfs import InputError, read
from tests.io.writers import write_workbook


def test_annotations_on_another_sheet_are_joined(write_file, study, outcome):
    genes = pd.DataFrame({"type": list("aabb")}, study.columns)
    path = write_file(
        write_workbook(about=genes, clinic=outcome[::-1].to_frame(), values=study.T.rename_axis(None))
    )
    for data in (read(path), read(study, path)):
        assert_array_equal(data.X, study)
        assert list(data.y) == list(outcome)


def test_error_cells_are_missing_and_integer_names_have_no_decimals(write_file, study):
    table = study.T.astype(object).set_axis(pd.Index([7157, 4609, 2638, 3397], name="gene"))
    table.iloc[1, 2] = "#DIV/0!"
    data = read(write_file(write_workbook(v=table)))
    assert data.feature_names == ["7157", "4609", "2638", "3397"]
    assert np.argwhere(np.isnan(data.X)).tolist() == [[2, 1]]
    assert any(note.startswith("1 cells hold an error") for note in data.notes)


def test_two_sheets_of_values_require_the_sheet_argument(write_file, study):
    path = write_file(write_workbook(raw=study, doubled=2 * study))
    with pytest.raises(InputError, match=r"'raw', 'doubled'.*sheet='raw'"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'log'"):
        read(path, sheet="log")
    assert_array_equal(read(path, sheet="Doubled").X, 2 * study)


def test_text_cell_error_has_the_workbook_row_number(write_file, study):
    with pytest.raises(InputError, match="sheet 'v', line 4, column 'GC', row 's3': 'low'"):
        read(write_file(write_workbook(v=study.assign(GC=["low", 1, 2, 3, 4, 5]))))

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from probfs import InputError
from probfs.matrix.validation import check_matrix

X = np.array([[0.0, 1, 0], [1, 0, 0], [1, 1, 0], [0, 0, 1]])

INPUTS = {
    "list": X.tolist(),
    "bool": X > 0,
    "float16": X.astype(np.float16),
    "longdouble": X.astype(np.longdouble),
    "big-endian": X.astype(">f8"),
    "object": X.astype(object),
    "masked": np.ma.masked_invalid(X),
    "coo": sparse.coo_matrix(X),
    "sparse bool": sparse.csc_array(X > 0),
    "repeated entries": sparse.csr_array(([1, 0.5, 0.5, 1, 1, 1], [1, 0, 0, 1, 0, 2], [0, 1, 3, 5, 6])),
    "mixed table": pd.DataFrame(X).astype({0: bool, 1: "Int64"}),
    "sparse table": pd.DataFrame(X).astype(pd.SparseDtype(float, 0)),
    "sparse table with fill_value 1": pd.DataFrame(X).astype(pd.SparseDtype(float, 1)),
}


@pytest.mark.parametrize("name", INPUTS)
def test_every_input_type_converts_to_a_supported_dtype(name):
    actual = check_matrix(INPUTS[name])
    assert actual.dtype in (np.float64, np.float32, np.uint8)
    if sparse.issparse(actual):
        assert actual.nnz == X.sum()
        actual = actual.toarray()
    assert_array_equal(actual, X)


def test_usable_input_is_not_copied_and_narrow_input_stays_narrow():
    for matrix in X, X.T, X.astype(np.float32), X.astype(np.int16):
        assert np.shares_memory(check_matrix(matrix), matrix)
        assert np.shares_memory(check_matrix(pd.DataFrame(matrix, copy=False)), matrix)
    for matrix in X > 0, X.astype(np.float16):
        assert check_matrix(matrix).nbytes <= 2 * matrix.nbytes


@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize(("value", "pattern"), [(np.nan, "NaN"), (-np.inf, "-inf"), (1e200, r"1e\+200")])
def test_an_invalid_value_is_located(convert, value, pattern, monkeypatch):
    monkeypatch.setattr("probfs.matrix.validation.STREAM_BLOCK_SIZE", 6)
    invalid = X.copy()
    invalid[3, 1] = value
    with pytest.raises(InputError, match=f"{pattern} at sample 3, feature 1"):
        check_matrix(convert(invalid))


def test_every_missing_value_representation_is_located():
    table = pd.DataFrame({"a": [1.0, 2.0], "b": [3.0, np.nan]}, index=["s1", "s2"])
    for matrix in table, table.astype("Int64"), table.astype(object), table.astype(pd.SparseDtype(float)):
        with pytest.raises(InputError, match="NaN at sample 's2', feature 'b'"):
            check_matrix(matrix)
    with pytest.raises(InputError, match="NaN at sample 0, feature 1"):
        check_matrix(np.ma.masked_equal([[1, -999]], -999))


def test_allow_nan_rejects_infinity_and_accepts_large_float32():
    assert np.isnan(check_matrix([[np.nan, 1.0]], allow_nan=True)[0, 0])
    with pytest.raises(InputError, match="inf at sample 0, feature 1"):
        check_matrix([[np.nan, np.inf]], allow_nan=True)
    assert check_matrix(np.full((2, 2), 1e30, np.float32)).dtype == np.float32


@pytest.mark.parametrize("column", [["P", "A"], pd.to_datetime(["2020", "2021"]), [1j, 2]])
def test_a_non_numeric_column_is_named(column):
    for table in pd.DataFrame({"gene": [1.0, 2.0], "call": column}), pd.DataFrame({"call": column}):
        with pytest.raises(InputError, match=r"other values in 'call'\."):
            check_matrix(table)

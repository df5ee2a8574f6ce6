import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from probfs.matrix.blocks import to_dense
from probfs.matrix.column_blocks import map_column_blocks
from probfs.matrix.view import MatrixView

X = np.random.default_rng(0).poisson([0, 0, 0.1, 3] * 250, (600, 1000)).astype(np.float32)
X[5] = 0


@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array])
def test_the_blocks_are_the_columns_in_order(convert, monkeypatch):
    monkeypatch.setattr("probfs.matrix.column_blocks._MAX_BLOCK_SIZE", 4000)
    blocks = map_column_blocks(to_dense, convert(X))
    assert len(blocks) > 30
    assert_array_equal(np.hstack(blocks), X)


@pytest.mark.parametrize("columns", [np.arange(3, 1000, 2), np.arange(1000)[::-1]])
@pytest.mark.parametrize("convert", [sparse.csr_array, sparse.csc_array])
def test_a_view_gives_its_own_rows_and_columns(convert, columns, monkeypatch):
    monkeypatch.setattr("probfs.matrix.column_blocks._MAX_BLOCK_SIZE", 4000)
    rows = np.random.default_rng(0).permutation(600)[:400]
    assert_array_equal(
        np.hstack(map_column_blocks(to_dense, MatrixView(convert(X), rows, columns))), X[rows][:, columns]
    )

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from probfs import InputError
from probfs.matrix.blocks import BLOCK_SIZE, map_blocks, map_dense_blocks, split_range, to_dense
from probfs.matrix.products import multiply_rows
from probfs.runtime.threads import limit_threads
from probfs.testing.variants import STORAGE_CONVERTERS

X = np.random.default_rng(0).poisson(0.5, (50, 4001)).astype(float)
parametrize_layouts = pytest.mark.parametrize(
    "convert", [np.asarray, *STORAGE_CONVERTERS.values()], ids=["dense", *STORAGE_CONVERTERS]
)


@given(st.integers(0, 50), st.integers(1, 60))
def test_slices_cover_the_range_once(length, width):
    parts = [range(span.start, span.stop) for span in split_range(length, width)]
    assert [index for part in parts for index in part] == list(range(length))
    assert all(0 < len(part) <= width for part in parts)


@parametrize_layouts
def test_blocks_reassemble_the_matrix_for_any_thread_count(convert):
    blocks = map_blocks(to_dense, convert(X))
    assert len(blocks) > 1
    assert_array_equal(np.hstack(blocks), X)
    with limit_threads(1):
        assert map_blocks(np.shape, convert(X)) == [block.shape for block in blocks]


@parametrize_layouts
def test_dense_blocks_are_small_and_float64(convert):
    blocks = map_dense_blocks(lambda block: block, convert(X))
    assert_array_equal(np.hstack(blocks), X, strict=True)
    assert max(block.size for block in blocks) <= BLOCK_SIZE


@parametrize_layouts
@pytest.mark.parametrize("shape", [(50,), (3, 50)])
def test_products_have_double_precision(convert, shape):
    vectors = np.random.default_rng(1).random(shape)
    assert_allclose(multiply_rows(convert(X), vectors), vectors @ X, rtol=1e-12, strict=True)


def test_to_dense_avoids_a_copy_and_rejects_oversized_input():
    assert to_dense(X) is X
    with pytest.raises(InputError, match=r"2\.0 GiB\. Select features first"):
        to_dense(sparse.csr_array((2**14, 2**14)))

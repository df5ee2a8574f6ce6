"""Round trips and corruption for tabular files, and objects in memory."""

import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from probfs import InputError, read
from tests.io.corruption import assert_no_misread, count_edited_cells
from tests.io.writers import WRITERS

EXAMPLE_SETTINGS = settings(
    max_examples=40, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@EXAMPLE_SETTINGS
@given(
    names=st.lists(st.text('ab1 ,;"µ-', max_size=5).map("g{}0".format), min_size=2, max_size=5, unique=True),
    seed=st.integers(0, 99),
)
def test_round_trip(write_file, write, names, seed):
    values = np.random.default_rng(seed).lognormal(size=(4, len(names)))
    values[values > 5] = np.nan
    frame = pd.DataFrame(
        values, pd.Index(["s2", "007", "s1", "x-1"], name="sample"), pd.Index(names, name="gene")
    )
    data = read(write_file(write(frame)))
    assert (data.sample_ids, data.feature_names) == (list(frame.index), names)
    assert_allclose(data.X, values, rtol=1e-12)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
@EXAMPLE_SETTINGS
@given(position=st.floats(0, 1), length=st.sampled_from([0, 1, 9, 10**6]), inserted=st.binary(max_size=2))
def test_corruption_is_rejected_or_leaves_other_cells_unchanged(
    write_file, study, write, position, length, inserted
):
    content = write(study)
    start = int(position * len(content))
    expected = read(write_file(content))
    with contextlib.suppress(InputError):
        actual = read(write_file(content[:start] + inserted + content[start + length :]))
        removed = content[start : start + length] if start + length < len(content) else b""
        assert_no_misread(
            expected, actual, count_edited_cells(removed.decode("latin-1"), inserted.decode("latin-1"))
        )


def test_dataframe_is_read_in_any_layout(study, outcome):
    table = study.astype({"GC": "Float64"}).join(outcome.astype("category"))
    for frame in (table, table.T, table.reset_index()):
        data = read(frame)
        assert_array_equal(data.X, study)
        assert (data.sample_ids, list(data.y)) == (list(study.index), list(outcome))


def test_sparse_anndata_stays_sparse(study, outcome):
    anndata = pytest.importorskip("anndata")
    values = study.clip(lower=0).assign(code=[1.0, 0, 0, 1, 1, 0])
    adata = anndata.AnnData(sparse.csr_matrix(values), outcome.to_frame(), pd.DataFrame(index=values.columns))
    data = read(adata, label="code", ignore=["GC", "s1"]).keep_samples([0, 1, 2])
    expected = values.drop(index="s1", columns=["GC", "code"])[:3]
    assert sparse.issparse(data.columns(["ID1"]))
    assert list(data.y) == ["1", "0", "1"]
    assert_array_equal(data.to_frame().sparse.to_dense(), expected)
    assert read(adata, columns="^(TP|GC)").feature_names == ["TP53", "GC"]

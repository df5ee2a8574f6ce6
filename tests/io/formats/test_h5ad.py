import gzip
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse

from probfs import InputError, read

anndata = pytest.importorskip("anndata")
h5py = pytest.importorskip("h5py")
pytestmark = pytest.mark.filterwarnings("ignore:.*names are not unique")

COUNTS = np.array([[0, 1, 2], [3, 0, 0], [0, 0, 5]], dtype=np.float32)


def build_anndata():
    obs = pd.DataFrame({"kind": pd.Categorical([1, None, 2]), "depth": np.float32([0.1, 2, np.nan])})
    unfiltered = anndata.AnnData(sparse.csr_matrix(COUNTS), obs.set_axis(["007", "b", "b"]))
    unfiltered.var_names = ["g", "g", "h"]
    adata = unfiltered[:, :2].copy()
    adata.raw = unfiltered
    adata.layers["doubled"] = 2 * COUNTS[:, :2]
    return adata


@pytest.fixture(scope="module")
def serialize_anndata(tmp_path_factory):
    """Return the bytes of an AnnData's file, after ``modify_file`` has modified the open file."""
    path = tmp_path_factory.mktemp("h5ad") / "data.h5ad"

    def serialize_anndata(adata, modify_file=lambda file: None):
        adata.write_h5ad(path)
        with h5py.File(path, "r+") as file:
            modify_file(file)
        return path.read_bytes()

    return serialize_anndata


def convert_to_dense(X):
    return X.toarray() if sparse.issparse(X) else X


@pytest.mark.parametrize("layer", [None, "raw"])
def test_pbmc_file_matches_anndata(shared, layer):
    path = shared / "files/h5ad/10x_pbmc68k_reduced.h5ad"
    data = read(path, label="bulk_labels", layer=layer)
    expected_adata = anndata.read_h5ad(path)
    assert (data.X.shape, data.X.dtype, len(set(data.y))) == ((700, 765), np.float32, 10)
    assert sparse.issparse(data.X) == (layer == "raw")
    np.testing.assert_array_equal(
        convert_to_dense(data.X), convert_to_dense(expected_adata.raw.X if layer else expected_adata.X)
    )
    assert data.y.tolist() == expected_adata.obs["bulk_labels"].tolist()


@pytest.mark.parametrize(
    ("layer", "expected"), [(None, COUNTS[:, :2]), ("doubled", 2 * COUNTS[:, :2]), ("raw", COUNTS)]
)
def test_layer_is_read_from_files_and_objects(read_content, serialize_anndata, write_file, layer, expected):
    content = serialize_anndata(build_anndata())
    objects = build_anndata(), anndata.read_h5ad(write_file(content), backed="r")
    for data in [
        *(read_content(file_content, layer=layer) for file_content in (content, gzip.compress(content))),
        *(read(adata, layer=layer, require_labels=False) for adata in objects),
    ]:
        np.testing.assert_array_equal(convert_to_dense(data.X), expected, strict=True)
        assert data.feature_names == ["g", "g (2)", "h"][: expected.shape[1]]
        assert data.sample_ids == ["007", "b", "b (2)"]
        assert data.annotations.to_dict("list") == {"kind": ["1", "", "2"], "depth": ["0.1", "2", ""]}


@pytest.mark.filterwarnings("ignore")
def test_file_from_before_anndata_0_7_is_read(read_content, tmp_path):
    path = tmp_path / "old.h5ad"
    with h5py.File(path, "w") as file:
        file["obs"] = np.array([("a", 1), ("b", 0), ("c", 1)], [("index", "S1"), ("kind", "i1")])
        file["var"] = file["raw.var"] = np.array([("f",), ("g",), ("h",)], [("index", "S1")])
        file["X"] = -COUNTS
        file["uns/kind_categories"] = np.array(["B", "T"], "S1")
        for part in ("data", "indices", "indptr"):
            file[f"raw.X/{part}"] = getattr(sparse.csr_matrix(COUNTS), part)
        file["raw.X"].attrs.update(h5sparse_format="csr", h5sparse_shape=(3, 3))
    data = read(path, label="kind", layer="raw")
    assert (data.sample_ids, data.feature_names, data.y.tolist()) == ([*"abc"], [*"fgh"], [*"TBT"])
    np.testing.assert_array_equal(data.X.toarray(), COUNTS)
    np.testing.assert_array_equal(read(path, label="kind").X, -COUNTS)


def test_only_the_requested_matrix_is_read(read_content, serialize_anndata):
    X = sparse.eye_array(20_000, format="csr", dtype=np.float32)
    content = serialize_anndata(
        anndata.AnnData(X), lambda file: file.create_dataset("layers/dense", X.shape, "f4")
    )
    tracemalloc.start()
    data = read_content(content)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (data.X != X).nnz == 0
    assert peak < 100 * 2**20


def replace_by_oversized_array(key, shape):
    def modify_file(file):
        del file[key]
        file.create_dataset(key, shape, "f4", chunks=True)

    return modify_file


@pytest.mark.parametrize(
    ("modify_file", "message"),
    [
        (
            replace_by_oversized_array("X", (10**6, 10**6)),
            "'X' is 1000000 x 1000000, but there are 3 samples",
        ),
        (replace_by_oversized_array("X/data", (10**11,)), "the limit is"),
        (replace_by_oversized_array("obs/depth", (10**11,)), "the limit is"),
        (lambda file: file["X/indices"].__setitem__(0, 99), "corrupt"),
        (lambda file: file["X/data"].__setitem__(0, np.inf), r"sample '007' has an infinite 'g'"),
        (lambda file: file.pop("X"), "`layer` with one of 'doubled', 'raw'"),
        (lambda file: file.pop("obs"), "HDF5 but not h5ad"),
    ],
)
def test_invalid_file_is_rejected(read_content, serialize_anndata, modify_file, message):
    with pytest.raises(InputError, match=f"study.*{message}"):
        read_content(serialize_anndata(build_anndata(), modify_file))


def test_missing_anndata_error_names_the_extra(read_content, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(InputError, match=r'pip install "\.\[h5ad\]"'):
        read_content(b"\x89HDF\r\n\x1a\n")


@given(
    arrays(
        st.sampled_from(["f4", "f8", "i4"]), array_shapes(min_dims=2, max_dims=2), elements=st.integers(0, 9)
    ),
    st.sampled_from([np.asarray, sparse.csr_matrix, sparse.csc_matrix]),
)
def test_round_trip(read_content, serialize_anndata, X, convert):
    actual = read_content(serialize_anndata(anndata.AnnData(convert(X)))).X
    np.testing.assert_array_equal(convert_to_dense(actual), X)
    assert actual.dtype == (np.float32 if X.dtype == np.float32 else np.float64)
    assert getattr(actual, "format", None) == getattr(convert(X), "format", None)


@given(st.data())
def test_truncated_or_incomplete_file_is_rejected(read_content, serialize_anndata, data):
    def remove_element(file):
        keys = []
        file.visit(keys.append)
        del file[data.draw(st.sampled_from([key for key in keys if key.startswith(("X", "obs/", "var/"))]))]

    valid_content = serialize_anndata(build_anndata())
    for corrupt_content in (
        valid_content[: data.draw(st.integers(4, len(valid_content) // 2))],
        serialize_anndata(build_anndata(), remove_element),
    ):
        with pytest.raises(InputError, match="study"):
            read_content(corrupt_content)

import numpy as np
import pandas as pd
import pytest

from probfs import read


@pytest.fixture
def study():
    """Six samples x four genes, in eighths so that every value is exact as text."""
    values = np.random.default_rng(0).integers(-400, 400, size=(6, 4)) / 8
    samples = pd.Index(["s3", "s1", "007", "s2", "s6", "s5"], name="sample")
    return pd.DataFrame(values, index=samples, columns=pd.Index(["TP53", "NA", "GC", "ID1"], name="gene"))


@pytest.fixture
def outcome(study):
    return pd.Series(["tumour", "normal", "normal", "tumour", "tumour", "normal"], study.index, name="state")


@pytest.fixture
def write_file(tmp_path):
    """Write text or bytes to a file and return its path."""

    def write_content(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


@pytest.fixture
def sheet_path(write_file, outcome):
    """The labels, in a different order from the table."""
    return write_file(outcome.sort_index().to_csv(), "sheet.csv")


@pytest.fixture
def wide_table():
    """24 samples x 60 genes, enough for the detection of groups and clinical columns."""
    values = np.random.default_rng(0).normal(8, 1, (24, 60)).round(5)
    return pd.DataFrame(values, pd.Index([f"s{index}" for index in range(24)], name="sample")).add_prefix("G")


@pytest.fixture(params=["sheet", "columns", "rows", "obs"])
def read_annotated(request, wide_table, write_file):
    """Read the table with the given annotations, from each location that they can have."""

    def read_annotated(columns, samples=slice(None), **options):
        columns = {"condition": np.repeat(["a", "b"], 12), **columns}
        annotations = pd.DataFrame(columns, wide_table.index)[samples]
        values = wide_table[samples]
        if request.param == "sheet":
            return read(
                write_file(values.to_csv()), labels=write_file(annotations.to_csv(), "sheet.csv"), **options
            )
        if request.param == "obs":
            return read(pytest.importorskip("anndata").AnnData(values, obs=annotations), **options)
        joined_table = annotations.join(values)
        text = (
            joined_table.to_csv() if request.param == "columns" else joined_table.T.to_csv(index_label="gene")
        )
        return read(write_file(text), **options)

    return read_annotated

"""Public files, compared with their known contents."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from probfs import InputError, read

ALZHEIMER_LABEL = "_primary biochemical AD classification"
# The file, its sheet and its label; then the shape, the sum and the class sizes.
EXPECTED_SUMMARIES = [
    ("rnaseq/pasilla_gene_counts.tsv", "rnaseq/pasilla_sample_annotation.csv", "condition",
     (7, 14599), 92669672, {"untreated": 4, "treated": 3}),
    ("rnaseq/GSE60450_Lactation-GenewiseCounts.txt", "rnaseq/GSE60450_SampleInfo.Corrected.txt", "CellType",
     (12, 27179), 269027617, {"basal": 6, "luminal": 6}),
    ("rnaseq/efaecium_featurecounts.txt", None, None, (6, 3093), 1251961, {}),
    ("r_export/counts.rpkm", "r_export/mouse_exp_design.csv", "genotype",
     (12, 38828), 5911920.419, {"Wt": 6, "KO": 6}),
]  # fmt: skip


@pytest.mark.parametrize(("name", "sheet", "label", "shape", "total", "sizes"), EXPECTED_SUMMARIES)
def test_table_matches_its_expected_summary(shared, name, sheet, label, shape, total, sizes):
    data = read(shared / "files" / name, sheet and shared / "files" / sheet, label)
    assert (data.X.shape, Counter(data.y)) == (shape, sizes)
    assert data.X.sum() == pytest.approx(total, abs=1e-3)


def test_pasilla_is_joined_by_id(shared):
    table, sheet, label, *_ = EXPECTED_SUMMARIES[0]
    data = read(shared / "files" / table, shared / "files" / sheet, label)
    assert list(data.y) == [sample[:-1] for sample in data.sample_ids]
    assert any("'untreated1' is 'untreated1fb'" in note for note in data.notes)


def test_alzheimer_workbook_matches_pandas(shared):
    path = shared / "files/excel/Alzheimer.xlsx"
    data = read(path, label=ALZHEIMER_LABEL, require_labels=False)
    proteins = pd.read_excel(path).filter(regex="^[^_]")
    assert (data.X.shape, np.isnan(data.X).sum()) == ((210, 1542), 68655)
    assert data.feature_names == list(proteins.columns)
    np.testing.assert_allclose(data.X, proteins, rtol=1e-12)
    assert Counter(data.y) == {"biochemical control": 109, "biochemical AD": 88, None: 13}
    assert data.annotations.shape == (210, 11)


def test_maxquant_file_matches_pandas(shared):
    path = shared / "files/proteomics/proteinGroups.txt"
    data = read(path, label_pattern="^[A-Z]+")
    table = pd.read_csv(path, sep="\t", index_col=0)
    assert (data.X.shape, np.isnan(data.X).sum(), Counter(data.y)) == ((10, 882), 5714, {"AC": 5, "UT": 5})
    assert (data.format, data.feature_names) == ("maxquant", list(table.index))
    assert np.nansum(data.X) == table.filter(like="LFQ").to_numpy().sum()
    ibaq_data = read(path, columns="^iBAQ ")
    assert ibaq_data.sample_ids == data.sample_ids
    assert np.nansum(ibaq_data.X) == pytest.approx(table.filter(like="iBAQ ").sum().sum())
    with pytest.raises(InputError, match="several measures"):
        read(path, columns="ntensity ")


@pytest.mark.parametrize(("name", "aml_count"), [("train", 11), ("independent", 14)])
def test_leukemia_files_match_pandas(shared, name, aml_count):
    directory = shared / "data" / "golub-csv"
    path = directory / f"data_set_ALL_AML_{name}.csv"
    data = read(path, labels=directory / "actual.csv")
    table = pd.read_csv(path, index_col="Gene Accession Number")
    values = table.select_dtypes("number")
    cancer = pd.read_csv(directory / "actual.csv", dtype=str, index_col="patient")["cancer"].rename(str)
    assert_array_equal(data.X, values.T)
    assert (data.sample_ids, data.feature_names) == (list(values.columns), list(values.index))
    assert list(data.y) == list(cancer[values.columns])
    assert (data.y == "AML").sum() == aml_count
    descriptions = list(table["Gene Description"].str.strip())
    assert data.feature_annotations.to_dict("list") == {"Gene Description": descriptions}

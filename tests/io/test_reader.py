"""Feature names, and second cohorts."""

import pytest
from numpy.testing import assert_array_equal

from probfs import InputError, read


def test_duplicate_feature_names_are_numbered(write_file):
    data = read(write_file("sample,a,a,a (2),class\ns1,1,2,3,x\ns2,4,5,6,y\n"))
    assert data.feature_names == ["a", "a (3)", "a (2)"]
    assert_array_equal(data.columns(["a (2)", "a"]), [[3, 1], [6, 4]])


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("samples", [["s1"], ["s5", "007", "s1"]])
@pytest.mark.parametrize("genes", [["GC"], ["ID1", "TP53"]])
def test_small_second_cohort_is_read_by_known_features(
    write_file, study, outcome, sheet_path, transpose, samples, genes
):
    subset = study.loc[samples, genes]
    path = write_file((subset.T if transpose else subset).to_csv(index_label=""))
    options = {"label": "state", "features": list(study.columns), "require_labels": False}
    data = read(path, **options)
    assert data.y is None
    assert_array_equal(data.columns(genes[::-1]), subset[genes[::-1]])
    assert list(read(path, labels=sheet_path, **options).y) == list(outcome[samples])
    with pytest.raises(InputError, match=r"lacks 1 of the 2 features needed: 'NA'"):
        data.columns([genes[0], "NA"])


def test_second_cohort_keeps_unlabelled_samples(write_file, study):
    sheet = write_file("sample,state\ns1,NORMAL\ns2,\n", "sheet.csv")
    data = read(
        write_file(study.to_csv()), sheet, "state", known_classes=["normal", "tumour"], require_labels=False
    )
    assert list(data.y) == [None, "normal", None, None, None, None]


def test_known_features_select_the_id_column_and_must_be_numeric(write_file):
    text = "probe,symbol,s1\np1,TP53,1\np2,MYC,2\n"
    options = {"features": ["myc", "TP53"], "require_labels": False}
    assert_array_equal(read(write_file(text), **options).columns(options["features"]), [[2, 1]])
    with pytest.raises(InputError, match="'low' is not a finite number"):
        read(write_file("sample,TP53,MYC\ns1,low,2\n"), **options)

"""Separation of measurements from names and annotations."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from probfs import InputError, read


@pytest.mark.parametrize("label_row", [0, 1500, 3000])
def test_label_row_is_found_at_any_index(write_file, label_row):
    values = np.random.default_rng(1).normal(size=(3000, 4))
    header, *lines = pd.DataFrame(values, columns=list("abcd")).rename("g{}".format).to_csv().splitlines()
    lines.insert(label_row, "relapse,yes,no,no,yes")
    data = read(write_file("\n".join([header, *lines])))
    assert_allclose(data.X, values.T, rtol=1e-11)
    assert list(data.y) == ["yes", "no", "no", "yes"]


@pytest.mark.parametrize("statistics", ["lfcSE stat", "AveExpr t adj.P.Val B", "logCPM LR"])
def test_statistic_column_is_not_a_sample(write_file, statistics):
    headings = ["A", "F", *statistics.split()]
    assert read(write_file(f"gene,{','.join(headings)}\nTP53{',2.5' * len(headings)}\n")).sample_ids == [
        "A",
        "F",
    ]


def test_measures_of_one_sample_are_rejected(write_file):
    with pytest.raises(InputError, match="several measures"):
        read(write_file("Name,Length,TPM,NumReads\nTP53,900,1.5,20\nMYC,700,2.5,31\n"))


def test_annotations_are_never_features(write_file, study, outcome):
    table = study.assign(patient_id=[9, 9, 4, 4, 7, 7], Age=range(50, 56), remark=list("uvwxyz")).join(
        outcome
    )
    data = read(write_file(table.reset_index().to_csv()), label="state")
    assert (data.feature_names, data.sample_ids) == (list(study.columns), list(study.index))
    assert list(data.annotations["Age"]) == ["50", "51", "52", "53", "54", "55"]


def test_sample_without_values_is_kept(write_file):
    data = read(write_file("gene,s1,s2\nclass,x,y\na,1,NA\nb,2,NA\n"))
    assert_array_equal(data.X, [[1, 2], [np.nan, np.nan]])


def test_known_integer_ids_are_found_under_any_heading(write_file):
    path = write_file("biopsy,a,b\n31,1,2\n17,3,4\n")
    data = read(path, write_file("biopsy,class\n17,y\n31,x\n", "sheet.csv"))
    assert (data.sample_ids, data.feature_names, list(data.y)) == (["31", "17"], ["a", "b"], ["x", "y"])


@pytest.mark.parametrize(("header", "samples"), [("", ["column1", "column2"]), ("\ta\tb\n", ["a", "b"])])
@pytest.mark.parametrize("prefix", ["__", ""])
def test_htseq_summary_rows_are_not_features(write_file, header, samples, prefix):
    data = read(
        write_file(f"{header}A1BG\t1\t2\nA2M\t3\t4\n{prefix}no_feature\t9\t9\n{prefix}not_aligned\t0\t0\n")
    )
    assert (data.sample_ids, data.feature_names, data.y) == (samples, ["A1BG", "A2M"], None)
    assert_array_equal(data.X, [[1, 3], [2, 4]])

"""Joining of labels to samples."""

import pytest
from numpy.testing import assert_array_equal

from probfs import InputError, read


def test_labels_are_joined_from_python_containers(study, outcome):
    for labels in (outcome[::-1], outcome[::-1].to_dict(), outcome[::-1].to_frame(), list(outcome)):
        assert list(read(study, labels).y) == list(outcome)
    with pytest.raises(InputError, match="5 labels, but the DataFrame has 6"):
        read(study, list(outcome)[1:])


def test_cls_is_joined_by_position_before_samples_are_excluded(write_file, study):
    data = read(
        write_file(study.T.to_csv()), write_file("6 3 1\n# a b c\n0 1 2 0 1 2\n", "x.cls"), classes=["c", "a"]
    )
    assert (data.sample_ids, list(data.y)) == (["s3", "007", "s2", "s5"], list("acac"))


def test_unlabelled_samples_and_extra_rows_are_excluded(write_file, study, outcome):
    outcome["s1"] = ""
    outcome["s9"] = "other"
    data = read(write_file(study.T.to_csv()), labels=write_file(outcome.to_csv(), "sheet.csv"))
    assert_array_equal(data.X, study.drop("s1"))
    assert list(data.annotations.index) == data.sample_ids == list(study.drop("s1").index)
    assert any("Excluded 1 sample" in note for note in data.notes)


def test_unlisted_and_duplicate_samples_are_rejected(write_file, study, outcome):
    path = write_file(study.T.to_csv())
    with pytest.raises(InputError, match=r"does not list 1 of the 6 samples.*'s2'"):
        read(path, labels=write_file(outcome.drop("s2").to_csv(), "sheet.csv"))
    with pytest.raises(InputError, match="repeats the sample ID 's2', first in lines 5 and 8"):
        read(path, labels=write_file(outcome.to_csv() + "s2,normal\n", "sheet.csv"))


def test_row_counter_is_not_the_id_column(write_file):
    path = write_file("gene,1,2,3\na,5,6,7\n")
    assert list(read(path, write_file(",patient,class\n1,3,z\n2,1,x\n3,2,y\n", "sheet.csv")).y) == list("xyz")
    with pytest.raises(InputError, match=r"does not list.*'3'"):
        read(path, write_file(",patient,class\n1,4,z\n2,1,x\n3,2,y\n", "sheet.csv"))

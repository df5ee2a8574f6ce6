"""Test samples that are not independent of the training data."""

import pandas as pd
import pytest

from probfs import read
from probfs.io.overlap import find_overlap
from tests.io.design import PATIENT_IDS, PATIENT_NUMBERS, get_caution_codes


@pytest.mark.parametrize(
    "cells",
    [
        PATIENT_IDS,
        PATIENT_NUMBERS,
        [f"{name}_{tag}" for name, tag in zip(PATIENT_IDS, "TN" * 12, strict=True)],
    ],
)
def test_patient_with_one_sample_in_each_cohort_overlaps(read_annotated, cells):
    columns = {"patient": cells}
    training = read_annotated(columns, slice(0, 16, 2))
    test = read_annotated(columns, slice(1, 24, 2), features=training.feature_names, require_labels=False)
    overlap = find_overlap(training, test)
    assert overlap.indices == list(range(8))
    assert get_caution_codes(overlap) == ["test-shared-groups"]


def test_copies_overlap_and_reused_ids_do_not(wide_table):
    training = read(wide_table[:12])
    test = read(wide_table[11:].set_axis(wide_table.index[:13]))
    overlap = find_overlap(training, test)
    assert (overlap.copies, overlap.indices) == ({0: "s11"}, [0])


@pytest.mark.parametrize("location", ["table", "sheet"])
def test_patients_that_are_the_test_sample_ids_overlap(wide_table, location):
    training = read(wide_table.assign(patient=PATIENT_IDS)[:12])
    values = wide_table[12:15].set_axis(pd.Index(["P1", "P9", "P6"], name="patient"))
    if location == "table":
        test = read(values)
    else:
        test = read(values.rename_axis("sample"), labels=pd.DataFrame({"class": list("aba")}, values.index))
    assert find_overlap(training, test).shared_groups == {0: "P1", 2: "P6"}


def test_unknown_test_groups_get_a_caution(wide_table):
    training = read(wide_table.assign(patient=PATIENT_IDS)[:12])
    assert get_caution_codes(find_overlap(training, read(wide_table[12:]))) == ["test-groups-unknown"]

"""Groups from arguments and from patient columns."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from probfs import read
from tests.io.design import PATIENT_IDS, PATIENT_NUMBERS, get_caution_codes


def assert_grouped(data, expected):
    assert_array_equal(pd.factorize(data.groups)[0], pd.factorize(np.asarray(expected))[0])


@pytest.mark.parametrize(
    "heading", ["patient", "Patient no.", "pid", "donor_id", "mouse", "case_id", "pair", "study_id"]
)
@pytest.mark.parametrize("cells", [PATIENT_NUMBERS, PATIENT_IDS], ids=["numbers", "text"])
def test_repeated_patients_become_groups(read_annotated, heading, cells):
    data = read_annotated({heading: cells})
    assert_grouped(data, PATIENT_NUMBERS)
    assert (data.label, data.X.shape) == ("condition", (24, 60))
    assert get_caution_codes(data) == ["automatic-groups"]
    assert data.keep_samples(np.arange(4)).cautions == data.cautions


def test_unrecognised_heading_with_many_small_groups_gives_groups(read_annotated):
    data = read_annotated({"Spender": PATIENT_IDS})
    assert_grouped(data, PATIENT_NUMBERS)
    assert data.label == "condition"


def test_unique_patients_and_other_columns_give_no_groups(read_annotated):
    data = read_annotated({"patient": np.arange(24) + 100, "sex": ["f", "m"] * 12}, label="condition")
    assert data.groups is None


def test_blank_patients_are_singletons(read_annotated):
    assert_grouped(
        read_annotated({"patient": ["", "", "NA", "NA", *PATIENT_IDS[4:]]}),
        [-1, -2, -3, -4, *PATIENT_NUMBERS[4:]],
    )


def test_crossed_patient_columns_are_merged(read_annotated):
    pairs = [1, 2, 2, 3, *range(4, 24)]
    assert_grouped(
        read_annotated({"patient": PATIENT_IDS, "pair": pairs}), [1, 1, 1, 1, *PATIENT_NUMBERS[4:]]
    )


def test_none_declares_independent_samples(read_annotated):
    data = read_annotated({"patient": PATIENT_IDS}, groups="none")
    assert (data.groups, data.cautions) == (None, [])


def test_singleton_groups_do_not_disable_the_patient_column(read_annotated):
    data = read_annotated(
        {"patient": PATIENT_IDS, "tube": [f"t{index}" for index in range(24)]}, groups="tube"
    )
    assert get_caution_codes(data) == ["singleton-groups", "automatic-groups"]
    assert_grouped(data, PATIENT_NUMBERS)


def test_groups_that_split_a_patient_get_a_caution(read_annotated):
    assert get_caution_codes(
        read_annotated({"patient": PATIENT_IDS, "plate": list("wxyz") * 6}, groups="plate")
    ) == ["split-patients"]


def test_geo_individuals_are_paired_without_their_suffix(shared):
    path = shared / "files" / "geo" / "GSE14520-GPL571_series_matrix.txt.gz"
    data = read(
        path, label="Tissue", classes=["Liver Tumor Tissue", "Liver Non-Tumor Tissue"], groups="Individual"
    )
    assert get_caution_codes(data)[0] == "singleton-groups"
    assert "group_pattern=" in data.cautions[0].message
    assert np.count_nonzero(np.unique(data.groups, return_counts=True)[1] == 2) == 19


def test_identifiers_of_a_treatment_are_not_patients(read_annotated):
    columns = {"lsm_id": PATIENT_IDS, "compound": [f"drug {number}" for number in PATIENT_NUMBERS]}
    assert read_annotated(columns, label="condition").groups is None


def test_repeated_patient_as_the_only_id_column_gives_groups(wide_table, write_file):
    data = read(write_file(wide_table.set_axis(pd.Index(PATIENT_IDS, name="patient")).to_csv()))
    assert_grouped(data, PATIENT_NUMBERS)


def test_numeric_group_column_is_neither_a_feature_nor_the_label(study, outcome):
    data = read(study.join(outcome).assign(litter=[1, 1, 2, 2, 3, 3]), groups="litter")
    assert (data.feature_names, data.label, list(data.groups)) == (list(study), "state", list("112233"))

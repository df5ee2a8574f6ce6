"""Clinical columns among the features."""

import pytest
from numpy.testing import assert_array_equal

from probfs import InputError, read
from tests.io.design import MONTHS


def test_clinical_code_does_not_make_the_label_ambiguous(wide_table):
    coded_table = wide_table.assign(lymph_nodes_positive=[0, 1, 2] * 8)
    assert read(coded_table.assign(condition=["a", "b"] * 12)).label == "condition"
    assert read(coded_table).y is None


@pytest.mark.parametrize("heading", ["age", "tumor_volume", "follow_up_days", "lymph_nodes_positive"])
def test_clinical_column_is_a_feature_only_on_request(read_annotated, wide_table, heading):
    assert read_annotated({heading: MONTHS}).feature_names == list(wide_table)
    training = read_annotated({heading: MONTHS}, keep=[heading])
    assert_array_equal(training.columns([heading])[:, 0], MONTHS)
    assert training.cautions == []
    test = read_annotated({heading: MONTHS}, features=training.feature_names, require_labels=False)
    assert_array_equal(test.columns(training.feature_names), training.X)


def test_clinical_caution_omits_ignored_columns(wide_table):
    data = read(wide_table.assign(tumor_volume=MONTHS, age=MONTHS, condition=[0, 1] * 12), ignore=["age"])
    (caution,) = data.cautions
    assert caution.code == "clinical-columns"
    assert "features: 'tumor_volume'." in caution.message
    assert "keep=['tumor_volume']" in caution.message


def test_text_column_cannot_be_kept(read_annotated):
    with pytest.raises(InputError, match="Code its values as numbers"):
        read_annotated({"sex": ["f", "m"] * 12}, keep=["sex"])


def test_unrecognised_column_after_the_label_is_clinical(wide_table):
    data = read(wide_table.assign(condition=["a", "b"] * 12, groesse=wide_table["G0"].to_numpy()[::-1]))
    assert data.feature_names == list(wide_table)


@pytest.mark.parametrize("heading", ["relapse", "PFI.time", "HER2_status", "time_to_relapse", "percent.mt"])
def test_second_outcome_is_not_a_feature(study, outcome, heading):
    assert read(study.assign(**{heading: [1, 0, 0, 1, 1, 1]}), outcome).feature_names == list(study)

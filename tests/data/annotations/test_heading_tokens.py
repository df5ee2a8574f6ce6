"""Patient and batch headings are recognised by their tokens."""

import pytest

from probfs.data.annotations.heading_tokens import is_batch_heading, is_patient_heading, split_heading


@pytest.mark.parametrize(
    ("heading", "expected"),
    [("OSmonths2", ["os", "months"]), ("PatientID", ["patient", "id"]), ("donor id:ch1", ["donor", "id"])],
)
def test_heading_is_split_into_words(heading, expected):
    assert split_heading(heading) == expected


@pytest.mark.parametrize(
    "heading",
    [
        "patient",
        "PatientID",
        "Patient no.",
        "Patient #",
        "pid",
        "SubjID",
        "donor_id",
        "Animal No",
        "mouse",
        "pair",
        "case_id",
        "pt_id",
        "USUBJID",
        "bcr_patient_barcode",
        "host_subject_id",
        "Characteristics[individual]",
        "patient_of_origin",
    ],
)
def test_patient_heading(heading):
    assert is_patient_heading(heading)


@pytest.mark.parametrize(
    "heading",
    ["patient_age", "patient group", "case_control", "mouse strain", "number of patients", "sample_id", "pT"],
)
def test_other_heading_is_not_a_patient(heading):
    assert not is_patient_heading(heading)


@pytest.mark.parametrize(
    "heading",
    [
        "Batch2",
        "batch_id",
        "centre",
        "Plate ID",
        "seq_run",
        "flow cell id",
        "TMT set",
        "_collection site",
        "ScanDate",
        "Sentrix_ID",
        "tissue_source_site",
        "cancer center",
        "library_prep_date",
    ],
)
def test_batch_heading(heading):
    assert is_batch_heading(heading)


@pytest.mark.parametrize(
    "heading", ["tumor site", "biopsy site", "run order", "birth date", "study arm", "death in hospital"]
)
def test_other_heading_is_not_a_batch(heading):
    assert not is_batch_heading(heading)

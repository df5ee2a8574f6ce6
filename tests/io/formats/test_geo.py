import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probfs import InputError, read

TEXT = """!Series_title|"A study"

!Sample_title|"one"|"two
lines"|"three"
!Sample_geo_accession|"GSM1"|"GSM2"|"GSM3"
!Sample_submission_date|"May 1"|"May 1"|"May 2"
!Sample_characteristics_ch1|"stage: II"|"time: 10:30"|"Stage:IV"
!Sample_characteristics_ch1|"drug: a"|"drug: n/a"|""
!Sample_characteristics_ch1|"drug: b"|"healthy"|""
!Sample_characteristics_ch2|"stage: pool"|"sex: F"|"sex: M"
!series_matrix_table_begin
"ID_REF"|"GSM1"|"GSM2"|"GSM3"
"007"|1|null|3
8|4|5|
!series_matrix_table_end
""".replace("|", "\t")


def test_liver_series_matches_its_summary(shared, summarize_dataset):
    data = read(shared / "files/geo/GSE14520-GPL571_series_matrix.txt.gz", label="Tissue")
    shape, total, _, sizes = summarize_dataset(data)
    assert (shape, total, sorted(sizes.values())) == ((43, 22268), 4974038.178, [1, 1, 19, 22])
    assert sizes["Liver Tumor Tissue"] == 22


def test_breast_series_matches_its_summary(shared, summarize_dataset):
    path = shared / "files/geo/GSE51280_series_matrix.txt.gz"
    assert summarize_dataset(read(path, label="clinicalbenefit")) == (
        (24, 123),
        -12604.32282,
        29,
        {"0": 12, "1": 12},
    )
    assert sorted(summarize_dataset(read(path, label="pam50_call"))[3].values()) == [2, 3, 19]
    with pytest.raises(InputError, match=r"pam50_call.*clinicalbenefit.*label="):
        read(path, require_labels=True)


def test_empty_table_error_lists_the_supplementary_files(shared):
    with pytest.raises(InputError, match=r"GSE99709.*!Series_supplementary_file.*counts\.csv\.gz"):
        read(shared / "files/geo/GSE99709_series_matrix.txt.gz")


def test_characteristics_are_split_by_the_tag_of_each_cell(read_content):
    data = read_content(TEXT)
    np.testing.assert_array_equal(data.columns(["007", "8"]), [[1, 4], [np.nan, 5], [3, np.nan]])
    assert data.annotations.to_dict("list") == {
        "stage": ["II", "", "IV"],
        "time": ["", "10:30", ""],
        "drug": ["a", "n/a", ""],
        "drug (2)": ["b", "", ""],
        "characteristics_ch1 (3)": ["", "healthy", ""],
        "stage (ch2)": ["pool", "", ""],
        "sex": ["", "F", "M"],
        "title": ["one", "two lines", "three"],
    }


def test_any_sample_field_can_be_the_label(read_content):
    assert read_content(TEXT, label="submission_date").y.tolist() == ["May 1", "May 1", "May 2"]


def test_annotations_are_joined_by_accession(read_content):
    data = read_content(TEXT.replace('REF"\t"GSM1"\t"GSM2"', 'REF"\t"GSM2"\t"GSM1"'))
    assert data.annotations["title"].tolist() == ["two lines", "one", "three"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("!series_matrix_table_end\n", "", "ends at line 14 with no !series_matrix_table_end.*truncated"),
        ("null", "low", "line 13, column 'GSM2': 'low' is not a finite number"),
        ('\t"sex: M"', "", "line 10: 3 cells where the header requires 4"),
        ('REF"\t"GSM1', 'REF"\t"GSM9', "does not list the table's 'GSM9'"),
        ("_end\n", "_end\n" + TEXT, "line 26: a second table"),
    ],
)
def test_invalid_file_is_rejected(read_content, old, new, message):
    with pytest.raises(InputError, match=f"study.*{message}"):
        read_content(TEXT.replace(old, new))


@given(st.data())
def test_round_trip(check_round_trip, data):
    def write_text(X, samples, features):
        table = pd.DataFrame(X.T, features, samples).to_csv(
            sep="\t", index_label="ID_REF", lineterminator="\n"
        )
        return f"!Series_title\tx\n!series_matrix_table_begin\n{table}!series_matrix_table_end"

    check_round_trip(data, write_text)


@settings(max_examples=200)
@given(st.data())
def test_corruption_is_rejected_or_leaves_other_cells_unchanged(check_corruption, read_content, data):
    check_corruption(data, TEXT, read_content)

"""Test samples from training patients are not scored."""

import pandas as pd
import pytest

from probfs import read
from probfs.io.external_cohort import read_external_cohort
from probfs.io.training_data import parse_labels, sort_samples


@pytest.fixture
def directory(shared):
    return shared / "cases" / "defaults" / "repeated_patients"


def read_cohort(directory, test_labels=None, **arguments):
    training = read(directory / "train.csv", require_labels=True, **arguments)
    outcome = parse_labels(training, "auto")
    return read_external_cohort(directory / "test.csv", test_labels, training, outcome, arguments)


def assert_not_scored(cohort):
    assert pd.isna(cohort.y).all()
    assert [caution.code for caution in cohort.cautions] == ["test-shared-groups"]


def test_repeated_patients_are_grouped_by_default(directory):
    assert len(set(sort_samples(read(directory / "data.csv", directory / "samples.csv")).groups)) == 20


@pytest.mark.parametrize(
    "arguments", [{}, {"groups": "patient"}, {"groups": "patient", "group_pattern": r"\d+"}]
)
@pytest.mark.parametrize("has_test_sheet", [False, True])
def test_samples_of_training_patients_are_not_scored(directory, tmp_path, arguments, has_test_sheet):
    sheet_path = directory / "samples.csv"
    # Only the training sheet identifies the patients.
    pd.read_csv(sheet_path).drop(columns="patient").to_csv(tmp_path / "sheet.csv", index=False)
    cohort = read_cohort(
        directory, tmp_path / "sheet.csv" if has_test_sheet else None, labels=sheet_path, **arguments
    )
    assert_not_scored(cohort)
    assert not any("Not scored" in note for note in cohort.data.notes)


@pytest.mark.parametrize("location", ["column", "sample name"])
def test_patients_are_identified_in_the_test_file(directory, tmp_path, location):
    sheet = pd.read_csv(directory / "samples.csv", index_col=0)
    for name in ("train.csv", "test.csv"):
        table = pd.read_csv(directory / name, index_col=0).join(sheet)
        if location == "sample name":
            table.index = (table.pop("patient") + "@" + table.index).rename("sample")
        table.to_csv(tmp_path / name)
    assert_not_scored(read_cohort(tmp_path, group_pattern="(.*)@" if location == "sample name" else None))


def test_independent_samples_are_scored(directory):
    cohort = read_cohort(directory, labels=directory / "samples.csv", groups="none")
    assert pd.notna(cohort.y).all()
    assert cohort.cautions == []

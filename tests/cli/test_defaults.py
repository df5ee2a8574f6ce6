"""The commands' defaults on the shared cases and on real files."""

import html
import io
import json

import pandas as pd
import pytest

import probfs


@pytest.fixture
def case_directory(shared):
    return shared / "cases" / "defaults"


@pytest.fixture
def run_select(run_cli, tmp_path):
    """A function that runs ``select``, checks that every caution is shown, and returns ``result.json``."""

    def run_select(path, *flags):
        sheet = path.with_name("samples.csv")
        label_flags = ["--labels", sheet] if sheet.exists() else []
        process = run_cli("select", path, *label_flags, *flags, "--jobs", 1, "--out", tmp_path)
        assert process.exit_code == 0, process.stderr
        result = json.loads((tmp_path / "result.json").read_text("utf-8"))
        report = html.unescape((tmp_path / "report.html").read_text("utf-8"))
        messages = [caution["message"] for caution in result["warnings"]]
        warning_lines = [
            line for line in (process.stdout + process.stderr).splitlines() if line.startswith("Warning: ")
        ]
        assert sorted(warning_lines) == sorted(f"Warning: {message}" for message in messages)
        assert all(message in report for message in messages)
        return result | {"messages": " ".join(messages)}

    return run_select


def test_low_abundance_marker_ranks_first(run_select, case_directory):
    assert run_select(case_directory / "low_abundance_marker/data.csv")["panel"][0] == "G0"


def test_relative_abundances_are_log_transformed(run_select, case_directory):
    result = run_select(case_directory / "relative_abundance_unlogged/merged.txt")
    assert "PLANT" in result["panel"][0]
    assert result["balanced_error"] < 0.25


@pytest.mark.parametrize("name", ["library_size_only", "clinical_column", "repeated_patients"])
def test_study_without_markers_scores_at_chance(run_select, case_directory, name):
    result = run_select(case_directory / name / "data.csv")
    assert result["balanced_error"] > 0.4
    assert not result["beats_chance"]


def test_unlogged_sample_is_reported_and_others_are_not_rescaled(run_select, case_directory):
    result = run_select(case_directory / "one_unlogged_sample/data.csv")
    assert "'s3'" in result["messages"]
    assert result["source"]["preprocessing"] == []
    assert result["balanced_error"] < 0.08


@pytest.mark.parametrize(
    ("path", "markers"),
    [
        ("missing_in_one_class/data.csv", "G[0-4]$"),
        ("maxquant_on_off_protein/proteinGroups.txt", ".*PLANT"),
    ],
)
def test_features_detected_in_one_class_are_selected(run_select, case_directory, path, markers):
    result = run_select(case_directory / path)
    assert pd.Series(result["panel"]).str.match(markers).all()
    assert result["balanced_error"] < 0.05


def test_ambiguous_integer_outcome_is_rejected_with_both_remedies(run_cli, case_directory, tmp_path):
    process = run_cli("select", case_directory / "integer_dose/data.csv", "--out", tmp_path)
    assert process.exit_code == 1
    assert "--outcome continuous" in process.stderr
    assert "--outcome classes" in process.stderr


def test_genotype_labels_are_case_sensitive(run_select, case_directory):
    assert run_select(case_directory / "case_sensitive_labels/data.csv", "--size", 2)["classes"] == [
        "AA",
        "Aa",
        "BB",
    ]


def test_samples_of_training_patients_are_not_scored(run_select, case_directory):
    directory = case_directory / "repeated_patients"
    result = run_select(
        directory / "train.csv", "--groups", "patient", "--test", directory / "test.csv", "--size", 2
    )
    assert result["test"] is None
    assert "20 test sample(s) from a patient" in result["messages"]


def test_unusable_new_samples_get_no_call(run_cli, run_select, case_directory, tmp_path):
    directory = case_directory / "unusable_new_samples"
    assert (
        "cannot judge 40 of 40"
        in run_select(directory / "train.csv", "--test", directory / "zero_gene.csv")["messages"]
    )
    for name, reason in {
        "empty": "missing",
        "natural_log": "units",
        "zero_gene": "failed feature: 'G2'",
    }.items():
        process = run_cli("predict", tmp_path, directory / f"{name}.csv")
        table = pd.read_csv(io.StringIO(process.stdout))
        assert table["predicted"].isna().all()
        assert table["status"].str.startswith(reason).all()
        assert reason in process.stderr
    unchecked_process = run_cli("predict", tmp_path, directory / "zero_gene.csv", "--no-quality-control")
    assert pd.read_csv(io.StringIO(unchecked_process.stdout))["predicted"].notna().all()
    duplicate_process = run_cli("predict", tmp_path, directory / "repeated_gene.csv")
    assert duplicate_process.exit_code == 1
    assert "more than one column named 'G2'" in duplicate_process.stderr


def test_selection_is_not_padded(run_select, case_directory):
    path = case_directory / "padded_selection/hsic.csv"
    data = probfs.read(path)
    entered_count = (probfs.HSICLasso(n_features=40).fit(data.X, data.y).scores_ > 0).sum()
    assert len(run_select(path, "--selector", "hsic-lasso", "--size", 40)["panel"]) == entered_count <= 12


def test_prevalence_is_saved_in_the_panel(run_select, case_directory, tmp_path):
    result = run_select(case_directory / "low_abundance_marker/data.csv", "--size", 1, "--prevalence", "2%")
    assert result["positive"] == "case"
    assert result["threshold"] == probfs.load_panel(tmp_path / "panel.json").threshold == pytest.approx(0.02)


@pytest.mark.parametrize("seed", range(3))
def test_alzheimer_panel_contains_tau(shared, seed):
    data = probfs.read(shared / "files/excel/Alzheimer.xlsx", label="_primary biochemical AD classification")
    with pytest.warns(probfs.CautionWarning):
        panel = probfs.fit_panel(data, data.y, preprocessing="auto", random_state=seed)
    assert any("P10636" in name for name in panel.features)


@pytest.mark.filterwarnings("ignore::probfs.CautionWarning")
def test_separable_study_gets_a_small_panel(shared):
    path = shared / "files/geo/GSE14520-GPL571_series_matrix.txt.gz"
    data = probfs.read(path, label="Tissue", classes=["Liver Tumor Tissue", "Liver Non-Tumor Tissue"])
    assert len(probfs.fit_panel(data, data.y, preprocessing="auto")) <= 8

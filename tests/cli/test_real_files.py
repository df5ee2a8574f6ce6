"""The commands on real files."""

import json
import shlex

import pandas as pd
import pytest

FLAGS_BY_FILE = {
    "geo/GSE14520-GPL571_series_matrix.txt.gz": "--label Tissue",
    "geo/GSE51280_series_matrix.txt.gz": "--label clinicalbenefit",
    "genepattern/test_p100.gct": "--label pert_type",
    "arff/Lym.arff": "",
    "rnaseq/pasilla_gene_counts.tsv": "--labels rnaseq/pasilla_sample_annotation.csv --label condition",
    "rnaseq/GSE60450_Lactation-GenewiseCounts.txt": (
        "--labels rnaseq/GSE60450_SampleInfo.Corrected.txt --label CellType"
    ),
    "r_export/counts.rpkm": "--labels r_export/mouse_exp_design.csv --label genotype",
    "proteomics/proteinGroups.txt": "--label-pattern AC|UT",
    "h5ad/10x_pbmc68k_reduced.h5ad": "--label bulk_labels --layer raw --size 8",
    "excel/Alzheimer.xlsx": "--label '_primary biochemical AD classification' --size 8",
}


@pytest.fixture(autouse=True)
def _change_to_file_directory(shared, monkeypatch):
    monkeypatch.chdir(shared / "files")


def read_panel_features(output_directory):
    return json.loads((output_directory / "result.json").read_text())["panel"]


@pytest.mark.parametrize("file", FLAGS_BY_FILE)
def test_command_suggested_by_inspect_produces_a_panel(run_cli, file, tmp_path):
    flags, size_flag, size = FLAGS_BY_FILE[file].partition("--size")
    inspection = run_cli("inspect", file, *shlex.split(flags))
    assert inspection.exit_code == 0, inspection.stderr
    command = shlex.split(inspection.stdout.splitlines()[-1])
    process = run_cli(*command[1:-1], tmp_path, *shlex.split(size_flag + size))
    assert process.exit_code == 0, process.stderr
    assert read_panel_features(tmp_path)
    assert not pd.read_csv(tmp_path / "features.csv", dtype=str).feature.str.startswith("_").any()


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("geo/GSE99709_series_matrix.txt.gz", "!Series_supplementary_file"),
        ("rnaseq/efaecium_featurecounts.txt", "--labels"),
        ("geo/GSE51280_series_matrix.txt.gz", "--label "),
    ],
)
def test_select_reports_why_a_file_is_unusable(run_cli, file, expected, tmp_path):
    process = run_cli("select", file, "--out", tmp_path / "out")
    assert process.exit_code == 1
    assert expected in process.stderr


def test_three_exports_give_one_panel_and_a_duplicate_is_not_scored(run_cli, tmp_path):
    stem = "genepattern/all_aml"
    csv_directory = "../data/golub-csv"
    run_cli(
        "select",
        f"{csv_directory}/data_set_ALL_AML_train.csv",
        "--labels",
        f"{csv_directory}/actual.csv",
        "--out",
        tmp_path / "csv",
    )
    test_flags = "--test", f"{stem}_test.gct", "--test-labels", f"{stem}_test.cls"
    for extension in ("gct", "res"):
        process = run_cli(
            "select",
            f"{stem}_train.{extension}",
            "--labels",
            f"{stem}_train.cls",
            *test_flags,
            "--out",
            tmp_path / extension,
        )
        assert read_panel_features(tmp_path / extension) == read_panel_features(tmp_path / "csv")
        assert "ALL 19769 TA+ Norel = " in process.stdout
        assert "of 34 samples" in process.stdout
        assert len(pd.read_csv(tmp_path / extension / "predictions.csv")) == 35

import shlex

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def run_inspect(run_cli, tmp_path):
    def run_inspect(sheet):
        (tmp_path / "x.csv").write_text("gene,s1,s2,s3,s4\nTP53,1.5,2.5,3,7\nMYC,4,2,8,5\n")
        (tmp_path / "s.csv").write_text(sheet)
        return " ".join(run_cli("inspect", tmp_path / "x.csv", "--labels", tmp_path / "s.csv").stdout.split())

    return run_inspect


def test_sheet_of_other_samples_is_reported_and_no_command_is_suggested(run_inspect):
    output = run_inspect("sample,class\nleft,a\nright,b\n")
    assert "does not list 4 of the 4" in output
    assert "probfs select" not in output


def test_single_class_label_is_not_suggested_and_patients_are_grouped(run_inspect):
    output = run_inspect("sample,patient,tissue,disease\ns1,p,a,x\ns2,p,b,x\ns3,q,a,x\ns4,q,b,x\n")
    assert output.count("probfs select") == 1
    assert "--groups patient" in output


def test_integer_coded_column_among_measurements_is_reported(run_cli, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(6, 30))).add_prefix("g")
    table = table.assign(constant=0, large=np.arange(6) + 1e7, sick=[0, 1, 1, 0, 1, None])
    table.to_csv(tmp_path / "x.csv", index_label="sample")
    assert ": 'sick'." in " ".join(run_cli("inspect", tmp_path / "x.csv").stdout.split())


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Patient no.": np.arange(24) // 2}, "--groups 'Patient no.'"),
        ({"donor": [f"D{index // 2}{'AB'[index % 2]}" for index in range(24)]}, "--group-pattern"),
        ({"v1": [0, 1, 1] * 8}, "--ignore v1"),
        ({"condition": ["a"] * 12 + ["b"] * 11 + ["rare"]}, "--class a --class b"),
        ({"condition": np.arange(24) * 1.5}, "--outcome continuous"),
    ],
)
def test_suggested_command_has_the_expected_flags_and_runs(run_cli, tmp_path, monkeypatch, columns, expected):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(24, 30))).add_prefix("g")
    table = table.assign(**columns)
    if "condition" not in columns:
        table["condition"] = np.repeat(["a", "b"], 12)
    table.rename(index="s{}".format).to_csv("x.csv", index_label="sample")
    (command,) = (line for line in run_cli("inspect", "x.csv").stdout.splitlines() if "probfs select" in line)
    assert expected in command
    assert run_cli(*shlex.split(command)[1:], "--size", 2, "--jobs", 1).exit_code == 0


def test_cautions_are_printed_and_survival_columns_are_not_suggested(run_inspect):
    output = run_inspect("sample,donor,os_time,event,arm\ns1,p,3,0,a\ns2,p,9,1,b\ns3,q,4,1,a\ns4,q,7,0,b\n")
    assert "Warning: Samples share values of 'donor'" in output
    assert "--label event" not in output

import pandas as pd

import probfs

USER_MODULE = """
import probfs

class VarianceFilter(probfs.ScoreFilter):
    def score_features(self, X, y):
        return X.var(axis=0)
"""


def test_user_defined_selector_runs_on_a_file_and_a_built_in_study(run_cli, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROBFS_DATA", str(shared))
    data = probfs.simulate(40, 50)
    data.to_frame().assign(type=data.y).rename_axis("sample").to_csv("study.csv")
    (tmp_path / "user_filter.py").write_text(USER_MODULE)
    process = run_cli(
        "compare",
        "study.csv",
        "sorlie",
        "--selector",
        "anova",
        "--selector",
        "user_filter:VarianceFilter",
        "--sizes",
        "2,4",
    )
    assert process.exit_code == 0, process.stderr
    table = pd.read_csv("comparison/comparison.csv", index_col=[0, 1, 2]).error
    mean_error = (table["study.csv"] + table["sorlie"])["user_filter:VarianceFilter", "4"] / 2
    assert f"{mean_error:.3f}" in process.stdout
    assert (tmp_path / "comparison/comparison.png").read_bytes().startswith(b"\x89PNG")
    report = (tmp_path / "comparison/report.html").read_text(encoding="utf-8")
    for expected in (f"{mean_error:.3f}", f"{table['sorlie', 'anova', '2']:.3f}", "study.csv: 40 samples"):
        assert expected in report


def test_invalid_sizes_are_rejected(run_cli, tmp_path):
    assert "2,4,8" in run_cli("compare", "--sizes", "2-8", "--out", tmp_path).stderr

import io
import json

import numpy as np
import pandas as pd
import pytest

import probfs

USER_MODULE = """
import numpy as np
import probfs

class UniformPredictor(probfs.Predictor):
    def scores(self, X):
        return np.zeros((*X.shape[:-1], 2))

class ConstantClassifier(probfs.GaussianClassifier):
    def learn(self, X, y, class_weights):
        return UniformPredictor()
"""


@pytest.fixture
def study(tmp_path):
    """A dataset, written with genes in rows and with a shuffled sample sheet."""
    data = probfs.simulate(60, 40, n_informative=2, n_redundant=0, effect=4)
    table = pd.DataFrame(data.X, data.sample_ids, data.feature_names).T.rename_axis("gene")
    table.iloc[:, :40].to_csv(tmp_path / "train.csv")
    table.iloc[::-1, 40:].to_csv(tmp_path / "test.csv")
    sheet = pd.DataFrame({"sample": data.sample_ids, "type": data.y})
    sheet.sample(frac=1, random_state=0).to_csv(tmp_path / "sheet.csv", index=False)
    return data


def run_select(run_cli, directory, *flags, output_name="out"):
    return run_cli(
        "select",
        directory / "train.csv",
        "--labels",
        directory / "sheet.csv",
        "--out",
        directory / output_name,
        *flags,
    )


def edit_csv(path, transform):
    transform(pd.read_csv(path, index_col=0, float_precision="round_trip")).to_csv(path)


def test_planted_gene_ranks_first_and_test_features_match_by_name(run_cli, study, tmp_path):
    process = run_select(run_cli, tmp_path, "--test", tmp_path / "test.csv")
    assert process.exit_code == 0, process.stderr
    features = pd.read_csv(tmp_path / "out/features.csv")
    assert features.columns[0] == "feature"
    assert study.feature_annotations.description[features.feature[0]] == "planted"
    predictions = pd.read_csv(tmp_path / "out/predictions.csv")
    assert predictions["sample"].tolist() == study.sample_ids[40:]
    assert (predictions.predicted == study.y[40:]).mean() >= 0.9
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert features.feature[0] in report
    assert f"Test set: {(predictions.predicted != study.y[40:]).sum()} of 20" in report
    assert str(tmp_path) not in report


def test_test_labels_affect_only_the_score(run_cli, study, tmp_path):
    run_select(run_cli, tmp_path, "--test", tmp_path / "test.csv")
    swaps = {"type1": "type2", "type2": "type1"}
    edit_csv(
        tmp_path / "sheet.csv",
        lambda sheet: sheet.assign(
            type=sheet.type.mask(sheet.index.isin(study.sample_ids[40:]), sheet.type.map(swaps))
        ),
    )
    run_select(run_cli, tmp_path, "--test", tmp_path / "test.csv", output_name="swapped")
    for name in ("features.csv", "predictions.csv"):
        assert (tmp_path / "out" / name).read_text() == (tmp_path / "swapped" / name).read_text()
    errors = [
        json.loads((tmp_path / output_name / "result.json").read_text())["test"]["errors"]
        for output_name in ("out", "swapped")
    ]
    assert sum(errors) == 20


@pytest.mark.parametrize(
    ("file", "transform", "expected"),
    [
        ("sheet.csv", lambda sheet: sheet.drop("sample007"), "sample007"),
        ("sheet.csv", lambda sheet: sheet.assign(type="type1"), "one class"),
        ("train.csv", lambda table: table.assign(sample003=float("inf")), "sample003"),
        ("test.csv", lambda table: table.rename(index=lambda name: f"other {name}"), "test.csv"),
    ],
)
def test_invalid_input_is_reported_and_nothing_is_written(
    run_cli, study, tmp_path, file, transform, expected
):
    edit_csv(tmp_path / file, transform)
    process = run_select(run_cli, tmp_path, "--test", tmp_path / "test.csv")
    assert process.exit_code == 1
    assert expected in process.stderr
    assert not (tmp_path / "out").exists()


def test_missing_file_is_reported(run_cli, study, tmp_path):
    (tmp_path / "train.csv").unlink()
    process = run_select(run_cli, tmp_path)
    assert process.exit_code == 1
    assert "train.csv" in process.stderr


def test_result_is_independent_of_sample_order(run_cli, study, tmp_path):
    run_select(run_cli, tmp_path)
    edit_csv(tmp_path / "train.csv", lambda table: table.sample(frac=1, axis=1, random_state=1))
    run_select(run_cli, tmp_path, "--jobs", 1, output_name="shuffled")
    for name in ("features.csv", "result.json", "panel.json", "report.html"):
        assert (tmp_path / "out" / name).read_text() == (tmp_path / "shuffled" / name).read_text()


def test_noise_is_reported_as_no_better_than_chance(run_cli, study, tmp_path):
    edit_csv(
        tmp_path / "train.csv", lambda table: table * 0 + np.random.default_rng(0).normal(size=table.shape)
    )
    assert "no better than chance" in run_select(run_cli, tmp_path, "--selector", "anova").stdout


def test_method_flags_are_passed_to_evaluate(run_cli, study, tmp_path):
    edit_csv(
        tmp_path / "sheet.csv",
        lambda sheet: sheet.assign(patient=[int(name[-2:]) // 2 for name in sheet.index]),
    )
    first, second = study.feature_annotations.query("description == 'planted'").index
    flags = "--label type --groups Patient --size 3 --permutations 2 --seed 7 --keep gene0001"
    process = run_select(
        run_cli,
        tmp_path,
        *flags.split(),
        "--exclude",
        first,
        "--selector",
        "lasso",
        "--classifier",
        "svm(C=3)",
    )
    assert "21 groups" in process.stdout
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert result["panel"][:2] == ["gene0001", second]
    assert (len(result["panel"]), result["source"]["seed"], result["p_value"]) == (3, 7, 1 / 3)
    assert "C=3" in result["source"]["classifier"]
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    for expected in (
        "set to 3",
        "include gene0001",
        f"left out {first}",
        "21 groups",
        "2 permutations",
        "seed was 7",
    ):
        assert expected in report


def test_continuous_outcome_is_scored_by_rmse(run_cli, study, tmp_path):
    dose = pd.Series(study.X[:, 5] + 0.1 * study.X[:, 6], study.sample_ids)
    edit_csv(tmp_path / "sheet.csv", lambda sheet: sheet.assign(type=dose))
    assert "Test set: RMSE" in run_select(run_cli, tmp_path, "--test", tmp_path / "test.csv").stdout
    result = json.loads((tmp_path / "out/result.json").read_text())
    assert (result["panel"][0], round(result["r2"], 1)) == ("gene0006", 1.0)
    edit_csv(tmp_path / "sheet.csv", lambda sheet: (100 * sheet).round())
    assert "--outcome continuous" in run_select(run_cli, tmp_path, output_name="integer").stderr


def test_training_samples_and_unknown_classes_are_not_scored(run_cli, study, tmp_path):
    assert "none with a label" in run_select(run_cli, tmp_path, "--test", tmp_path / "train.csv").stdout
    pd.DataFrame({"sample": study.sample_ids[40:], "type": "other"}).to_csv(
        tmp_path / "test_sheet.csv", index=False
    )
    process = run_select(
        run_cli,
        tmp_path,
        "--test",
        tmp_path / "test.csv",
        "--test-labels",
        tmp_path / "test_sheet.csv",
        output_name="separate",
    )
    assert "20 test sample(s) of no training class ('other')" in process.stdout


def test_unexportable_classifier_is_reported_before_evaluation(run_cli, study, tmp_path, monkeypatch):
    def raise_interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    flags = "--classifier", "sklearn.naive_bayes:GaussianNB", "--size", 2
    assert run_select(run_cli, tmp_path, *flags).exit_code == 0
    assert not (tmp_path / "out/panel.json").exists()
    monkeypatch.setattr("probfs.cli.select.evaluate", raise_interrupt)
    interrupted_process = run_select(run_cli, tmp_path, *flags, output_name="stopped")
    assert "no panel.json" in interrupted_process.stderr
    assert interrupted_process.exit_code
    assert not (tmp_path / "stopped").exists()


def test_user_defined_predictor_is_reported_and_other_files_are_written(run_cli, study, tmp_path):
    (tmp_path / "user_classifier.py").write_text(USER_MODULE)
    classifier = f"{tmp_path / 'user_classifier.py'}:ConstantClassifier"
    process = run_select(run_cli, tmp_path, "--classifier", classifier, "--size", 2)
    assert process.exit_code == 0, process.stderr
    assert (process.stdout + process.stderr).count("no panel.json") == 1
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "features.csv",
        "report.html",
        "result.json",
    }


def test_predict_reports_missing_features_and_never_overwrites(run_cli, study, tmp_path):
    run_select(run_cli, tmp_path)
    arguments = "predict", tmp_path / "out", tmp_path / "test.csv"
    assert run_cli(*arguments, "--out", tmp_path / "new.csv").exit_code == 0
    assert (tmp_path / "new.csv").read_text() == run_cli(*arguments).stdout
    assert "already exists" in run_cli(*arguments, "--out", tmp_path / "new.csv").stderr
    top_feature = pd.read_csv(tmp_path / "out/features.csv").feature[0]
    edit_csv(tmp_path / "test.csv", lambda table: table.drop(top_feature))
    assert top_feature in run_cli(*arguments).stderr


def test_demo_finds_planted_genes_and_never_overwrites(run_cli, tmp_path):
    assert "planted" in run_cli("demo", "--out", tmp_path).stdout
    assert "planted" in (tmp_path / "report.html").read_text(encoding="utf-8")
    original_text = (tmp_path / "result.json").read_text()
    rerun = run_cli("demo", "--out", tmp_path)
    assert rerun.exit_code == 1
    assert "already holds results" in rerun.stderr
    assert (tmp_path / "result.json").read_text() == original_text


def test_leukemia_files_need_no_extra_flag(run_cli, shared, tmp_path, monkeypatch):
    monkeypatch.chdir(shared / "data/golub-csv")
    train = "data_set_ALL_AML_train.csv"
    test = "data_set_ALL_AML_independent.csv"
    process = run_cli("select", train, "--labels", "actual.csv", "--test", test, "--out", tmp_path)
    assert process.exit_code == 0, process.stderr
    assert pd.read_csv(tmp_path / "features.csv").feature[0] in process.stdout
    predicted = pd.read_csv(tmp_path / "predictions.csv", index_col="sample").predicted
    error_count = (pd.read_csv("actual.csv", index_col="patient").cancer[predicted.index] != predicted).sum()
    assert predicted.notna().all()
    assert f"{error_count} of 34" in process.stdout
    assert (tmp_path / "report.html").stat().st_size < 2e6

    table = pd.read_csv(test).sample(frac=1, random_state=0)
    table.sample(frac=1, axis=1, random_state=0).to_csv(tmp_path / "shuffled.csv", index=False)
    rerun = run_cli("predict", tmp_path / "panel.json", tmp_path / "shuffled.csv")
    assert "Warning" not in rerun.stderr
    expected = pd.read_csv(tmp_path / "predictions.csv", index_col="sample")
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(rerun.stdout), index_col="sample").loc[expected.index], expected
    )

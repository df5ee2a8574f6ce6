import html
import re
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score, root_mean_squared_error
from sklearn.model_selection import LeaveOneOut

import probfs
from probfs import InputError, write_report
from probfs.report.training_samples import compute_panel_values


def read_text(path):
    """Return the visible text of a page, with whitespace collapsed."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", path.read_text(encoding="utf-8"))).split())


def read_image_texts(path):
    images = re.findall(r'base64,([^"]*)', path.read_text(encoding="utf-8"))
    return [text for image in images for text in ElementTree.fromstring(b64decode(image)).itertext()]


def test_report_is_small_and_has_no_missing_value(report):
    assert report.stat().st_size < 2e6
    assert not re.search(r"\b(nan|None)\b", read_text(report))


def test_summary_precedes_the_tables(studies, reports):
    result, arguments = studies["two_classes"]
    summary = read_text(reports["two_classes"]).split("The panel #")[0]
    X_test, y = arguments["test"]
    error = 1 - balanced_accuracy_score(y, result.panel.predict(X_test))
    for expected in (*result.panel, result.verdict(), f"Test set {error:.1%} on 30"):
        assert expected in summary


def test_tables_match_the_result(studies, reports):
    result, arguments = studies["ten_classes"]
    text = read_text(reports["ten_classes"])
    for row in result.ranking.head(64).itertuples():
        description = arguments["data"].feature_annotations.description[row.name]
        assert f"{row.rank} {row.name} {description} {row.direction} {row.frequency:.0%}" in text
    for label, row in result.confusion.iterrows():
        assert " ".join([label, *(f"{count:g}" for count in row), f"{row[label] / 60:.0%}"]) in text
    misclassified_rows = result.predictions.loc[re.findall(r"sample\d+", text)]
    assert len(misclassified_rows) == 10
    assert (misclassified_rows.actual != misclassified_rows.predicted).all()


def test_equally_frequent_errors_are_sorted_by_probability(studies, reports):
    table = studies["ten_classes"][0].predictions
    listed_rows = table.loc[re.findall(r"sample\d+", read_text(reports["ten_classes"]))]
    keys = [(-row["missed"], row[f"p_{row['actual']}"]) for _, row in table.iterrows()]
    assert [keys[index] for index in table.index.get_indexer(listed_rows.index)] == sorted(keys)[:10]


def test_page_omits_directories_and_describes_features_by_symbol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = probfs.simulate(30, 20)
    table = study.to_frame().T.rename_axis("Geneid")
    table = table.assign(Chr="chr17", symbol="sym-" + table.index)
    for directory in ("values", "patient data"):
        (tmp_path / directory).mkdir()
    values = tmp_path / "values" / "counts.csv"
    table.to_csv(values)
    sheet = Path("patient data", "sheet.csv")
    sheet.write_text("sample,type\n" + "".join(map("{},{}\n".format, study.sample_ids, study.y)))
    data = probfs.read(values, sheet)
    result = probfs.evaluate(data.to_frame(), data.y, size=2, n_folds=2)
    write_report(result, tmp_path / "report.html", data)
    text = read_text(tmp_path / "report.html")
    assert f"sym-{result.panel.features[0]}" in text
    assert "Joined sheet.csv" in text
    assert "chr17" not in text


def test_dataset_is_accepted_for_a_result_of_its_matrix():
    data = probfs.simulate(30, 20)
    result = probfs.evaluate(data.X, data.y, size=2, n_folds=2)
    assert_array_equal(compute_panel_values(result, data, np.arange(30)), data.X[:, result.panel.columns])


def test_noise_is_reported_as_unreliable(reports):
    text = read_text(reports["no_signal"])
    assert "No reliable panel" in text
    assert "no ROC curve" in text
    assert "No reliable panel" not in read_text(reports["two_classes"])


def test_continuous_outcome_is_scored_by_rmse(studies, reports):
    result, arguments = studies["dose_with_missing_values"]
    text = read_text(reports["dose_with_missing_values"])
    X, y = arguments["test"]
    predictions = result.panel.predict_table(X).dropna()
    assert f"RMSE {root_mean_squared_error(y[predictions.index], predictions['predicted']):.3g} on 18" in text
    assert "2 sample(s) got no call" in text
    assert "grey is missing" in text


def test_new_outcome_kind_gets_the_generic_report(studies, reports):
    result, _ = studies["new_outcome_kind"]
    text = read_text(reports["new_outcome_kind"])
    assert f"Expected distance {result.estimate:.3g}" in text
    assert "The mean distance from the midpoint was estimated by 5-fold" in text
    assert f"Held-out loss {result.losses.idxmax()} {result.losses.max():.3g}" in text
    assert {"distance", "z-score", "x0"} <= set(read_image_texts(reports["new_outcome_kind"]))


def test_report_describes_user_defined_splits(tmp_path):
    data = probfs.simulate(12, 20)
    result = probfs.evaluate(data.X, data.y, selector=probfs.AnovaFilter(), size=2, cv=LeaveOneOut())
    write_report(result, tmp_path / "report.html")
    text = read_text(tmp_path / "report.html")
    assert "12-fold cross-validation (splits from LeaveOneOut)" in text
    # No fold has an AUC, but the pooled probabilities have a ROC curve.
    assert result.auc is None
    assert "ROC curve of held-out samples" in text
    assert "no probabilities" not in text


def test_plotted_values_are_not_imputed_or_standardized(studies):
    result, arguments = studies["dose_with_missing_values"]
    assert_array_equal(
        compute_panel_values(result, arguments["data"], np.arange(50)),
        arguments["data"][:, result.panel.columns],
    )


def test_plotted_values_are_preprocessed_and_subsampling_is_stated(studies, reports):
    result, arguments = studies["sparse_counts"]
    counts = arguments["data"][:9].toarray()
    expected = np.log2(1 + 1e4 * counts / counts.sum(axis=1, keepdims=True))[:, result.panel.columns]
    assert_allclose(compute_panel_values(result, arguments["data"], np.arange(9)), expected, rtol=1e-6)
    assert "500 of the 3,000 samples" in read_text(reports["sparse_counts"])


@pytest.mark.parametrize("name", ["special_names", "comparison"])
def test_names_are_escaped(reports, name):
    assert "<script" not in reports[name].read_text(encoding="utf-8")
    assert "<script>$\\no$" in read_text(reports[name])
    assert "<script>$\\no$ 肝" in read_image_texts(reports[name])


def test_file_is_independent_of_rcparams_and_never_replaced(studies, reports, tmp_path):
    result, arguments = studies["two_classes"]
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        write_report(result, tmp_path / "copy.html", **arguments)
        assert matplotlib.rcParams["axes.facecolor"] == "black"
    assert (tmp_path / "copy.html").read_bytes() == reports["two_classes"].read_bytes()
    with pytest.raises(InputError, match="already exists"):
        write_report(result, tmp_path / "copy.html")


def test_methods_cite_only_the_methods_used(reports, tmp_path):
    data = probfs.simulate(30, 20)
    result = probfs.evaluate(data.X, data.y, selector=probfs.MRMRFilter(), size=2, n_folds=3, random_state=5)
    write_report(result, tmp_path / "report.html")
    for expected in ("MRMRFilter (Brown et al. 2012)", "3-fold", "seed was 5", f"numpy {np.__version__}"):
        assert expected in read_text(tmp_path / "report.html")
    assert "Brown" not in read_text(reports["two_classes"])


@pytest.mark.parametrize(
    ("build_arguments", "message"),
    [
        (lambda data: {"data": data.X[1:]}, "60 samples"),
        (lambda data: {"data": data.to_frame()[::-1]}, "same order"),
        (lambda data: {"data": data.X[:, 1:]}, "60 training columns"),
        (lambda data: {"test": data}, r"test=\(X, y\)"),
        (lambda data: {"test": (data, data.y[1:])}, "one outcome for each"),
        (lambda data: {"test": (data, ["other"] * 60)}, "no class 'other'"),
        (lambda data: {"result": data}, "evaluate or compare"),
    ],
)
def test_arguments_that_do_not_match_the_result_are_rejected(studies, tmp_path, build_arguments, message):
    result, arguments = studies["two_classes"]
    with pytest.raises(InputError, match=message):
        write_report(path=tmp_path / "report.html", **{"result": result} | build_arguments(arguments["data"]))
    assert not list(tmp_path.iterdir())

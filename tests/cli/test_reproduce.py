import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from probfs import InputError
from probfs.cli import reproduce
from probfs.datasets import load


def count_guyon_errors_with_libsvm(golub):
    """Count the test errors with 8, 16 and all genes."""
    X = StandardScaler().fit(golub.X[34:]).transform(golub.X)
    y = golub.y
    genes = np.arange(7129)
    errors = {}
    for size in 2 ** np.arange(12, 1, -1):
        svm = SVC(kernel="linear", C=100, tol=1e-8).fit(X[34:, genes], y[34:])
        errors[len(genes)] = (svm.predict(X[:34, genes]) != y[:34]).sum()
        genes = genes[np.argsort(-(svm.coef_[0] ** 2))[:size]]
    return [errors[8], errors[16], errors[7129]]


def test_results_are_written_to_a_new_directory(shared, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(reproduce, "load", lambda name: load(name, shared))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "golub-reproduction").mkdir()
    reproduce.run_reproduce("golub", None)
    stdout = capsys.readouterr().out
    output_directory = tmp_path / "golub-reproduction-2"
    assert output_directory.name in stdout
    assert stdout.count("best size (optimistic)") == 3
    assert [path.read_bytes()[:4] for path in output_directory.glob("*.png")] == [b"\x89PNG"] * 7

    table = pd.read_csv(output_directory / "published.csv", index_col="source")
    assert table["optimistic"].tolist() == table["result"].str.contains("best size").tolist()
    assert table["comparison"][table["ours"] != table["published"]].str.startswith("differs").all()
    assert table.loc["Dudoit", "comparison"].tolist() == ["same", "same"]
    assert table.loc["Golub", "ours"].tolist()[2:4] == [36, 0]
    assert table.loc["Guyon", "ours"].tolist() == count_guyon_errors_with_libsvm(load("golub", shared))

    curves = pd.read_csv(output_directory / "errors.csv").query("method == 'gain + blanket'")
    for start, column in ((0, "test"), (3, "leave-one-out")):
        best_rows = curves.loc[curves.groupby("classifier", sort=False)[column].idxmin(), ["test", "setting"]]
        reported_rows = table.loc["Xing", ["ours", "our_genes"]][start : start + 3]
        assert reported_rows.values.tolist() == best_rows.values.tolist()


@pytest.mark.parametrize(("study", "message"), [("golub", "already holds results"), ("alon", "'golub' only")])
def test_invalid_arguments_are_rejected_before_loading(tmp_path, monkeypatch, study, message):
    monkeypatch.delattr(reproduce, "load")
    (tmp_path / "scores.png").write_text("existing")
    with pytest.raises(InputError, match=message):
        reproduce.run_reproduce(study, tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["existing"]

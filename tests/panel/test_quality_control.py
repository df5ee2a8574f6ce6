"""Quality control of new samples, and matching of their columns to the inputs of a panel."""

import attrs
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import probfs
from tests.evaluation.studies import simulate_markers


def simulate_logs(seed, sample_count=60):
    X, y = simulate_markers(sample_count, 100, seed=seed)
    return pd.DataFrame(X + 8).add_prefix("G"), y


def simulate_counts(seed):
    X, y = simulate_logs(seed)
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.poisson(2**X * rng.lognormal(0, 0.5, (60, 1))), columns=X.columns), y


@pytest.fixture(scope="module")
def panel():
    return probfs.fit_panel(*simulate_logs(0), size=4, preprocessing="auto")


@pytest.mark.parametrize("sample_count", [1, 8, 30])
@pytest.mark.parametrize("label", [0, 1])
def test_single_class_cohort_passes(panel, label, sample_count):
    for seed in range(1, 20):
        X, y = simulate_logs(seed)
        assert set(panel.predict_table(X[y == label][:sample_count])["status"]) == {"ok"}


#: Each corruption of a cohort, with a pattern for its expected status.
CORRUPTIONS = {
    "main features missing": (lambda X: X.assign(G0=np.nan, G1=np.nan, G2=np.nan), "missing"),
    "unlogged": (np.exp2, "units"),
    "natural log": (lambda X: X * np.log(2), "units|shifted"),
    "zero gene": (lambda X: X.assign(G2=0.0), "failed feature: 'G2'"),
    "constant gene": (lambda X: X.assign(G2=8.5), "failed feature: 'G2'"),
    "missing-value code": (lambda X: X.assign(G2=X["G2"] - 999), "failed feature: 'G2'"),
    "shifted": (lambda X: X + 2, "units|shifted"),
}


@pytest.mark.parametrize("has_other_columns", [False, True])
@pytest.mark.parametrize("name", CORRUPTIONS)
def test_corrupted_cohort_is_rejected(panel, name, has_other_columns):
    corrupt, status_pattern = CORRUPTIONS[name]
    X = corrupt(simulate_logs(1)[0])
    X = X if has_other_columns else X[panel.inputs]
    table = panel.predict_table(X)
    assert table["status"].str.match(status_pattern).all()
    assert table[["predicted", "p_0", "p_1"]].isna().all(axis=None)
    for predict in panel.predict, panel.predict_proba:
        with pytest.raises(probfs.InputError, match="cannot judge 60 of 60"):
            predict(X)
        assert np.isfinite(predict(X, quality_control=False)).all()


@pytest.mark.parametrize("name", ["main features missing", "unlogged", "natural log", "zero gene"])
def test_corrupted_sample_does_not_affect_other_samples(panel, name):
    X = simulate_logs(1)[0]
    expected = panel.predict_table(X).drop(index=5)
    corrupt, _ = CORRUPTIONS[name]
    X.iloc[[5]] = corrupt(X.iloc[[5]])
    table = panel.predict_table(X)
    assert table.index[table["status"] != "ok"].tolist() == [5]
    pd.testing.assert_frame_equal(table.drop(index=5), expected, check_dtype=False)
    assert panel.predict_table(X.iloc[[5]])["status"][0] != "ok"


def simulate_abundances(seed):
    X, y = simulate_logs(seed)
    X = 4**X * (np.random.default_rng(seed).random(X.shape) < 0.8)
    return 100 * X.div(X.sum(axis=1), axis=0), y


def test_smaller_units_and_zero_samples_are_detected_without_control_features():
    panel = probfs.fit_panel(*simulate_abundances(0), size=12, preprocessing="auto")
    X = simulate_abundances(1)[0][panel.inputs]
    assert set(panel.predict_table(X)["status"]) == {"ok"}
    for invalid_X in X / 100, X[:5] / 100, 0 * X[:1]:
        assert panel.predict_table(invalid_X)["predicted"].isna().all()


def test_series_is_treated_as_one_sample(panel):
    X = simulate_logs(1)[0]
    assert_allclose(panel.predict_proba(X.iloc[3]), panel.predict_proba(X)[[3]])


def test_missing_minor_feature_is_imputed_with_training_median(panel):
    X = simulate_logs(1)[0]
    imputed = X.assign(G3=simulate_logs(0)[0]["G3"].median())
    assert_allclose(
        panel.predict_proba(X.assign(G3=np.nan)), panel.predict_proba(imputed, quality_control=False)
    )


def test_non_detect_is_accepted_and_unmeasured_sample_is_rejected():
    X, y = simulate_logs(0)
    X.loc[y == 0, "G50"] = np.nan
    panel = probfs.fit_panel(X, y, size=1, preprocessing="auto")
    assert panel.features == ["G50"]
    assert (panel.predict(X) == y).all()
    X.iloc[2] = np.nan
    assert panel.predict_table(X)["predicted"].isna().tolist() == (X.index == 2).tolist()


@pytest.mark.parametrize("convert", [pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch])
def test_polars_and_arrow_columns_are_matched_by_name(panel, convert):
    X = simulate_logs(1)[0]
    assert_allclose(panel.predict_proba(convert(X.iloc[:, ::-1].to_dict("list"))), panel.predict_proba(X))
    with pytest.raises(probfs.InputError, match=r"lacks 1 feature.*'G0'"):
        panel.predict(convert(X.drop(columns="G0").to_dict("list")))


@pytest.mark.parametrize("second_name", ["G2 (2)", "G2.1"])
def test_repeated_gene_name_is_rejected_unless_repeated_in_training(panel, second_name):
    X, y = simulate_logs(0)
    X = X.rename(columns={"G70": second_name})
    with pytest.raises(probfs.InputError, match="more than one column named 'G2'"):
        panel.predict(X)
    assert len(probfs.fit_panel(X, y, size=4).predict(X)) == 60


@pytest.mark.parametrize("is_sparse", [False, True])
def test_count_panel_tolerates_few_absent_normalization_genes(is_sparse):
    panel = probfs.fit_panel(*simulate_counts(0), size=4, preprocessing="auto")
    X = simulate_counts(1)[0]
    incomplete_X = X.drop(columns=[f"G{index}" for index in range(40, 48)])
    if is_sparse:
        dataset = probfs.read(incomplete_X, orientation="samples-in-rows", require_labels=False)
        incomplete_X = attrs.evolve(dataset, X=sparse.csr_array(dataset.X))
    assert_allclose(panel.predict_proba(incomplete_X), panel.predict_proba(X), atol=0.02)
    for invalid_X in X.iloc[:, :50], X.drop(columns=panel.features[0]):
        with pytest.raises(probfs.InputError, match="lacks"):
            panel.predict(invalid_X)
    assert panel.predict_table(np.log2(1 + X))["predicted"].isna().all()

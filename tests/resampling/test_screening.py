"""The safeguards that Python callers share with the commands."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import probfs
from probfs.resampling.confounding import compute_within_batch_z_score
from probfs.resampling.settings import AnalysisSettings
from probfs.resampling.study import Study
from tests.evaluation.studies import evaluate_small, simulate_markers

pytestmark = pytest.mark.filterwarnings("ignore::probfs.CautionWarning")


def get_caution_codes(result):
    return [caution.code for caution in result.warnings]


def simulate_frame(effect, seed=0):
    X, y = simulate_markers(60, 100, effect, seed=seed)
    return pd.DataFrame(X + 8, [f"s{index}" for index in range(60)]).add_prefix("G"), y


def test_an_off_scale_sample_is_named_and_does_not_affect_the_result(tmp_path):
    X, y = simulate_frame(2)
    expected = evaluate_small(X.drop(index="s7"), np.delete(y, 7), preprocessing="auto")
    X.loc["s7"] = 2 ** X.loc["s7"]
    with pytest.warns(probfs.CautionWarning, match="'s7'"):
        result = evaluate_small(X, y, preprocessing="auto")
    assert result.predictions.equals(expected.predictions)
    assert sorted(row for fold in result.folds for row in fold.test) == [*range(7), *range(8, 60)]
    probfs.write_report(result, tmp_path / "report.html", X)
    assert "another scale" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("unlogged_count", [18, 30, 42])
def test_a_mixture_of_logged_and_unlogged_samples_is_rejected(unlogged_count):
    X, y = simulate_frame(2)
    X[:unlogged_count] = 2 ** X[:unlogged_count]
    with pytest.raises(probfs.InputError, match="no single transform applies"):
        evaluate_small(X, y, preprocessing="auto")


def test_clinical_columns_are_excluded_unless_kept():
    X, y = simulate_frame(0)
    X = X.assign(follow_up_months=(40 - 30 * y + X["G0"]).round())
    result = evaluate_small(X, y)
    assert get_caution_codes(result) == ["clinical-columns"]
    assert result.frequency["follow_up_months"] == 0
    assert evaluate_small(X, y, keep=["follow_up_months"]).beats_chance


@pytest.mark.parametrize("kind", ["intensities", "counts"])
def test_a_kept_clinical_column_keeps_its_variation(kind):
    X, y = simulate_frame(0)
    rng = np.random.default_rng(0)
    X = 2 ** (X + np.linspace(0, 12, 100))
    if kind == "counts":
        X = (X * rng.lognormal(0, 1, (60, 1)) / 2**10).round()
    X["age"] = rng.integers(40, 60, 60) + 25 * y
    result = evaluate_small(X, y, preprocessing="auto", keep=["age"], size=1)
    assert result.panel.source["values"].endswith(kind)
    assert result.balanced_error < 0.05


@pytest.mark.parametrize("is_fractional", [False, True])
@pytest.mark.parametrize("gene_count", [30, 150, 1000])
def test_depth_alone_yields_no_marker(gene_count, is_fractional):
    errors = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        y = np.arange(60) % 2
        rates = (
            rng.lognormal(3, 1.5, gene_count) * rng.lognormal(0, 0.3, (60, gene_count)) * (1 + 2 * y[:, None])
        )
        X = rng.poisson(rates) * (rng.uniform(0.9, 1.1, rates.shape) if is_fractional else 1)
        errors.append(evaluate_small(X, y, preprocessing="auto", size=4).balanced_error)
    assert np.mean(errors) > 0.4


@pytest.mark.parametrize("level", [500, 50_000])
def test_depth_is_removed_where_counts_resemble_intensities(level):
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = level * rng.lognormal(0, 0.3, (60, 50))
    result = evaluate_small(X * (1 + y[:, None]), y, preprocessing="auto", size=4)
    assert get_caution_codes(result) == ["depth-confounding"]
    assert not result.beats_chance
    unconfounded = X * rng.lognormal(0, 0.4, (60, 1))
    assert not probfs.fit_panel(unconfounded, y, preprocessing="auto", size=4).needs_other_features


def test_an_unlogged_sample_is_found_in_a_narrow_table():
    X, y = simulate_frame(2)
    X.loc["s7"] = 2 ** X.loc["s7"]
    assert np.flatnonzero(~evaluate_small(X.iloc[:, :10], y).is_analyzed).tolist() == [7]


def test_batch_and_patient_columns_of_a_table_are_used():
    X, y, batches = simulate_batches(0, 0)
    result = evaluate_small(X.assign(batch=batches, patient_id=np.arange(60) % 30), y, size=4)
    assert result.confounding_batches == ["batch"]
    assert result.panel.source["groups"] == 30


def test_one_group_for_each_sample_gets_a_caution():
    assert get_caution_codes(evaluate_small(*simulate_markers(), groups=np.arange(40))) == [
        "singleton-groups"
    ]


def simulate_batches(effect, seed, agreement=0.9):
    X, y = simulate_frame(effect, seed)
    batches = np.where(np.arange(60) < 60 * agreement, y, 1 - y)
    X.iloc[:, 20:60] += 1.5 * batches[:, None]
    return X, y, batches


@pytest.mark.parametrize("agreement", [0.9, 1])
def test_a_batch_effect_alone_does_not_beat_chance(agreement):
    for seed in range(8):
        X, y, batches = simulate_batches(0, seed, agreement)
        result = evaluate_small(X, y, batches=batches, size=4)
        assert result.interval[1] < 0.5
        assert not result.beats_chance
        assert "no better than chance" in result.verdict()


def test_a_signal_that_holds_within_batches_beats_chance():
    X, y, batches = simulate_batches(3, 0, 0.8)
    result = evaluate_small(X, y, batches=batches, size=4)
    assert get_caution_codes(result) == ["batch-confounding"]
    assert result.beats_chance
    assert not evaluate_small(X, y, batches=np.arange(60) // 20, size=4).warnings


def test_a_dataset_supplies_its_groups_and_batches():
    X, y, batches = simulate_batches(0, 0)
    sheet = pd.DataFrame({"condition": y, "plate": batches, "patient": np.arange(60) % 30}, X.index)
    data = probfs.read(X, labels=sheet.rename_axis("sample"), label="condition")
    for samples in data, data.to_frame():
        result = evaluate_small(samples, data.y, size=4)
        assert get_caution_codes(result) == ["automatic-groups", "batch-confounding"]
        assert result.panel.source["groups"] == 30
        assert not result.beats_chance
    reversed_panel = probfs.fit_panel(data.to_frame()[::-1][:50], data.y[::-1][:50], size=4)
    assert get_caution_codes(reversed_panel) == ["automatic-groups", "batch-confounding"]


def test_in_one_batch_the_statistic_equals_the_rank_sum_statistic():
    X, y = simulate_markers(effect=1)
    z_score = compute_within_batch_z_score(
        Study.from_settings(AnalysisSettings(X=X, y=y)),
        np.zeros(40, int),
        np.c_[-X[:, 1], X[:, 1]],
        np.eye(2)[y],
    )
    assert_allclose(z_score, stats.ranksums(X[y == 1, 1], X[y == 0, 1]).statistic)

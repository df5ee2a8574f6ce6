"""A new kind of outcome needs one file and one registration: here, an interval-censored quantity."""

import json
from typing import ClassVar

import attrs
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

import probfs
from probfs import Performance, Predictor, Task, register_task
from probfs.resampling.tasks import registry  # Only to undo the registration after each test.


class IntervalOutcome(probfs.Outcome):
    """A quantity that is only known to lie between ``values[:, 0]`` and ``values[:, 1]``."""

    @property
    def response(self):
        return self.values.mean(axis=1)


@attrs.frozen(eq=False)
class ClippedPredictor(Predictor):
    weights: np.ndarray
    offset: float
    bounds: np.ndarray

    def scores(self, X):
        return np.clip(X @ self.weights + self.offset, *self.bounds)[:, None]


class IntervalRegressor(BaseEstimator):
    """Ridge regression on the midpoints, weighted by the precision of each interval."""

    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        self.ridge_ = Ridge(self.alpha).fit(X, y.mean(axis=1), sample_weight=1 / np.ptp(y, axis=1))
        self.bounds_ = np.array([y.min(), y.max()])
        return self

    def predict(self, X):
        return np.clip(self.ridge_.predict(X), *self.bounds_)

    def can_export_predictor(self):
        return True

    def export_predictor(self):
        return ClippedPredictor(self.ridge_.coef_, self.ridge_.intercept_, self.bounds_)


def compute_distances(predicted, bounds):
    return np.abs(predicted - np.clip(predicted, bounds[:, 0], bounds[:, 1]))


@attrs.frozen(eq=False, kw_only=True, repr=False)
class IntervalEvaluation(probfs.Evaluation):
    coverage: float


class IntervalTask(Task):
    name = "interval"
    outcome_type = IntervalOutcome
    loss_name = error_name = error_long_name = "distance to the interval"
    interval_method = "Student's"
    figure_labels: ClassVar = {"coverage": "coverage"}
    default_grid: ClassVar = {"alpha": [1.0, 100.0]}
    result_type = IntervalEvaluation
    schema: ClassVar = {
        "clipped": (ClippedPredictor, {"coefs": "weights", "offset": "offset", "bounds": "bounds"})
    }

    def create_selector(self, has_auto_preprocessing):
        return probfs.CorrelationFilter(n_features=3)

    def create_model(self):
        return IntervalRegressor()

    def compute_losses(self, prediction, outcome):
        return compute_distances(prediction.codes, outcome.values)

    def compute_chance_loss(self, outcome):
        return compute_distances(np.median(outcome.response), outcome.values).mean()

    def score_folds(self, results):
        losses = results.losses
        predicted = results.average_repeats(lambda fold: fold.prediction.codes)
        coverage = results.average_repeats(lambda fold: fold.losses == 0).mean()
        return Performance(
            estimate=losses.mean(),
            interval=stats.t.interval(0.95, len(losses) - 1, losses.mean(), 2 * stats.sem(losses)),
            chance=self.compute_chance_loss(results.outcome),
            figures={"distance": losses.mean(), "coverage": coverage},
            curve=results.curve,
            predictions={"actual": results.outcome.response, "predicted": predicted},
            scores=predicted[:, None],
            targets=results.outcome.response[:, None],
        )


@pytest.fixture(autouse=True)
def _register_task(monkeypatch):
    monkeypatch.setattr(registry, "_task_types", dict(registry._task_types))
    register_task(IntervalTask)


def simulate_intervals(seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(60, 30))).add_prefix("G")
    quantity = (3 * X["G4"] - 2 * X["G9"]).to_numpy() + 0.7 * rng.normal(size=60)
    return X, IntervalOutcome(quantity[:, None] + [-1, 1] * rng.uniform(0.1, 1, (60, 2)))


def compute_reference_predictions(X, y, size, cv):
    X = X.to_numpy()
    predicted = np.empty(len(y))
    for train, test in cv.split(X):
        correlations = stats.pearsonr(X[train], y.response[train, None], axis=0).statistic
        columns = np.argsort(-np.abs(correlations))[:size]
        predicted[test] = (
            IntervalRegressor().fit(X[train][:, columns], y.values[train]).predict(X[test][:, columns])
        )
    return predicted


def test_evaluate_reports_the_loss_and_the_metric_of_the_task():
    X, y = simulate_intervals()
    distances = compute_distances(compute_reference_predictions(X, y, 2, KFold(3)), y.values)
    result = probfs.evaluate(X, y, size=2, cv=KFold(3))
    assert_allclose(result.losses, distances, atol=1e-10)
    assert result.estimate == pytest.approx(distances.mean())
    assert result.coverage == pytest.approx(np.mean(distances == 0))
    assert result.beats_chance
    assert "Expected distance to the interval on new samples" in repr(result)
    assert f"coverage {result.coverage:.2f}" in result.details()
    assert json.loads(json.dumps(result.to_dict()))["coverage"] == result.coverage


@pytest.mark.filterwarnings("ignore::probfs.CautionWarning")
@pytest.mark.parametrize("size", ["auto", "one-se"])
def test_size_rules_groups_batches_imputation_and_permutations_work(size):
    X, y = simulate_intervals()
    X.iloc[:5, 20] = np.nan
    design = {"groups": np.arange(60) // 2, "batches": y.response > 0}
    result = probfs.evaluate(
        X, y, size=size, preprocessing="auto", n_folds=3, n_repeats=1, n_permutations=1, **design
    )
    assert result.panel.features[:2] == ["G4", "G9"]
    assert result.permuted[0] > 2 * result.estimate
    assert [caution.code for caution in result.warnings] == ["batch-confounding"]
    assert result.beats_chance


def test_compare_uses_the_loss_of_the_task():
    X, y = simulate_intervals()
    comparison = probfs.compare(X, y, {"mrmr": probfs.MRMRFilter()}, sizes=[1, 2], cv=KFold(3))
    expected = [
        compute_distances(compute_reference_predictions(X, y, size, KFold(3)), y.values).mean()
        for size in (1, 2)
    ]
    assert comparison.measure == "distance to the interval"
    assert_allclose(comparison.errors["default"], expected)


def test_a_panel_predicts_and_round_trips_through_json(tmp_path):
    X, y = simulate_intervals()
    X_new, _ = simulate_intervals(seed=1)
    panel = probfs.fit_panel(X, y, size=2)
    expected = IntervalRegressor().fit(X[["G4", "G9"]], y.values).predict(X_new[["G4", "G9"]])
    assert_allclose(panel.predict(X_new), expected)
    panel.save(tmp_path / "panel.json")
    loaded = probfs.load_panel(tmp_path / "panel.json")
    assert isinstance(loaded.task, IntervalTask)
    pd.testing.assert_frame_equal(loaded.predict_table(X_new), panel.predict_table(X_new))
    assert loaded.to_json() == panel.to_json()


def test_write_report_draws_the_generic_page(tmp_path):
    X, y = simulate_intervals()
    probfs.write_report(probfs.evaluate(X, y, size=2, n_folds=3, n_repeats=1), tmp_path / "report.html", X)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "The distance to the interval was estimated by 3-fold cross-validation" in page
    assert "Heat map" in page
    assert "RMSE" not in page


def test_an_unregistered_task_is_named(tmp_path):
    X, y = simulate_intervals()
    probfs.fit_panel(X, y, size=1).save(tmp_path / "panel.json")
    del registry._task_types[IntervalOutcome]
    with pytest.raises(probfs.InputError, match=r"IntervalOutcome.*register_task"):
        probfs.fit_panel(X, y)
    with pytest.raises(probfs.InputError, match=r"^The task 'interval'.*Import the module"):
        probfs.load_panel(tmp_path / "panel.json")


@pytest.mark.parametrize(
    ("task_type", "message"),
    [
        (IntervalTask(), "subclass of Task"),
        (type("Renamed", (IntervalTask,), {"name": "regression"}), "name or outcome_type of RegressionTask"),
        (type("Retyped", (IntervalTask,), {"outcome_type": probfs.ClassOutcome}), "of ClassificationTask"),
    ],
)
def test_an_invalid_registration_is_rejected(task_type, message):
    with pytest.raises(probfs.InputError, match=message):
        register_task(task_type)


def test_a_task_without_its_names_is_rejected():
    with pytest.raises(probfs.InputError, match="must set the class attributes 'outcome_type', 'loss_name'"):
        probfs.register_task(type("UnnamedTask", (probfs.Task,), {"name": "unnamed"}))

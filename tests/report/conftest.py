import attrs
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVC

import probfs
from probfs.report.plotting import create_figure
from probfs.resampling.fold_results import Performance
from probfs.resampling.tasks.registry import register_task
from probfs.resampling.tasks.task import Task

# HTML markup, invalid mathtext, a control character and a glyph that the font lacks, with no space to wrap on.
SPECIAL_NAME = "<script>$\\no$\x01肝"
LONG_NAME = "W" * 70


def _build_two_classes():
    data = probfs.simulate(90, 60, effect=2)
    train = data.keep_samples(np.arange(60))
    test = data.keep_samples(np.arange(60, 90))
    return probfs.evaluate(train.to_frame(), train.y, size=4), {"data": train, "test": (test, test.y)}


def _build_ten_classes():
    data = probfs.simulate(600, 80, n_classes=10, n_informative=30)
    return probfs.evaluate(data.to_frame(), data.y, selector=probfs.AnovaFilter(), size=64), {"data": data}


def _build_no_signal():
    data = probfs.simulate(40, 60, effect=0)
    return probfs.evaluate(data.X, data.y, selector=SelectKBest(k=4), classifier=LinearSVC(), size=4), {}


def _build_dose_with_missing_values():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70, 20))
    y = X[:, :2].sum(axis=1)
    X[rng.random(X.shape) < 0.05] = np.nan
    result = probfs.evaluate(X[:50], y[:50], preprocessing="none", size=3)
    return result, {"data": X[:50], "test": (X[50:], y[50:])}


def _build_sparse_counts():
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 100 == 0
    X = sparse.csr_array(rng.poisson(0.7 + 5 * np.outer(y, np.arange(40) < 2)))
    result = probfs.evaluate(X, y, selector=probfs.AnovaFilter(), preprocessing="log-cp10k", size=2)
    return result, {"data": X}


def _build_special_names():
    data = probfs.simulate(30, 20, effect=1)
    names = [f"{SPECIAL_NAME}{LONG_NAME}{index}" for index in range(30)]
    data = attrs.evolve(
        data,
        y=np.where(data.y == "type1", SPECIAL_NAME, LONG_NAME),
        feature_names=names[:20],
        sample_ids=names,
        feature_annotations=pd.DataFrame({SPECIAL_NAME: SPECIAL_NAME}, names[:20]),
        label=SPECIAL_NAME,
        source=SPECIAL_NAME,
        notes=[SPECIAL_NAME],
    )
    return probfs.evaluate(data.to_frame(), data.y, size=2), {"data": data}


@attrs.frozen(eq=False)
class RangeOutcome(probfs.Outcome):
    """A lower and an upper bound for each sample: an outcome kind for which ``report`` has no template."""

    @property
    def response(self):
        return self.values.mean(axis=1)

    def decode_values(self):
        return self.response


class RangeTask(Task):
    name = "report-test-range"
    outcome_type = RangeOutcome
    loss_name = error_name = "distance"
    error_long_name = "mean distance from the midpoint"
    interval_method = "the interquartile range"

    def create_selector(self, has_auto_preprocessing):
        return SelectKBest(f_regression, k=2)

    def create_model(self):
        return Ridge()

    def compute_losses(self, prediction, outcome):
        return np.abs(prediction.codes - outcome.response)

    def compute_chance_loss(self, outcome):
        return np.abs(outcome.response - outcome.response.mean()).mean()

    def score_folds(self, results):
        actual = results.outcome.response
        predicted = results.average_repeats(lambda fold: fold.prediction.codes)
        return Performance(
            estimate=results.losses.mean(),
            interval=tuple(np.quantile(results.losses, [0.25, 0.75])),
            chance=self.compute_chance_loss(results.outcome),
            figures={},
            curve=results.curve,
            predictions={"actual": actual, "predicted": predicted},
            scores=predicted[:, None],
            targets=actual[:, None],
        )


def _build_new_outcome_kind():
    register_task(RangeTask)
    X = np.random.default_rng(0).normal(size=(30, 10))
    return probfs.evaluate(X, RangeOutcome(X[:, :1] + [-1, 1]), size=2, n_repeats=1), {"data": X}


def _build_comparison():
    data = probfs.simulate(30, 20)
    selectors = {SPECIAL_NAME: probfs.AnovaFilter(), "mrmr": probfs.MRMRFilter()}
    return probfs.compare(data.X, data.y, selectors, sizes=[2, 4]), {}


STUDY_BUILDERS = [
    _build_two_classes,
    _build_ten_classes,
    _build_no_signal,
    _build_dose_with_missing_values,
    _build_sparse_counts,
    _build_special_names,
    _build_new_outcome_kind,
    _build_comparison,
]


@pytest.fixture(scope="session")
def studies():
    """Each kind of result, with the other arguments of `write_report`."""
    return {build_study.__name__.removeprefix("_build_"): build_study() for build_study in STUDY_BUILDERS}


@pytest.fixture(scope="session")
def reports(studies, tmp_path_factory):
    """The path of each study's report."""
    directory = tmp_path_factory.mktemp("reports")
    for name, (result, arguments) in studies.items():
        probfs.write_report(result, directory / f"{name}.html", **arguments)
    return {name: directory / f"{name}.html" for name in studies}


@pytest.fixture(params=[build_study.__name__.removeprefix("_build_") for build_study in STUDY_BUILDERS])
def report(request, reports):
    """The path of one report, parametrised over all studies."""
    return reports[request.param]


@pytest.fixture
def ax():
    return create_figure(1, 1)[1][0]

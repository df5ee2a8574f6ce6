"""A new penalty is one new file, and needs no edit to any other."""

import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import ElasticNet
from sklearn.model_selection import GridSearchCV

import probfs
from probfs.testing import suite

PENALTY_SOURCE = """
import attrs

from probfs import Penalty


@attrs.frozen
class MixedPenalty(Penalty):
    laws = ("convex",)

    strength: float = 1.0

    def __call__(self, weights):
        return self.strength * (abs(weights) + weights**2 / 2)
"""


@pytest.fixture
def penalty_class(tmp_path):
    path = tmp_path / "mixed.py"
    path.write_text(PENALTY_SOURCE)
    return runpy.run_path(str(path))["MixedPenalty"]


@pytest.fixture
def samples():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 6))
    return X, 2 * X[:, 0] - X[:, 1] + 0.2 * rng.normal(size=40)


def test_weighted_fit_matches_scikit_learn(penalty_class, samples):
    weights = np.arange(40) % 3
    model = probfs.LinearBasisModel(penalty=penalty_class(4)).fit(*samples, sample_weight=weights)
    expected = ElasticNet(alpha=8 / weights.sum(), tol=1e-12).fit(*samples, sample_weight=weights)
    assert_allclose([model.intercept_, *model.coef_], [expected.intercept_, *expected.coef_], atol=1e-4)


def test_grid_search_sets_its_field(penalty_class, samples):
    model = probfs.LinearBasisModel(penalty=penalty_class())
    search = GridSearchCV(model, {"penalty__strength": [1000, 0.5]}, cv=2).fit(*samples)
    assert search.best_estimator_.penalty == penalty_class(0.5)


def test_panel_can_be_saved_and_loaded(penalty_class, samples, tmp_path):
    X, y = samples
    model = probfs.LinearBasisModel(penalty=penalty_class())
    panel = probfs.fit_panel(X, y, classifier=model, size=2)
    panel.save(tmp_path / "panel.json")
    assert_allclose(probfs.load_panel(tmp_path / "panel.json").predict(X), y, atol=1)


def test_law_suite_applies(penalty_class):
    laws = suite(penalty_class(), examples=3)()
    laws.test_is_convex()
    laws.test_solves_to_a_local_minimum()

"""Selectors read an `Outcome` subclass through its ``response`` and ``strata``."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import probfs
from probfs.wrappers.stability import draw_complementary_halves


class StratifiedOutcome(probfs.Outcome):
    """An outcome with two columns: a continuous response and a stratum code."""

    @property
    def response(self):
        return self.values[:, 0]

    @property
    def strata(self):
        return self.values[:, 1].astype(np.intp)


X = np.random.default_rng(0).normal(size=(60, 20))
OUTCOME = StratifiedOutcome(np.column_stack([X[:, 3] + 0.2 * X[:, 7], np.arange(60) < 6]))


@pytest.mark.parametrize(
    "selector",
    [
        probfs.CorrelationFilter(n_features=3),
        probfs.MRMRFilter(n_features=3),
        probfs.MixtureOverlapFilter(n_features=3),
        probfs.FilterChain(stages=[probfs.CorrelationFilter(n_features=8), probfs.MRMRFilter(n_features=3)]),
        probfs.HSICLasso(n_features=3),
        probfs.FeatureVectorMachine(n_features=3),
        probfs.FeatureVectorMachine(n_features=3, kernel=probfs.LinearKernel()),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_scores_equal_those_for_the_response(selector):
    expected = selector.fit(X, OUTCOME.response).scores_
    assert_allclose(selector.fit(X, OUTCOME).scores_, expected)


def test_stability_selection_passes_the_outcome_to_its_selector():
    selector = probfs.StabilitySelection(selector=probfs.CorrelationFilter(n_features=1), n_subsamples=4)
    assert_array_equal(selector.fit(X, OUTCOME).selected_, [3])


def test_halves_are_stratified_by_the_strata_of_the_outcome():
    for rows in draw_complementary_halves(probfs.TrainingSet(X, OUTCOME), 10, np.random.default_rng(0)):
        assert_array_equal(np.bincount(OUTCOME.strata[rows]), [27, 3])

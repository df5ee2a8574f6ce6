import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import norm

import probfs

DISTANCES = np.array([4.0, 8, 3])
X = np.random.default_rng(0).normal(size=(4000, 3)) + np.outer(np.arange(4000) % 2, DISTANCES)


def test_score_is_the_bayes_accuracy_and_needs_no_labels():
    selector = probfs.MixtureOverlapFilter(n_features=1).fit(X)
    assert selector.order_.tolist() == [1, 0, 2]
    assert_allclose(selector.scores_, norm.cdf(DISTANCES / 2), atol=0.005)


def test_parameters_are_passed_to_the_mixture():
    selector = probfs.MixtureOverlapFilter(n_features=1, n_components=3, variance_floor=0.3).fit(X)
    assert_allclose(selector.scores_, 1 - probfs.GaussianMixture1D.fit(X, 3, variance_floor=0.3).overlap())

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from probfs import InputError, SignalToNoiseFilter
from tests.filters.helpers import compute_signal_to_noise


def test_score_is_the_maximum_one_versus_rest_ratio(study):
    expected = np.abs(compute_signal_to_noise(*study)).max(axis=0)
    assert_allclose(SignalToNoiseFilter().fit(*study).scores_, expected)


def test_per_class_selects_round_robin_over_the_classes(study):
    _, y = study
    class_count = y.max() + 1
    # Each feature is a marker of one class, and the markers of class 0 are much stronger.
    marker_classes = np.arange(40) % class_count
    effects = (y[:, None] == marker_classes) * np.where(marker_classes == 0, 9, 3)
    X = np.random.default_rng(0).normal(size=(41, 40)) + effects
    assert (marker_classes[SignalToNoiseFilter(n_features=8).fit(X, y).selected_] == 0).all()

    selector = SignalToNoiseFilter(n_features=8, per_class=True)
    order = selector.fit(X, y).order_
    expected = np.argsort(-compute_signal_to_noise(X, y))[:, : 8 // class_count]
    assert set(order[:8]) == set(expected.ravel())
    assert (np.sort(marker_classes[order].reshape(-1, class_count)) == np.arange(class_count)).all()
    assert_array_equal(39 - selector.fit(X[:, ::-1], -y).order_, order)


def test_per_class_must_be_boolean(study):
    with pytest.raises(InputError, match="per_class must be True or False"):
        SignalToNoiseFilter(per_class=25).fit(*study)

import pytest

import probfs


@pytest.mark.parametrize("cls", [probfs.AnovaFilter, probfs.SignalToNoiseFilter, probfs.CorrelationFilter])
def test_feature_without_within_class_variance_ranks_first(cls, study):
    X, y = study
    X[:, 7] = 0.1 + 0.3 * (y == 1)
    assert cls().fit(X, y).order_[0] == 7

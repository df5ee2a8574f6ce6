import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_selection import f_classif, f_regression

from probfs import InputError, MRMRFilter
from tests.filters.helpers import SEEDS, assert_greedy_order, simulate_study


@given(seed=SEEDS, class_count=st.integers(2, 3), is_continuous=st.booleans())
def test_score_is_the_f_statistic_over_the_mean_absolute_correlation(seed, class_count, is_continuous):
    X, y = simulate_study(seed, class_count)
    if is_continuous:
        y = y + X[:, 0] / 9
    f_statistics = (f_regression if is_continuous else f_classif)(X, y)[0]
    correlations = np.abs(np.corrcoef(X.T))

    def compute_score(feature, chosen):
        return f_statistics[feature] / (correlations[feature, chosen].mean() if chosen else 1)

    assert_greedy_order(MRMRFilter(n_features=6).fit(X, y), compute_score)


def test_smoothing_without_a_quantizer_is_rejected(study):
    with pytest.raises(InputError, match=r"Add quantizer=MixtureQuantizer\(\)"):
        MRMRFilter(smoothing=1.0).fit(*study)

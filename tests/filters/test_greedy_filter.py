import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.feature_selection import f_classif

import probfs
from tests.filters.helpers import assert_greedy_order, simulate_study


class NearestFeatureFilter(probfs.GreedyFilter):
    def criterion(self, data, chosen):
        return data.correlations(chosen[-1:])[0] if chosen else data.explained


class SingleStepFilter(probfs.GreedyFilter):
    def criterion(self, data, chosen):
        yield data.explained


def test_non_generator_criterion_is_called_at_each_step():
    X, y = simulate_study(0)
    correlations = np.corrcoef(X.T)
    f_statistics = f_classif(X, y)[0]
    explained = f_statistics / (f_statistics + len(y) - 2)

    def compute_score(feature, chosen):
        return correlations[chosen[-1], feature] if chosen else explained[feature]

    assert_greedy_order(NearestFeatureFilter(n_features=4).fit(X, y), compute_score)


def test_exhausted_generator_is_named_in_the_error():
    with pytest.raises(ValueError, match=r"SingleStepFilter\.criterion"):
        SingleStepFilter(n_features=2).fit(*simulate_study(0))


@pytest.mark.parametrize("cls", [probfs.PanelFilter, probfs.MRMRFilter, probfs.JMIFilter, probfs.CMIMFilter])
def test_order_is_invariant_to_storage_and_to_row_column_and_label_permutations(cls):
    X, y = simulate_study(3, class_count=3, sample_count=90, feature_count=60)
    X = np.maximum(X, 0)
    rng = np.random.default_rng(0)
    rows = rng.permutation(90)
    columns = rng.permutation(60)
    permuted = cls(n_features=8).fit(sparse.csr_array(X[rows][:, columns]), 2 - y[rows])
    assert_array_equal(columns[permuted.order_], cls(n_features=8).fit(X, y).order_)

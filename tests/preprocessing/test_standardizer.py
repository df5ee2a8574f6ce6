from numpy.testing import assert_allclose
from sklearn.preprocessing import StandardScaler

from probfs import Standardizer
from tests.preprocessing.matrices import simulate_counts


def test_matches_standard_scaler():
    X_train = simulate_counts(0, missing_rate=0.1)
    X_train[:, 5] = 0.1
    X_test = simulate_counts(1, missing_rate=0.1)
    expected = StandardScaler().fit(X_train).transform(X_test)
    assert_allclose(Standardizer().fit(X_train).transform(X_test), expected, atol=1e-12)

from numpy.testing import assert_allclose
from sklearn.feature_selection import f_classif

from probfs import AnovaFilter


def test_scores_equal_f_classif_even_with_a_large_offset(study):
    X, y = study
    expected = f_classif(X, y)[0]
    assert_allclose(AnovaFilter().fit(X, y).scores_, expected)
    assert_allclose(AnovaFilter().fit(X + 1e8, y).scores_, expected, rtol=1e-5)

import numpy as np
from hypothesis import given
from numpy.testing import assert_allclose

from probfs import EmpiricalConditional, FeaturePartition
from probfs.testing.strategies import generate_codes


@given(generate_codes(3))
def test_probs_are_class_frequencies_and_an_empty_cell_has_the_marginal(codes):
    y, X = codes[:, 0], codes[:, 1:]
    conditional = EmpiricalConditional.fit(FeaturePartition(y, 3), FeaturePartition(X, 4))
    for feature, cell in np.ndindex(2, 4):
        is_in_cell = X[:, feature] == cell
        labels = y[is_in_cell] if is_in_cell.any() else y
        assert conditional.cell_sizes[feature, cell] == is_in_cell.sum()
        assert_allclose(conditional.probs[feature, cell], np.bincount(labels, minlength=3) / len(labels))

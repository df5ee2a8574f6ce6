import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import mutual_info_score

import probfs


class SignQuantizer(probfs.Quantizer):
    def levels(self, X):
        return X > 0


class SquaredDivergence(probfs.Divergence):
    def __call__(self, p, q):
        return ((p - q) ** 2).sum(axis=-1)


@pytest.mark.parametrize("quantizer", [probfs.MixtureQuantizer(), probfs.QuantileQuantizer(4)], ids=repr)
def test_score_is_mutual_information_in_bits(study, quantizer):
    X, y = study
    expected = [mutual_info_score(y, levels) / np.log(2) for levels in quantizer(X).codes.T]
    assert_allclose(probfs.InformationGainFilter(quantizer=quantizer).fit(X, y).scores_, expected, atol=1e-12)


@pytest.mark.parametrize("smoothing", [0, 3])
def test_score_uses_a_custom_quantizer_and_divergence(study, smoothing):
    X, y = study
    indicators = np.eye(y.max() + 1)[y]
    prior = indicators.mean(axis=0)
    expected = np.zeros(X.shape[1])
    for cell in X.T > 0, X.T <= 0:
        posterior = (cell @ indicators + smoothing * prior) / (cell.sum(axis=1, keepdims=True) + smoothing)
        expected += cell.mean(axis=1) * ((posterior - prior) ** 2).sum(axis=1)
    selector = probfs.InformationGainFilter(
        quantizer=SignQuantizer(), divergence=SquaredDivergence(), smoothing=smoothing
    )
    assert_allclose(selector.fit(X, y).scores_, expected)

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from probfs import Categorical, InputError
from probfs.testing.strategies import probabilities


@given(probabilities(4))
def test_pdf_is_zero_outside_the_support(probs):
    assert_allclose(Categorical(probs).pdf([0, 1, 2, 3, 4, -1, 0.5]), [*probs, 0, 0, 0])


@pytest.mark.parametrize("probs", [1, [0.5, 0.4], [1.5, -0.5], [np.nan, 1]])
def test_invalid_probabilities_are_rejected(probs):
    with pytest.raises(InputError, match="sum to one"):
        Categorical(probs)

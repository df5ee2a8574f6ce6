import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probfs.data.ranking import rank_scores
from probfs.testing.strategies import generate_arrays
from tests.strategies import rngs

values = st.sampled_from([-np.inf, -2, 0, 1e-30, 1, 1 + 1e-8, np.inf])


@given(generate_arrays(float, st.tuples(st.just(3), st.integers(1, 30)), values), rngs)
def test_order_is_by_score_then_tie_breaker_then_index_despite_rounding(keys, rng):
    expected = sorted(
        range(keys.shape[1]), key=lambda index: (-keys[0, index], -keys[1, index], -keys[2, index], index)
    )
    scores, second, third = keys * (1 + rng.uniform(-1e-13, 1e-13, keys.shape))
    assert rank_scores(scores, lambda: second, lambda: None, lambda: third).tolist() == expected
    subset = np.arange(0, len(scores), 2)
    subset_order = rank_scores(scores, lambda: second, lambda: third, subset=subset)
    assert subset_order.tolist() == [index for index in expected if index in subset]


def test_the_tie_breaker_is_not_computed_without_a_tie():
    assert rank_scores(np.array([1.0, 3, 2]), lambda: pytest.fail("computed")).tolist() == [1, 2, 0]

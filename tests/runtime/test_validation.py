import numpy as np
import pytest

from probfs import InputError, KLDivergence
from probfs.runtime.validation import check_choice, check_count, check_instance, check_number


def test_parameters_are_checked_at_their_bounds():
    assert check_count("k", np.int8(1)) == check_number("k", 1, 0, 1) == 1
    for value in 0, 2.0, True, "3", None:
        with pytest.raises(InputError, match="k must be an integer of at least 1"):
            check_count("k", value)
    for value in 0, -1, 1.5, np.nan, "1":
        with pytest.raises(InputError, match="fraction must be a number above 0 and at most 1"):
            check_number("fraction", value, 0, 1, exclude_low=True)
    for value in "c", None, ["a"]:
        with pytest.raises(InputError, match="kind must be one of 'a', 'b'"):
            check_choice("kind", value, ("a", "b"))
    with pytest.raises(InputError, match=r"Write divergence=KLDivergence\(\)"):
        check_instance("divergence", KLDivergence, KLDivergence)

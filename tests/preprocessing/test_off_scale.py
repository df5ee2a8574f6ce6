import numpy as np
import pytest

from probfs.preprocessing.off_scale import find_off_scale_samples
from probfs.preprocessing.value_kind import detect_value_kind
from tests.preprocessing.matrices import MATRICES


@pytest.mark.parametrize("name", [name for name in MATRICES if name != "zeros"])
def test_flags_no_sample_in_homogeneous_matrix(name):
    assert not find_off_scale_samples(*MATRICES[name]).any()


@pytest.mark.parametrize(
    ("name", "convert"),
    [
        ("logs", np.exp2),
        ("logs", lambda row: row * np.log(2)),
        ("logs", lambda row: row * np.nan),
        ("rounded intensities", np.log2),
        ("rounded intensities", lambda row: row * 1000),
        ("bulk counts", lambda row: np.log2(1 + row)),
        ("bulk counts", np.zeros_like),
        ("fractions", lambda row: row * 100),
        ("percentages", lambda row: row / 100),
        ("methylation", lambda row: row * 100),
    ],
)
def test_rescaled_sample_is_flagged_and_does_not_change_kind(name, convert):
    X, kind = MATRICES[name]
    X = X.astype(float)
    X[7] = convert(X[7])
    assert detect_value_kind(X) is kind
    assert np.flatnonzero(find_off_scale_samples(X, kind)).tolist() == [7]


def test_low_depth_sample_is_not_flagged():
    X, kind = MATRICES["bulk counts"]
    X = X.copy()
    X[7] = np.random.default_rng(0).binomial(X[7], 0.01)
    assert not find_off_scale_samples(X, kind).any()

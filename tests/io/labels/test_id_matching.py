"""Sample IDs that two files spell differently."""

import pytest

from probfs.io.labels.id_matching import match_ids


@pytest.mark.parametrize(
    ("samples", "ids", "expected"),
    [
        (["X1.a", "X2.b"], ["2-b", "1 a"], [1, 0]),
        (["treated1", "untreated1"], ["untreated1fb", "treated1fb"], [1, 0]),
        (["bam/s1.bam", "bam/s10.bam"], ["s10", "s2", "s1"], [2, 0]),
        (["M-DG_ACT_L2", "M-DH_CAG_L1"], ["M.DH", "M.DG"], [1, 0]),
        (["P-01", "P-02"], ["P-02-11A", "P-01-07B"], [1, 0]),
        (["s1", "s2"], ["s10", "s20"], [None, None]),
        (["train1", "train2"], ["test1", "test2"], [None, None]),
        (["p1", "p2"], ["p1_T", "p2_T", "p1_N", "p2_N"], [None, None]),
        (["p1_T", "p1_N", "p2_T", "p2_N"], ["p1", "p2"], [None] * 4),
        (["a_1_x", "b_2_y"], ["1", "2"], [None, None]),
        (["s1", "s2_old"], ["s1", "s2"], [0, None]),
    ],
)
def test_ids_match_by_one_unique_rule(samples, ids, expected):
    assert match_ids(samples, ids) == expected

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from probfs import InputError
from probfs.data.outcome import parse_outcome
from probfs.data.splits import FixedSplitter, create_splits


def split_samples(y, *args):
    return create_splits(parse_outcome(y, y, "test"), *args)


@given(
    unit_counts=st.lists(st.integers(3, 9), min_size=2, max_size=4),
    n_folds=st.integers(2, 6),
    min_unit_count=st.integers(1, 2),
    is_grouped=st.booleans(),
    seed=st.integers(0, 99),
)
def test_folds_hold_out_each_sample_once_and_train_on_every_class(
    unit_counts, n_folds, min_unit_count, is_grouped, seed
):
    unit_ids = np.arange(sum(unit_counts)).repeat(
        np.random.default_rng(seed).integers(1, 4, sum(unit_counts)) if is_grouped else 1
    )
    y = np.repeat(np.arange(len(unit_counts)), unit_counts)[unit_ids]
    folds = split_samples(y, unit_ids if is_grouped else None, n_folds, seed, min_unit_count)
    assert 2 <= len(folds) <= min(unit_counts)
    assert_array_equal(np.sort(np.concatenate([test for _, test in folds])), np.arange(len(y)))
    for train, test in folds:
        assert not set(unit_ids[train]) & set(unit_ids[test])
        assert all(len(set(unit_ids[train][y[train] == label])) >= min_unit_count for label in set(y))


@pytest.mark.parametrize("y", [np.arange(40) % 2, np.linspace(0, 1, 40)], ids=["classes", "quantity"])
@pytest.mark.parametrize("groups", [None, np.arange(40) // 4], ids=["samples", "batches"])
def test_the_seed_decides_the_folds(y, groups):
    first, repeated, other = (
        [test.tolist() for _, test in split_samples(y, groups, 5, seed)] for seed in (0, 0, 1)
    )
    assert first == repeated != other
    assert [len(test) for test in first] == [8] * 5
    assert groups is None or all(len(set(groups[test])) == 2 for test in first)


def test_a_class_in_one_group_is_rejected():
    with pytest.raises(InputError, match="2 or more groups in every class, but the smallest has 1"):
        split_samples(np.array([0, 0, 1, 1]), np.array([0, 0, 1, 2]), 5, 0)


def test_a_fixed_splitter_rejects_another_row_count():
    folds = FixedSplitter(split_samples(np.arange(10) % 2, None, 5, 0))
    assert len(list(folds.split(np.eye(10)))) == folds.get_n_splits() == 5
    with pytest.raises(InputError, match="subset of its samples"):
        folds.split(np.eye(8))


def test_many_groups_stay_together_and_each_sample_is_held_out_once():
    groups = np.arange(2000) // 2
    folds = split_samples(groups % 3, groups, 5, 0)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(2000))
    assert not any(np.isin(groups[test], groups[train]).any() for train, test in folds)

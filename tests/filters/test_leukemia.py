"""Figures from an independent implementation, on Golub's 38 training samples.

Gene counts depend on EM's initialisation and stopping rule, so they are compared with a tolerance.
"""

import numpy as np
import pytest

import probfs


@pytest.fixture(scope="module")
def training_samples(shared):
    golub = probfs.datasets.load("golub", shared)
    rows = golub.annotations["set"] == "train"
    return golub.to_frame()[rows], golub.y[rows]


@pytest.fixture(scope="module")
def gain_filter(training_samples):
    return probfs.InformationGainFilter(n_features=360).fit(*training_samples)


def test_zyxin_has_the_highest_gain(training_samples, gain_filter):
    X, y = training_samples
    assert X.shape == (38, 7129)
    assert probfs.entropy(probfs.LabelPartition(y)) == pytest.approx(0.868, abs=5e-4)
    top_row = gain_filter.summary().iloc[0]
    assert top_row["name"] == "X95735_at"
    assert top_row["direction"] == "up in AML"
    assert top_row["score"] == pytest.approx(0.70, abs=5e-3)


def test_overlap_filter_mostly_selects_genes_with_outliers(training_samples, gain_filter):
    X, y = training_samples
    overlap_filter = probfs.MixtureOverlapFilter(n_features=360).fit(X, y)
    level_counts = probfs.MixtureQuantizer()(overlap_filter.transform(X)).codes.sum(axis=0)
    assert (np.minimum(level_counts, 38 - level_counts) <= 2).sum() == pytest.approx(316, rel=0.15)
    assert (overlap_filter.get_support() & gain_filter.get_support()).sum() <= 5


@pytest.mark.parametrize(("blanket_size", "expected_count"), [(1, 28), (2, 67), (3, 102), (5, 170)])
def test_count_of_zero_deltas_increases_with_blanket_size(
    training_samples, gain_filter, blanket_size, expected_count
):
    X, y = training_samples
    X_selected = gain_filter.transform(X)
    levels = probfs.MixtureQuantizer()(X_selected)
    neighbors = np.argsort(-np.abs(np.corrcoef(X_selected.T)))
    blanket = levels[neighbors[:, 1]]
    for rank in range(2, blanket_size + 1):
        blanket &= levels[neighbors[:, rank]]
    is_redundant = probfs.blanket_score(probfs.LabelPartition(y), levels, blanket) < 1e-12
    assert is_redundant.sum() == pytest.approx(expected_count, rel=0.15)

    # The redundant gene with the lowest gain is removed first.
    order = probfs.ThreeStageFilter(blanket_size=blanket_size).fit(X, y).order_
    redundant_genes = gain_filter.get_support(indices=True)[is_redundant]
    assert order[359] == gain_filter.order_[np.isin(gain_filter.order_, redundant_genes)][-1]

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SelectKBest, f_classif

import probfs
from probfs import AnovaFilter, StabilitySelection
from probfs.base.selector_adapter import run_selector
from probfs.wrappers.stability import draw_complementary_halves

#: The class codes and the groups of each study design.
DESIGNS = {
    "three batches": (np.repeat([0, 1, 0, 1], 10), np.repeat([0, 1, 2], [10, 10, 20])),
    "five batches": (np.repeat([0, 1, 0, 1], [9, 12, 9, 11]), np.repeat([0, 1, 2, 3, 4], [9, 5, 7, 17, 3])),
    "one large batch": (np.arange(41) % 2, np.repeat([0, 5, 9], [31, 5, 5])),
    "pairs": (np.arange(14) % 2, np.arange(14) // 2),
    "distinct class sets": (
        np.array([0, 1, 2, 0, 1, 1, 2, 0, 2, 0, 1, 2]),
        np.repeat(range(7), [1, 1, 1, 2, 2, 2, 3]),
    ),
    "three per class": (np.arange(6) % 2, None),
    "many odd classes": (np.arange(39) % 13, None),
}


def simulate_study(seed=0, effect=2.5):
    """Return X and y with classes of 40 and 20 samples, which differ in the first three features."""
    y = (np.arange(60) >= 40).astype(int)
    X = np.random.default_rng(seed).normal(size=(60, 200))
    X[:, :3] += effect * y[:, None]
    return X, y


@pytest.mark.parametrize("selector", [None, AnovaFilter(n_features=5), SelectKBest(k=5)], ids=str)
def test_stable_set_is_the_true_features_at_any_n_jobs(selector):
    X, y = simulate_study()
    serial = StabilitySelection(selector=selector, n_jobs=1).fit(X, y)
    assert set(serial.stable_) == set(serial.order_[:3]) == {0, 1, 2}
    assert serial.summary()["stable"].sum() == 3
    assert serial.false_selection_bound_ == pytest.approx(1 if selector is None else 25 / (200 * 0.5))
    assert_array_equal(StabilitySelection(selector=selector, n_jobs=2).fit(X, y).order_, serial.order_)


@pytest.mark.parametrize("groups", [None, np.arange(60) // 2])
def test_scores_are_selection_frequencies_over_stratified_halves_of_complete_groups(groups):
    X, y = simulate_study(effect=0.5)
    halves = []

    def score_and_record(X_half, y_half):
        halves.append(np.flatnonzero(np.isin(X[:, 0], X_half[:, 0])))
        return f_classif(X_half, y_half)

    stability = StabilitySelection(selector=SelectKBest(score_and_record, k=8), n_subsamples=10).fit(
        X, y, groups
    )
    supports = [SelectKBest(k=8).fit(X[rows], y[rows]).get_support() for rows in halves]
    assert_allclose(stability.scores_, np.mean(supports, axis=0))
    assert len({tuple(rows) for rows in halves}) == 10
    for rows in halves:
        assert_array_equal(np.bincount(y[rows]), [20, 10])
        assert groups is None or len(set(groups[rows])) == 15


def test_mean_false_selection_count_is_within_the_bound():
    stability = StabilitySelection(selector=AnovaFilter(n_features=10), n_subsamples=30, n_jobs=1)
    counts = [len(stability.fit(*simulate_study(seed, effect=0)).stable_) for seed in range(20)]
    assert np.mean(counts) <= stability.false_selection_bound_


def test_keep_ranks_first_and_does_not_count_toward_the_inner_size():
    stability = StabilitySelection(selector=AnovaFilter(n_features=3), keep=[9, 8, 7, 6]).fit(
        *simulate_study()
    )
    assert_array_equal(stability.order_[:4], [9, 8, 7, 6])
    assert set(stability.stable_) == {0, 1, 2, 6, 7, 8, 9}


def test_outcome_kind_defaults_to_that_of_the_inner_selector():
    X, _ = simulate_study(effect=0)
    integer_doses = X[:, 5].argsort().argsort()
    selector = probfs.CorrelationFilter(n_features=2, outcome="continuous")
    assert StabilitySelection(selector=selector).fit(X, integer_doses).stable_[0] == 5


@pytest.mark.parametrize(
    ("name", "value"),
    [("threshold", 0.5), ("n_subsamples", 0), ("selector", AnovaFilter), ("selector", AnovaFilter(keep=[1]))],
)
def test_invalid_parameter_is_named_in_the_error(name, value):
    with pytest.raises(probfs.InputError, match=name):
        StabilitySelection(**{name: value}).fit(*simulate_study())


@pytest.mark.parametrize("design", DESIGNS)
def test_halves_are_complementary_and_contain_every_class(design):
    y, groups = DESIGNS[design]
    data = probfs.TrainingSet(np.zeros((len(y), 1)), y, np.unique(y), groups)
    halves = draw_complementary_halves(data, 10, np.random.default_rng(0))
    assert len(halves) == 20
    for first, second in zip(halves[::2], halves[1::2], strict=True):
        assert sorted([*first, *second]) == list(range(len(y)))
        assert set(y[first]) == set(y[second]) == set(y)
        if groups is None:
            assert np.abs(np.bincount(y[first]) - np.bincount(y[second])).max() <= 1
        else:
            assert not set(groups[first]) & set(groups[second])


@pytest.mark.parametrize("design", DESIGNS)
def test_bound_holds_on_noise_in_every_design(design):
    y, groups = DESIGNS[design]
    stability = StabilitySelection(
        selector=AnovaFilter(n_features=20), n_subsamples=9, outcome="classes", n_jobs=1
    )
    rng = np.random.default_rng(0)
    counts = [stability.fit(rng.normal(size=(len(y), 500)), y, groups).get_support().sum() for _ in range(15)]
    assert stability.false_selection_bound_ == pytest.approx(1.6)
    assert np.mean(counts) <= 1.6


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        ("aaaabbbb", [0, 0, 1, 1, 2, 2, 2, 2], "class 'b' occurs in only 1 group"),
        ("aaaaaaab", None, "class 'b' occurs in only 1 sample"),
        ("aabbbbccccaa", np.arange(12) // 4, "no split of the 12 samples in 3 groups"),
        ("aabb", None, "at least 3 samples and every class"),
    ],
)
def test_design_without_two_valid_halves_is_rejected(y, groups, message):
    X = np.random.default_rng(0).normal(size=(len(y), 5))
    with pytest.raises(probfs.InputError, match=message):
        StabilitySelection().fit(X, list(y), groups)


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize(("effect", "expected"), [(2.5, [0, 1, 2]), (0, [])])
def test_selection_is_the_stable_set(effect, expected):
    X, y = simulate_study(effect=effect)
    stability = StabilitySelection(selector=AnovaFilter(n_features=3))
    assert_array_equal(stability.fit_transform(X, y), X[:, expected])
    assert sorted(stability.stable_) == expected
    selection, _ = run_selector(stability, probfs.TrainingSet(X, y, np.arange(2)), 20, 0)
    assert_array_equal(selection.selected, stability.stable_)


def test_only_an_explicit_n_features_limits_the_stable_set():
    X, y = simulate_study()
    X[:, 3:70] += 5 * y[:, None]
    stability = StabilitySelection(selector=AnovaFilter(n_features=70), n_subsamples=4).fit(X, y)
    assert stability.get_support().sum() == 70
    assert_array_equal(stability.set_params(n_features=5).fit(X, y).selected_, stability.stable_[:5])

"""No step is fitted to a held-out sample, so noise scores at chance and the interval covers the true error."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import RFECV, SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import probfs
from probfs.resampling.outer_folds import permute_rows
from tests.evaluation.studies import evaluate_small, simulate_markers

SELECTORS = [
    probfs.AnovaFilter(n_features=4),
    probfs.ThreeStageFilter(n_features=4, n_gain=20),
    probfs.LassoSelector(n_features=4),
    probfs.RecursiveElimination(n_features=4),
    probfs.StabilitySelection(n_features=4, selector=probfs.AnovaFilter(n_features=4), n_subsamples=3),
    SelectKBest(k=4),
]


def assert_at_chance(errors):
    # The standard deviation of one study's error is 0.075.
    assert abs(np.mean(errors) - 0.5) < 3 * 0.075 / len(errors) ** 0.5


@pytest.mark.parametrize("selector", SELECTORS, ids=lambda selector: type(selector).__name__)
def test_noise_is_at_chance(selector):
    results = [
        evaluate_small(*simulate_markers(60, 2000, 0, seed=seed), selector=selector, n_folds=2, n_jobs=1)
        for seed in range(12)
    ]
    assert_at_chance([result.balanced_error for result in results])
    assert sum(result.beats_chance for result in results) <= 1


@pytest.mark.filterwarnings("ignore::probfs.CautionWarning")
def test_replicates_are_at_chance_with_or_without_groups():
    patients = np.arange(60).repeat(3)
    errors = []
    for seed in range(12):
        X, y = simulate_markers(60, 500, 0, seed=seed)
        X = X[patients] + 0.05 * np.random.default_rng([seed, 1]).normal(size=(180, 500))
        errors.append(
            [
                evaluate_small(X, y[patients], size=16, groups=groups).balanced_error
                for groups in (patients, None)
            ]
        )
    grouped, detected = np.transpose(errors)
    assert_at_chance(grouped)
    assert_at_chance(detected)


@pytest.mark.parametrize("copy_count", [1, 3])
def test_permutation_p_values_are_valid(copy_count):
    patients = np.arange(12).repeat(copy_count)
    p_values = []
    settings = {"size": 1, "n_folds": 2, "n_permutations": 4, "groups": patients if copy_count > 1 else None}
    for seed in range(60):
        X, y = simulate_markers(12, 10, 0, seed=seed)
        p_values.append(evaluate_small(X[patients], y[patients], random_state=seed, **settings).p_value)
    for alpha in 0.2, 0.4:
        assert np.mean(np.array(p_values) <= alpha) <= alpha + 2 * (alpha * (1 - alpha) / 60) ** 0.5


def test_a_permutation_is_the_whole_evaluation_of_shuffled_labels(monkeypatch):
    X, y = simulate_markers()
    assert evaluate_small(X, y, size=2, n_permutations=19).p_value == 0.05
    source_rows = np.random.default_rng(0).permutation(len(y))
    monkeypatch.setattr("probfs.resampling.outer_folds.permute_rows", lambda *_: source_rows)
    expected = evaluate_small(X, y[source_rows], n_repeats=2).balanced_error
    assert evaluate_small(X, y, n_repeats=2, n_permutations=1).permuted == pytest.approx([expected])


def test_permutation_exchanges_labels_between_patients_and_within_pairs():
    groups = np.array([0, 1, 0, 1, 1, 2, 3, 4, 3, 4])
    y = np.array([0, 1, 0, 1, 1, 1, 0, 0, 1, 1])
    rng = np.random.default_rng(0)
    permutations = np.unique([y[permute_rows(y, groups, rng)] for _ in range(200)], axis=0)
    assert len(permutations) == 3 * 2 * 2
    for shuffled in permutations:
        assert [len(set(shuffled[groups == group])) for group in range(5)] == [1, 1, 1, 2, 2]


@pytest.mark.parametrize("effect", [0.7, 2.0])
def test_the_interval_covers_the_true_error(effect):
    X_new, y_new = simulate_markers(4000, 100, effect, seed=1000)
    is_covered = []
    for seed in range(40):
        result = evaluate_small(*simulate_markers(60, 100, effect, seed=seed), n_folds=5, n_repeats=2, size=4)
        true_error = (result.panel.predict(X_new) != y_new).mean()
        is_covered.append(result.interval[0] <= true_error <= result.interval[1])
        assert np.ptp(result.interval) < 0.4
    assert np.mean(is_covered) >= 0.9


def test_repeats_do_not_narrow_the_interval_and_copies_do_not_either():
    X, y = simulate_markers(effect=1)
    patients = np.arange(40).repeat(4)
    width = np.ptp(evaluate_small(X, y, size=4).interval)
    assert np.ptp(evaluate_small(X, y, size=4, n_repeats=10).interval) > 0.8 * width
    assert np.ptp(evaluate_small(X[patients], y[patients], size=4, groups=patients).interval) > 0.8 * width


# In `evaluate_with_spies`, the integer part of every value is its row index, so any column identifies the rows.
RECORDED_CALLS = []


def record_rows(role, X):
    RECORDED_CALLS.append((role, frozenset(X[:, 0].astype(int).tolist())))


def create_spy(base, role, hook="fit"):
    """Return a subclass of ``base`` whose method ``hook`` records the rows that it receives."""

    class Spy(base):
        pass

    def record_and_call(self, X, *args, **kwargs):
        record_rows(role, getattr(X, "X", X))
        return getattr(base, hook)(self, X, *args, **kwargs)

    setattr(Spy, hook, record_and_call)
    return Spy


class IdentityTransformer(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X


class LearnerSpy(probfs.Imputer):
    def learners(self):
        (learner,) = super().learners()
        return [lambda X: record_rows("preprocessor", X) or learner(X)]


SPIES = {
    "scikit-learn": (
        create_spy(IdentityTransformer, "preprocessor"),
        create_spy(SelectKBest, "selector"),
        create_spy(GaussianNB, "classifier"),
    ),
    "probfs fit": (
        create_spy(probfs.Imputer, "preprocessor"),
        create_spy(probfs.AnovaFilter, "selector"),
        create_spy(probfs.GaussianClassifier, "classifier"),
    ),
    "probfs hooks": (
        LearnerSpy,
        create_spy(probfs.AnovaFilter, "selector", "rank_features"),
        create_spy(probfs.GaussianClassifier, "classifier", "learn"),
    ),
}
ALL_ROWS = frozenset(range(36))
PATIENTS = np.arange(36) // 2


def evaluate_with_spies(**settings):
    RECORDED_CALLS.clear()
    X = np.arange(36)[:, None] + np.random.default_rng(0).random((36, 3))
    return evaluate_small(X, PATIENTS % 2, **settings)


def has_complete_groups(rows):
    return len(rows) == 2 * len(set(PATIENTS[list(rows)]))


@pytest.mark.parametrize("groups", [None, PATIENTS], ids=["samples", "groups"])
@pytest.mark.parametrize("kind", SPIES)
def test_nothing_is_fitted_on_a_held_out_sample(kind, groups):
    preprocessor, selector, classifier = (cls() for cls in SPIES[kind])
    result = evaluate_with_spies(
        preprocessing=preprocessor, selector=selector, classifier=classifier, groups=groups
    )
    ranked = [rows for role, rows in RECORDED_CALLS if role == "selector"]
    assert ranked == [rows for role, rows in RECORDED_CALLS if role == "preprocessor"]
    assert set(ranked) == {rows for role, rows in RECORDED_CALLS if role == "classifier"}
    assert groups is None or all(map(has_complete_groups, ranked))
    # The final fit, then each outer fold: one ranking in each of five inner folds, and one of all its rows.
    training_sets = [ALL_ROWS, *(ALL_ROWS - set(fold.test) for fold in result.folds)]
    assert len(ranked) == 6 * len(training_sets)
    for index, training in enumerate(training_sets):
        *inner, outer = ranked[6 * index : 6 * index + 6]
        assert outer == training
        assert all(rows < training for rows in inner)
        assert sorted(row for rows in inner for row in training - rows) == sorted(training)


def test_inner_folds_predict_only_what_they_did_not_fit():
    classifier = create_spy(create_spy(GaussianNB, "fit"), "predict", "predict")()
    evaluate_with_spies(classifier=classifier)
    pairs = [
        (RECORDED_CALLS[index - 1][1], rows)
        for index, (role, rows) in enumerate(RECORDED_CALLS)
        if role == "predict"
    ]
    assert len(pairs) > 50
    assert not any(fitted & predicted for fitted, predicted in pairs)


BayesSpy = create_spy(GaussianNB, "fit")
LogisticSpy = create_spy(LogisticRegression, "fit")
WRAPPERS = {
    "probfs": {"selector": probfs.SequentialSelector(estimator=BayesSpy(), cv=3)},
    "probfs in a chain": {
        "selector": probfs.FilterChain(stages=[probfs.SequentialSelector(estimator=BayesSpy())])
    },
    "probfs in a pipeline": {
        "selector": make_pipeline(IdentityTransformer(), probfs.SequentialSelector(estimator=BayesSpy()))
    },
    "probfs in subsamples": {
        "selector": probfs.StabilitySelection(
            selector=probfs.SequentialSelector(n_features=1, estimator=BayesSpy()), n_subsamples=2
        )
    },
    "scikit-learn": {"selector": SequentialFeatureSelector(BayesSpy(), n_features_to_select=1, cv=3)},
    "classifier": {"classifier": GridSearchCV(BayesSpy(), {"var_smoothing": [0.1]}, cv=3)},
    "preprocessor": {"preprocessing": RFECV(LogisticSpy(), cv=3, step=2)},
}


@pytest.mark.parametrize("kind", WRAPPERS)
def test_a_wrappers_own_folds_keep_groups_together(kind):
    evaluate_with_spies(groups=PATIENTS, size=1, **WRAPPERS[kind])
    assert len({rows for _, rows in RECORDED_CALLS}) > 8
    assert all(has_complete_groups(rows) for _, rows in RECORDED_CALLS)

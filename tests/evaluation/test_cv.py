"""``cv=`` in `evaluate` and `compare`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import probfs
from tests.evaluation.studies import simulate_markers

pytestmark = pytest.mark.filterwarnings("ignore::probfs.CautionWarning", "ignore:The groups parameter")

ROWS = np.arange(40)
SITES = ROWS // 8
HALVES = [(ROWS[:20], ROWS[20:]), (ROWS[20:], ROWS[:20])]


def evaluate_splits(X, y, cv, **settings):
    defaults = {"selector": probfs.AnovaFilter(), "classifier": GaussianNB(), "size": 2}
    return probfs.evaluate(X, y, cv=cv, **defaults | settings)


def predict_with_scikit_learn(X, y, cv, groups=None):
    return cross_val_predict(make_pipeline(SelectKBest(k=2), GaussianNB()), X, y, cv=cv, groups=groups)


@pytest.mark.parametrize(
    ("cv", "groups"),
    [
        (StratifiedKFold(4, shuffle=True, random_state=3), None),
        (PredefinedSplit(ROWS % 3), None),
        (GroupKFold(3), SITES),
        (LeaveOneGroupOut(), SITES),
        (HALVES, None),
        # The training sets omit samples that are not held out.
        ([(train[2:], test) for train, test in KFold(4).split(ROWS)], None),
    ],
    ids=lambda value: type(value).__name__,
)
def test_errors_equal_those_of_scikit_learn(cv, groups):
    X, y = simulate_markers(effect=1)
    expected = predict_with_scikit_learn(X, y, cv, groups)
    expected_error = 1 - metrics.balanced_accuracy_score(y, expected)
    result = evaluate_splits(X, y, cv, groups=groups)
    assert_array_equal(result.predictions["predicted"], expected)
    assert result.balanced_error == pytest.approx(expected_error)
    assert result.interval[0] < expected_error < result.interval[1]
    selectors = [probfs.AnovaFilter(), SelectKBest()]
    comparison = probfs.compare(X, y, selectors, sizes=[2], classifier=GaussianNB(), cv=cv, groups=groups)
    assert_allclose(comparison.errors, expected_error)


def test_a_continuous_outcome_equals_scikit_learn():
    X, _ = simulate_markers()
    y = X[:, 5] + X[:, 6] + X[:, 7]
    expected = cross_val_predict(make_pipeline(SelectKBest(f_regression, k=2), Ridge()), X, y, cv=KFold(4))
    result = evaluate_splits(X, y, KFold(4), selector=probfs.CorrelationFilter(), classifier=Ridge())
    assert result.rmse == pytest.approx(metrics.root_mean_squared_error(y, expected))


def test_leave_one_out_has_no_within_fold_auc():
    X, y = simulate_markers(16, effect=1)
    result = evaluate_splits(X, y, LeaveOneOut())
    assert_array_equal(result.predictions["predicted"], predict_with_scikit_learn(X, y, LeaveOneOut()))
    assert result.auc is None
    assert np.isfinite(result.log_loss)


def test_repeats_are_detected_and_reported(tmp_path):
    X, y = simulate_markers(effect=1)
    cv = RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0)
    splits = list(cv.split(X, y))
    errors = [np.mean(predict_with_scikit_learn(X, y, repeat) != y) for repeat in (splits[:3], splits[3:])]
    result = evaluate_splits(X, y, cv)
    assert result.error == pytest.approx(np.mean(errors))
    assert [fold.repeat for fold in result.folds] == [0, 0, 0, 1, 1, 1]
    expected = "3-fold cross-validation, repeated 2 times (splits from RepeatedStratifiedKFold)"
    assert result.to_dict()["resampling"] == expected
    probfs.write_report(result, tmp_path / "report.html")
    assert expected in (tmp_path / "report.html").read_text("utf-8")
    assert "2 x 2 to 3 folds" in evaluate_splits(X, y, iter(splits[:3] + HALVES)).details()


def test_the_folds_of_a_result_reproduce_it():
    X, y = simulate_markers(effect=1)
    selector = probfs.AnovaFilter(n_features=2)
    expected = probfs.evaluate(X, y, selector=selector, n_folds=3, n_repeats=2)
    actual = probfs.evaluate(X, y, selector=selector, cv=expected.folds).to_dict()
    assert actual.pop("resampling").endswith("(splits from index pairs)")
    assert actual == expected.to_dict()


def test_random_state_seeds_a_copy_of_an_unseeded_splitter():
    X, y = simulate_markers()
    cv = KFold(3, shuffle=True)
    result = evaluate_splits(X, y, cv, random_state=7)
    assert_array_equal(result.folds[0].test, next(KFold(3, shuffle=True, random_state=7).split(X))[1])
    assert cv.random_state is None


@pytest.mark.parametrize("is_splitter", [False, True])
def test_indices_refer_to_the_input_rows_if_a_sample_is_excluded(is_splitter):
    X, y = simulate_markers(40, 100, effect=1)
    X += 8
    X[7] = 2 ** X[7]
    # The excluded sample is the only one in its fold.
    fold_codes = np.where(ROWS == 7, 3, ROWS % 3)
    cv = PredefinedSplit(fold_codes)
    result = evaluate_splits(X, y, cv if is_splitter else cv.split())
    assert [fold.test.tolist() for fold in result.folds] == [
        ROWS[fold_codes == code].tolist() for code in range(3)
    ]
    rows = np.delete(ROWS, 7)
    expected = predict_with_scikit_learn(X[rows], y[rows], PredefinedSplit(fold_codes[rows]))
    assert_array_equal(result.predictions["predicted"], expected)


def test_detected_duplicates_are_groups_of_the_splitter():
    X, y = simulate_markers()
    X[38] = X[0]
    with pytest.raises(probfs.InputError, match="StratifiedGroupKFold"):
        evaluate_splits(X, y, StratifiedKFold(4))
    for fold in evaluate_splits(X, y, StratifiedGroupKFold(4)).folds:
        assert (0 in fold.test) == (38 in fold.test)


def test_small_training_sets_get_a_caution():
    X, y = simulate_markers()
    result = evaluate_splits(X, y, [(train[:4], test) for train, test in KFold(4).split(X)])
    assert [caution.code for caution in result.warnings] == ["small-training-folds"]
    assert 0 <= result.interval[0] <= result.balanced_error


@pytest.mark.parametrize("groups", [None, ROWS % 20], ids=["samples", "patients"])
def test_permutations_keep_the_class_counts_and_groups_of_the_splits(groups):
    recorded_counts = []

    class RecordingClassifier(GaussianNB):
        def fit(self, X, y):
            recorded_counts.append(np.bincount(y).tolist())
            return super().fit(X, y)

    X, y = simulate_markers(effect=3)
    cv = PredefinedSplit(ROWS % 20 % 3)
    result = evaluate_splits(
        X, y, cv, classifier=RecordingClassifier(), size=1, groups=groups, n_permutations=19
    )
    assert recorded_counts[1:] == recorded_counts[1:4] * 20
    assert result.p_value == 0.05
    assert result.permuted.mean() == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cv": KFold(3), "n_folds": 5}, "conflicts with n_folds"),
        ({"cv": KFold(3), "n_repeats": 1}, "conflicts with n_folds and n_repeats"),
        ({"cv": 2.5}, "cv must be a fold count"),
        ({"cv": "loo"}, "cv must be a fold count"),
        ({"cv": KFold}, "cv must be a fold count"),
        ({"cv": GroupKFold(3)}, "could not split.*groups"),
        ({"cv": [ROWS]}, r"Split 0 of cv must be a \(train, test\) pair"),
        ({"cv": [(ROWS[:20], ROWS[20:] + 1)]}, "indices below 40"),
        ({"cv": [(ROWS[:20] / 2, ROWS[20:])]}, "row indices"),
        (
            {"cv": [HALVES[0], (ROWS[19:], ROWS[:20])]},
            "Split 1 of cv has samples '19' in both train and test",
        ),
        ({"cv": [(np.tile(ROWS[:20], 2), ROWS[20:]), HALVES[1]]}, "twice in one"),
        ({"cv": HALVES, "groups": SITES}, "trains on others of their groups"),
        ({"cv": PredefinedSplit(ROWS % 2)}, "0 independent sample.* of class 0"),
        ({"cv": []}, "exactly once"),
        ({"cv": HALVES[:1]}, "exactly once"),
        ({"cv": [*HALVES, HALVES[0]]}, "After 1 complete repeat"),
        ({"cv": ShuffleSplit(20, random_state=0)}, "exactly once"),
        ({"cv": TimeSeriesSplit(3)}, "exactly once"),
    ],
)
@pytest.mark.parametrize("function", [probfs.evaluate, probfs.compare])
def test_invalid_splits_are_rejected(function, settings, message):
    with pytest.raises(probfs.InputError, match=message):
        function(*simulate_markers(), **settings)


def test_an_integer_cv_is_one_repeat_of_that_many_folds():
    data = probfs.simulate(40, 30)
    expected = probfs.evaluate(data.X, data.y, size=2, n_folds=4, n_repeats=1)
    assert probfs.evaluate(data.X, data.y, size=2, cv=4).to_dict() == expected.to_dict()

import enum

import attrs
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.class_weight import compute_sample_weight

import probfs
from probfs import InputError
from probfs.data.outcome import ClassOutcome, check_quantity, is_continuous, parse_classes, parse_outcome
from probfs.data.sample_values import check_per_sample

X = np.random.default_rng(0).normal(size=(40, 4))
DOSES = np.arange(40) % 18
Grade = enum.Enum("Grade", ["LOW", "HIGH"])
CODES = np.arange(18) % 3
GRADES = pd.Categorical.from_codes(
    np.array([0, 2, 3])[CODES], ["low", "unused", "medium", "high"], ordered=True
)


@pytest.mark.parametrize(
    ("selector", "remedy"),
    [(probfs.LassoSelector, "pass"), (probfs.SignalToNoiseFilter, "use a method that takes")],
)
def test_message_for_many_distinct_integers_recommends_outcome_continuous(selector, remedy):
    with pytest.warns(UserWarning, match=f'18 classes in 40 samples.* {remedy} outcome="continuous"'):
        selector(n_features=2).fit(X, DOSES)
    with pytest.raises(probfs.InputError, match=f'{remedy} outcome="continuous"'):
        selector(n_features=2).fit(X, np.arange(40))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("y", "outcome"),
    [(DOSES, "classes"), (DOSES, "continuous"), (DOSES.astype(str), "auto"), (DOSES % 8, "auto")],
)
def test_an_unambiguous_outcome_gives_no_warning(y, outcome):
    probfs.LassoSelector(n_features=2, outcome=outcome).fit(X, y)


@pytest.mark.parametrize(
    "y",
    [
        [0, 1, np.nan, 1],
        [0, 1, np.inf, 1],
        ["a", "b", np.nan, "a"],
        ["a", "b", None, "a"],
        pd.Series(["a", "b", None, "a"], dtype="string"),
        pd.Series(["a", "b", None, "a"], dtype="category"),
        pd.Series([True, False, None, True], dtype="boolean"),
    ],
)
def test_a_missing_label_is_located(y):
    with pytest.raises(InputError, match=r"y is missing.* at sample 2"):
        check_per_sample("y", y, X[:4])


@pytest.mark.parametrize(
    "pair", [("ALL", "AML"), (False, True), (-1, 7), (1.0, 2.0), (Grade.LOW, Grade.HIGH), (1, "1")], ids=str
)
def test_labels_of_any_type_round_trip(pair):
    y = [pair[1], pair[0], pair[0], pair[1]]
    outcome = parse_classes(y, X[:4], "Filter")
    assert len(outcome.classes) == 2
    assert outcome.decode_values().tolist() == y


def test_integers_are_classes_unless_declared_continuous():
    doses = np.array([1.0, 2, 4])
    assert not is_continuous(doses)
    assert is_continuous(doses, "continuous")
    assert is_continuous(doses / 2)
    assert not is_continuous(doses / 2, "classes")
    with pytest.raises(InputError, match="must be numbers, but y holds 'low'"):
        check_quantity(np.array(["low", "high"]))


@pytest.mark.parametrize("y", [GRADES, pd.Series(GRADES), pd.CategoricalIndex(GRADES)], ids=type)
def test_classes_follow_the_used_categories(y):
    codes, classes = attrs.astuple(parse_classes(y, X[:18], "test"))
    assert classes.tolist() == ["low", "medium", "high"]
    assert_array_equal(codes, CODES)


def test_unordered_categories_are_sorted():
    assert parse_classes(GRADES.as_unordered(), X[:18], "test").classes.tolist() == ["high", "low", "medium"]


@pytest.mark.parametrize("labels", [[3, 1, 2], [1, 2, 3], ["b", 1, "a"], [2.5, 0.5, 1.5]])
def test_decoding_and_encoding_preserve_any_class_order(labels):
    y = ClassOutcome(CODES, np.array(labels, object)).export_target()
    codes, classes = attrs.astuple(parse_classes(y, X[:18], "test", "classes"))
    assert classes.tolist() == labels
    assert_array_equal(codes, CODES)


def test_balanced_weights_equal_scikit_learns():
    labels = np.array(list("aaaaabbc") * 5)
    weights = parse_outcome(labels, X, "test").compute_balanced_weights()
    assert_allclose(weights, compute_sample_weight("balanced", labels) / 40)


@pytest.mark.parametrize("y", [np.array(list("ab") * 20), DOSES / 4], ids=["classes", "quantity"])
def test_a_selector_accepts_a_parsed_outcome(y):
    outcome = parse_outcome(y, X, "test")
    expected = probfs.CorrelationFilter(n_features=2).fit(X, y).scores_
    assert_array_equal(probfs.CorrelationFilter(n_features=2).fit(X, outcome).scores_, expected)
    assert_array_equal(outcome.take_samples(np.array([3, 0])).decode_values(), y[[3, 0]])
    with pytest.raises(InputError, match=r"30 samples \(rows\) but y has 40"):
        probfs.CorrelationFilter(n_features=2).fit(X[:30], outcome)


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        (probfs.ContinuousOutcome([np.nan, *DOSES[1:]]), "y is missing.* at sample 0"),
        (probfs.ClassOutcome(1 + DOSES % 2, ["a", "b"]), "codes from 0 to 1"),
        (probfs.ClassOutcome(0 * DOSES, ["a", "b"]), "only one class"),
    ],
)
def test_an_invalid_outcome_is_rejected(outcome, message):
    with pytest.raises(InputError, match=message):
        probfs.fit_panel(X, outcome)


def test_linear_models_accept_an_outcome_built_from_lists():
    quantity = probfs.ContinuousOutcome(DOSES.tolist())
    assert_array_equal(probfs.lasso_path(X, quantity).coefs, probfs.lasso_path(X, DOSES).coefs)
    classes = probfs.ClassOutcome((DOSES % 2).tolist(), ["a", "b"])
    assert probfs.LogisticClassifier().fit(X, classes).classes_.tolist() == ["a", "b"]

import attrs
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import (
    RFE,
    RFECV,
    SelectFpr,
    SelectFromModel,
    SelectKBest,
    VarianceThreshold,
    f_classif,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler

import probfs
from probfs.base.fitting import clone_with_seed, fit_clone
from probfs.base.selector_adapter import check_selector, find_output_columns, get_max_size, run_selector

SELECTORS = [
    probfs.AnovaFilter(n_features=7),
    SelectKBest(k=7),
    RFE(LogisticRegression(), n_features_to_select=7, step=5),
    SelectFromModel(RandomForestClassifier(30, random_state=0), max_features=7, threshold=-np.inf),
    make_pipeline(SelectKBest(k=12), StandardScaler(), SelectKBest(k=7)),
    make_pipeline(StandardScaler(), probfs.AnovaFilter(n_features=7)),
]


def select_features(selector, data, size):
    return run_selector(selector, data, size, 0)[0].selected


@pytest.fixture
def data():
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 20))
    X[:, [11, 3]] += np.outer(y, [5, 2])
    return probfs.TrainingSet(X, y, np.array(["a", "b"]))


@pytest.mark.parametrize("selector", SELECTORS, ids=lambda selector: type(selector).__name__)
def test_any_selector_gives_the_requested_size_and_is_not_modified(selector, data):
    order = select_features(selector, data, 10)
    assert len(set(order)) == 10
    assert_array_equal(order[:2], [11, 3])
    assert_array_equal(select_features(selector, attrs.evolve(data, keep=np.array([19, 3])), 3), [19, 3, 11])
    assert get_max_size(selector) == 7


def test_the_order_follows_the_selectors_scores(data):
    worst_first = SelectKBest(lambda X, y: -f_classif(X, y)[0])
    assert_array_equal(select_features(worst_first, data, 5), np.argsort(f_classif(data.X, data.y)[0])[:5])


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize(
    "selector",
    [
        SelectFpr(alpha=1e-300),
        make_pipeline(StandardScaler(), SelectFpr(alpha=1e-300)),
        make_pipeline(SelectFpr(alpha=1e-300), StandardScaler(), SelectKBest()),
    ],
)
def test_a_selector_that_keeps_nothing_gives_an_empty_selection(selector, data):
    selected = select_features(selector, data, 5)
    assert selected.shape == (0,)
    assert selected.dtype == np.intp
    assert select_features(selector, attrs.evolve(data, keep=np.array([4])), 5).tolist() == [4]


def test_a_pipeline_error_with_another_cause_is_raised(data):
    with pytest.raises(ValueError, match="n_components"):
        run_selector(make_pipeline(SelectKBest(k=3), PCA(9), SelectKBest()), data, 2, 0)


@pytest.mark.parametrize("selector", [VarianceThreshold(), SelectKBest(lambda X, y: np.ones(X.shape[1]))])
def test_the_labels_do_not_order_a_support_without_evidence(selector, data):
    shuffled = attrs.evolve(data, y=np.random.default_rng(0).permutation(data.y), classes=data.classes)
    assert_array_equal(select_features(selector, data, 20), select_features(selector, shuffled, 20))


def test_an_undefined_score_is_the_lowest(data):
    scores = -np.arange(20.0)
    scores[0] = np.nan
    assert select_features(SelectKBest(lambda X, y: scores), data, 20).tolist() == [*range(1, 20), 0]


def test_the_outcome_kind_is_not_inferred_again(data):
    fractional_classes = attrs.evolve(data, y=data.y, classes=np.array([0.5, 1.5]))
    assert select_features(probfs.AnovaFilter(), fractional_classes, 1) == [11]
    doses = probfs.TrainingSet(data.X, np.argsort(np.argsort(data.X[:, 7])).astype(float), None)
    assert select_features(probfs.CorrelationFilter(), doses, 1) == [7]


@pytest.mark.parametrize("invalid_selector", [SelectKBest, StandardScaler(), LogisticRegression(), "anova"])
def test_a_non_selector_is_rejected(invalid_selector):
    with pytest.raises(probfs.InputError, match="selector must be"):
        check_selector(invalid_selector)


def test_outputs_are_traced_to_their_columns(data):
    X = data.X[:, :3]
    reordering = make_column_transformer((StandardScaler(), [2]), remainder="passthrough")
    assert_array_equal(find_output_columns(reordering.fit(X), X), [2, 0, 1])
    assert_array_equal(find_output_columns(FunctionTransformer(np.abs).fit(X), X), [0, 1, 2])
    for transformer in PCA(3), PolynomialFeatures(), make_pipeline(PCA(3)), FunctionTransformer(np.diff):
        with pytest.raises(probfs.InputError, match="creates new features"):
            find_output_columns(transformer.fit(X), X)


def test_seeding_sets_only_an_unset_random_state():
    search = clone_with_seed(RFECV(RandomForestClassifier(), cv=KFold(shuffle=True)), 7)
    assert search.estimator.random_state == search.cv.random_state == 7
    assert clone_with_seed(RandomForestClassifier(random_state=1), 7).random_state == 1


def test_nested_cross_validation_is_rejected_with_groups(data):
    search = GridSearchCV(RFECV(LogisticRegression()), {"step": [1, 2]})
    with pytest.raises(probfs.InputError, match="would split groups"):
        fit_clone(search, attrs.evolve(data, groups=np.arange(60) // 4), 0)

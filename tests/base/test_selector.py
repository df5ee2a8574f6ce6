import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError

import probfs

y = np.array(["case", "control"] * 10)
X = np.random.default_rng(0).normal(size=(20, 4)) + np.outer(y == "case", [2, -9, 0, 5])
X[:, 2] = 0.1
TABLE = pd.DataFrame(X, columns=["weak", "strong", "constant", "moderate"])


@probfs.estimator
class FixedRankingSelector(probfs.Selector):
    n_features: int = 2
    ranking: object = None

    def rank_features(self, data):
        self.data_ = data
        return self.ranking


@probfs.estimator
class HookFilter(probfs.ScoreFilter):
    n_features: int = 2
    hook: object = None

    def score_features(self, X, y):
        return self.hook(X)


class ColumnwiseHookFilter(HookFilter):
    columnwise = True


def test_the_panel_is_a_prefix_of_the_order_with_constants_last():
    selector = FixedRankingSelector(ranking=[2, 3, 0, 1]).fit(TABLE, y)
    assert selector.order_.tolist() == [3, 0, 1, 2]
    assert selector.get_feature_names_out().tolist() == ["weak", "moderate"]
    assert_array_equal(selector.transform(TABLE), X[:, [0, 3]])
    assert selector.set_params(n_features=1).get_feature_names_out().tolist() == ["moderate"]


def test_the_summary_has_names_ranks_and_directions():
    selector = HookFilter(hook=lambda X: [1, 3, 9, 2]).fit(TABLE, y)
    assert selector.summary().reset_index().to_dict("list") == {
        "index": [1, 3, 0, 2],
        "name": ["strong", "moderate", "weak", "constant"],
        "rank": [1, 2, 3, 4],
        "selected": [True, True, False, False],
        "score": [3, 2, 1, 0],
        "direction": ["up in control", "up in case", "up in case", ""],
    }
    assert selector.fit(X, y).summary()["name"].tolist() == ["x1", "x3", "x0", "x2"]
    trends = probfs.CorrelationFilter(n_features=1).fit(X, X[:, 1]).summary().sort_index()
    assert trends["direction"].tolist() == ["down", "up", "", "down"]
    with pytest.raises(NotFittedError):
        HookFilter().summary()


class TieBreakingHookFilter(HookFilter):
    supports_continuous = True

    def score_ties(self, data):
        return data.explained


@pytest.mark.parametrize("scores", [[1, 1, 1, 1], [-1 + 1e-13, -1, 0, -1], [1 + 1e-13, 1, 1, 1]])
@pytest.mark.parametrize("outcome", [y, X[:, 3] - X[:, 1]], ids=["classes", "quantity"])
def test_ties_are_ordered_by_score_ties(scores, outcome):
    selector = TieBreakingHookFilter(hook=lambda X: scores).fit(X * [1e3, 1, 1, 1], outcome)
    assert selector.order_.tolist() == [1, 3, 0, 2]


def test_a_constant_feature_ranks_last_despite_the_best_score():
    assert probfs.TrainingSet(X, None, None).rank(np.array([-1.0, -2, 0, -3])).tolist() == [0, 1, 3, 2]


def test_a_difference_above_the_tolerance_is_not_a_tie():
    assert HookFilter(hook=lambda X: [1 + 1e-8, 1, 1, 1]).fit(X, y).order_[0] == 0


@pytest.mark.filterwarnings("ignore:No features were selected", "error:n_features")
@pytest.mark.parametrize("ranking", [[3, 0], []])
def test_a_short_order_is_a_short_selection(ranking):
    selector = FixedRankingSelector(n_features=3, ranking=ranking).fit(X, y)
    assert selector.selected_.tolist() == selector.summary().index.tolist() == ranking
    assert_array_equal(selector.transform(X), X[:, sorted(ranking)])


def test_the_hook_gets_coded_labels_and_groups():
    data = FixedRankingSelector(ranking=[0, 1]).fit(X, y[::-1], groups=list("badc") * 5).data_
    assert_array_equal(data.classes[data.y], y[::-1])
    assert data.groups.tolist() == [1, 0, 3, 2] * 5
    with pytest.raises(probfs.InputError, match="groups has 3 values"):
        FixedRankingSelector().fit(X, y, groups=[1, 2, 3])


@pytest.mark.parametrize("ranking", [None, [0, 0], [0, 4], [-1, 0], [0.0, 1.0], [[0, 1]], [True, False]])
def test_an_invalid_ranking_is_rejected(ranking):
    with pytest.raises(
        ValueError, match=r"FixedRankingSelector\.rank_features must return distinct column indices"
    ):
        FixedRankingSelector(ranking=ranking).fit(X, y)


@pytest.mark.parametrize("cls", [HookFilter, ColumnwiseHookFilter])
@pytest.mark.parametrize(
    ("hook", "message"),
    [
        (lambda X: X.mean(axis=1), r"score_features must return one number for each feature, shape \(4,\)"),
        (lambda X: None, "one number for each feature"),
        (lambda X: np.log(X.mean(axis=0)), "returned NaN for feature 'strong'"),
        (lambda X: X.sort(axis=0), "read-only"),
    ],
)
def test_an_invalid_score_hook_raises_a_descriptive_error(cls, hook, message):
    with pytest.raises(ValueError, match=message):
        cls(hook=hook).fit(TABLE, y)


def test_a_constant_features_zero_over_zero_is_zero():
    selector = HookFilter(hook=lambda X: -np.ptp(X, axis=0) / np.ptp(X, axis=0)).fit(X, y)
    assert selector.scores_.tolist() == [-1, -1, 0, -1]
    assert selector.order_[-1] == 2


def test_only_a_columnwise_hook_accepts_input_above_the_dense_limit(monkeypatch):
    monkeypatch.setattr("probfs.matrix.blocks.MAX_DENSE_SIZE", 100_000)
    wide = sparse.random_array((20, 10_000), density=0.5, format="csr", random_state=0)
    scores = ColumnwiseHookFilter(hook=lambda X: X.std(axis=0)).fit(wide, y).scores_
    assert_allclose(scores, wide.toarray().std(axis=0))
    with pytest.raises(probfs.InputError, match="set columnwise = True in HookFilter"):
        HookFilter().fit(wide, y)

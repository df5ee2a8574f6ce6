import pickle
from typing import ClassVar

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

import probfs

X = np.random.default_rng(0).normal(size=(30, 70))
y = np.arange(30) % 2


class PowerFilter(probfs.ScoreFilter):
    kind: ClassVar[str] = "not a parameter"
    power = 2

    def score_features(self, X, y):
        return X[0] ** self.power


@probfs.estimator
class DecoratedFilter(PowerFilter):
    power: int = 2


class CustomInitFilter(PowerFilter):
    def __init__(self, power=2):
        self.power = power


@pytest.mark.parametrize("cls", [DecoratedFilter, CustomInitFilter])
def test_a_subclass_clones_fits_and_pickles(cls):
    fitted = pickle.loads(pickle.dumps(clone(cls(power=3)).fit(X, y)))
    assert repr(fitted) == f"{cls.__name__}(power=3)"
    assert fitted.order_.tolist() == np.argsort(-X[0]).tolist()
    assert fitted.transform(X).shape == (30, 64)


def test_a_missing_decorator_raises_unless_only_constants_are_declared():
    class UndecoratedFilter(DecoratedFilter):
        offset: float = 1.0

    for selector in UndecoratedFilter(), probfs.FilterChain(stages=[UndecoratedFilter()]):
        with pytest.raises(
            TypeError, match=r"(?s)declares 'offset'.*@probfs.estimator\nclass UndecoratedFilter"
        ):
            selector.fit(X, y)
    with pytest.raises(TypeError, match=r"@probfs\.estimator"):
        UndecoratedFilter(offset=2.0)
    assert PowerFilter().fit(X, y).order_[0] == np.abs(X[0]).argmax()


def test_a_nested_value_is_replaced_and_never_changed():
    selector = probfs.InformationGainFilter()
    selector.set_params(divergence__alpha=3, divergence=probfs.RenyiDivergence(), quantizer__n_components=3)
    assert selector.divergence == probfs.RenyiDivergence(3)
    assert selector.get_params()["quantizer__n_components"] == 3
    assert "quantizer__n_components" not in selector.get_params(deep=False)
    assert probfs.InformationGainFilter().quantizer.n_components == 2


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("divergence__alpha", "has no 'divergence__alpha'"),
        ("alpha", "'alpha'"),
        ("nothing__alpha", "'nothing'"),
    ],
)
def test_an_unknown_parameter_is_an_error(key, message):
    with pytest.raises(ValueError, match=message):
        probfs.InformationGainFilter().set_params(**{key: 2})


def create_gain_filter(alpha=0.5, n_features=6):
    return probfs.InformationGainFilter(n_features=n_features, divergence=probfs.RenyiDivergence(alpha))


def create_chain(first):
    return probfs.FilterChain(stages=[first, probfs.MarkovBlanketFilter(n_features=2)])


@pytest.mark.parametrize(
    ("key", "values", "create_selector"),
    [
        ("divergence__alpha", [0.3, 2, 5], create_gain_filter),
        (
            "divergence__alpha",
            [0.3, 5],
            lambda a: probfs.ThreeStageFilter(n_features=3, divergence=create_gain_filter(a).divergence),
        ),
        ("stages__0__n_features", [3, 6, 9], lambda size: create_chain(create_gain_filter(n_features=size))),
        ("stages__0__divergence__alpha", [0.3, 5], lambda alpha: create_chain(create_gain_filter(alpha))),
        ("stages__0", [create_gain_filter(), probfs.AnovaFilter()], create_chain),
    ],
)
def test_a_grid_search_fits_each_setting(key, values, create_selector):
    def sum_scores(pipeline, *_):
        return pipeline["select"].scores_.sum()

    pipeline = Pipeline([("select", create_selector(values[0])), ("classify", probfs.GaussianClassifier())])
    assert f"select__{key}" in pipeline.get_params()
    single_split = [(np.arange(30), np.arange(30))]
    search = GridSearchCV(pipeline, {f"select__{key}": values}, scoring=sum_scores, cv=single_split).fit(X, y)
    expected = [create_selector(value).fit(X, y).scores_.sum() for value in values]
    assert len(set(expected)) == len(values)
    assert search.cv_results_["mean_test_score"].tolist() == expected


def test_a_new_default_without_an_annotation_is_never_ignored():
    class NewDefaultFilter(probfs.InformationGainFilter):
        divergence = probfs.TotalVariation()

    with pytest.raises(TypeError, match="lacks the decorator"):
        NewDefaultFilter().fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert probfs.estimator(NewDefaultFilter)().divergence == probfs.TotalVariation()

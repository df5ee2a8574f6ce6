"""Tests of `FilterChain` and `ThreeStageFilter`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone

from probfs import (
    AnovaFilter,
    CorrelationFilter,
    FilterChain,
    HellingerDivergence,
    InformationGainFilter,
    InputError,
    MarkovBlanketFilter,
    MixtureOverlapFilter,
    QuantileQuantizer,
    ThreeStageFilter,
)

y = np.arange(40) % 2
X = np.random.default_rng(0).normal(size=(40, 60)) + np.outer(y, np.linspace(0, 2, 60))


def create_stages(**params):
    return [
        MixtureOverlapFilter(n_features=30),
        InformationGainFilter(n_features=12, **params),
        MarkovBlanketFilter(n_features=4, blanket_size=1, **params),
    ]


@pytest.mark.parametrize("prefix", ["x", "gene"])
def test_chain_equals_its_stages_fitted_in_sequence(prefix):
    frame = pd.DataFrame(X).add_prefix(prefix)
    chain = FilterChain(stages=create_stages()).fit(X if prefix == "x" else frame, y)
    assert not hasattr(chain.stages[0], "order_")
    summary = chain.summary()
    for stage in create_stages():
        expected = stage.fit(frame, y).summary().assign(stage=type(stage).__name__)
        # A stage determines the rows of the features that it drops; the last stage, of all that it receives.
        rows = slice(0 if isinstance(stage, MarkovBlanketFilter) else stage.n_features, len(expected))
        assert summary[expected.columns].iloc[rows].to_dict("list") == expected.iloc[rows].to_dict("list")
        frame = frame.loc[:, stage.get_support()]
    assert_array_equal(chain.get_feature_names_out(), frame.columns)


def test_nested_chain_equals_the_flat_chain():
    stages = create_stages()
    nested = FilterChain(stages=[stages[0], FilterChain(stages=stages[1:])]).fit(X, y)
    pd.testing.assert_frame_equal(nested.summary(), FilterChain(stages=stages).fit(X, y).summary())


def test_summary_includes_numeric_and_string_columns_of_a_stage():
    class AnnotatedFilter(AnovaFilter):
        def _get_summary_columns(self):
            return {"votes": np.full(self.n_features_in_, 7), "tag": np.full(self.n_features_in_, "new")}

    summary = (
        FilterChain(stages=[AnovaFilter(n_features=2), AnnotatedFilter(n_features=1)]).fit(X, y).summary()
    )
    assert summary["votes"].tolist()[:2] == [7, 7]
    assert summary["votes"].isna().sum() == 58
    assert summary["tag"].tolist()[:3] == ["new", "new", ""]


def test_three_stage_filter_passes_every_parameter_to_its_stages():
    params = {"quantizer": QuantileQuantizer(), "divergence": HellingerDivergence(), "smoothing": 1.0}
    actual = ThreeStageFilter(n_features=4, n_overlap=30, n_gain=12, blanket_size=1, **params).fit(X, y)
    expected = FilterChain(stages=create_stages(**params)).fit(X, y)
    pd.testing.assert_frame_equal(actual.summary(), expected.summary())


def test_three_stage_filter_skips_the_overlap_stage_and_raises_n_gain_to_n_features():
    summary = ThreeStageFilter(n_features=20, n_gain=5).fit(X, y).summary()
    assert summary["stage"].tolist() == ["MarkovBlanketFilter"] * 20 + ["InformationGainFilter"] * 40


@pytest.mark.parametrize(("n_features", "expected_size"), [(None, 4), (2, 2), (20, 20)])
def test_n_features_overrides_that_of_the_last_stage(n_features, expected_size):
    chain = FilterChain(stages=create_stages(), n_features=n_features).fit(X, y)
    assert chain.transform(X).shape == (40, expected_size)
    assert chain.stages_[-1].n_features == expected_size


@pytest.mark.parametrize(("n_features", "expected_size"), [(2, 2), (9, 9), (20, 12)])
def test_n_features_can_change_after_the_fit_up_to_the_input_of_the_last_stage(n_features, expected_size):
    chain = FilterChain(stages=create_stages()).fit(X, y)
    assert_array_equal(chain.set_params(n_features=n_features).selected_, chain.order_[:expected_size])
    assert chain.stages_[-1].n_features == 4


def test_chain_accepts_a_continuous_outcome_only_if_every_stage_does():
    doses = np.arange(40)
    last_stage = CorrelationFilter(n_features=3, outcome="continuous")
    chain = FilterChain(stages=[MixtureOverlapFilter(n_features=60), last_stage]).fit(X, doses)
    assert_array_equal(chain.scores_, clone(last_stage).fit(X, doses).scores_)
    with pytest.raises(InputError, match="needs classes, but y is continuous"):
        FilterChain(stages=[CorrelationFilter(), AnovaFilter()]).fit(X, doses / 2)


def test_set_params_does_not_mutate_the_original_stages():
    stages = create_stages()
    chain = FilterChain().set_params(stages__1__n_features=7, stages__1=AnovaFilter(), stages=stages)
    chain.set_params(stages__0__n_features=9)
    assert [stage.n_features for stage in chain.stages] == [9, 7, 4]
    assert [stage.n_features for stage in stages] == [30, 12, 4]


def test_set_params_rejects_an_out_of_range_stage_index():
    with pytest.raises(InputError, match="'stages__3__n_features' names no stage"):
        FilterChain(stages=create_stages()).set_params(stages__3__n_features=1)


@pytest.mark.parametrize(
    ("chain", "message"),
    [
        (FilterChain(stages=[]), "stages must be a list of selectors"),
        (FilterChain(stages=AnovaFilter()), "stages must be a list of selectors"),
        (FilterChain(stages=[AnovaFilter]), r"Write stages\[0\]=AnovaFilter\(\)"),
        (FilterChain(stages=[("anova", AnovaFilter())]), r"stages\[0\] must be a probfs.Selector"),
        (FilterChain(stages=[AnovaFilter(n_features=0), AnovaFilter()]), "n_features must be"),
        (ThreeStageFilter(n_gain=0), "n_gain must be"),
        (ThreeStageFilter(n_overlap=0), "n_overlap must be"),
    ],
)
def test_invalid_parameter_is_named_in_the_error(chain, message):
    with pytest.raises(InputError, match=message):
        chain.fit(X, y)

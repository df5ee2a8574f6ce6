import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import zscore
from sklearn.metrics import auc, roc_auc_score

from probfs import ClassOutcome, InputError, plot_feature, plot_heatmap, plot_predictions, plot_roc
from probfs.report.plotting import subsample_rows


def test_heatmap_is_standardized_and_sorted_by_class(ax):
    X = pd.DataFrame({"incomplete": [1, 5, np.nan, 3], "constant": 0.1})
    assert plot_heatmap(X, list("baba"), ax=ax) is ax
    expected = [zscore([5, 3, 1, np.nan], nan_policy="omit"), [0] * 4]
    assert_allclose(ax.images[0].get_array().filled(np.nan), expected)
    assert [(name.get_text(), name.get_position()[0]) for name in ax.get_xticklabels()] == [
        ("a", 0.5),
        ("b", 2.5),
    ]


def test_feature_plot_shows_values_and_median_by_class(ax):
    assert plot_feature([1, 7, 2, np.nan, 6], list("babab"), ax=ax) is ax
    assert_array_equal(ax.lines[1].get_xdata(), [1, 2, 6])
    assert [bar[0, 0] for bar in ax.collections[0].get_segments()] == [7, 2]
    assert [name.get_text() for name in ax.get_yticklabels()] == ["a", "b"]


def test_feature_plot_of_a_continuous_outcome_is_a_scatter_plot(ax):
    plot_feature([1, 2, 3], [30, 10, 20], outcome="continuous", ax=ax)
    assert_array_equal(ax.lines[0].get_data(), [[2, 3, 1], [10, 20, 30]])


@pytest.mark.parametrize(("name", "curve_count"), [("two_classes", 1), ("ten_classes", 10)])
def test_each_roc_curve_is_one_class_against_the_rest(ax, studies, name, curve_count):
    table = studies[name][0].predictions
    assert plot_roc(studies[name][0], ax=ax) is ax
    labels = [text.get_text() for text in ax.get_legend().get_texts()]
    assert len(labels) == curve_count
    expected = [roc_auc_score(table.actual == label, table[f"p_{label}"]) for label in labels]
    assert_allclose([auc(*line.get_data()) for line in ax.lines[1:]], expected)


def test_predictions_are_plotted_against_actual_values(ax, studies):
    result = studies["dose_with_missing_values"][0]
    assert plot_predictions(result, ax=ax) is ax
    assert_array_equal(ax.lines[1].get_xydata(), result.predictions.sort_values("actual"))


def test_subsample_keeps_every_row_of_a_rare_class():
    y = (np.arange(100_000) % 5000 == 0).astype(int)
    rows = subsample_rows(ClassOutcome(y, np.arange(2)))
    assert len(set(rows)) == 500
    assert_array_equal(y[rows], [0] * 480 + [1] * 20)


def test_invalid_arguments_are_rejected(studies):
    for plot, arguments, message in [
        (plot_roc, [studies["no_signal"][0]], "probabilities"),
        (plot_predictions, [studies["no_signal"][0]], "continuous"),
        (plot_heatmap, [np.ones((2, 65)), [0, 1]], "up to 64"),
        (plot_feature, [np.ones((2, 2)), [0, 1]], "one feature"),
        (plot_feature, [[1, 2, 3], [0, 1]], "3 samples"),
    ]:
        with pytest.raises(InputError, match=message):
            plot(*arguments)

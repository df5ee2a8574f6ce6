from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_array_equal

from probfs import InputError, neighborhood_analysis
from probfs.report.plotting import render_png
from probfs.report.score_plots import plot_bars, plot_error_by_size, plot_neighborhood, plot_sorted_scores

# This is invalid mathtext, and matplotlib hides a legend label that starts with an underscore.
SPECIAL_NAME = r"_$\nothing$ <b>"


@pytest.fixture(scope="module")
def analysis():
    X = np.random.default_rng(0).normal(size=(12, 50))
    return neighborhood_analysis(X, [SPECIAL_NAME, "A"] * 6, n_permutations=100)


@pytest.mark.parametrize(("ascending", "expected"), [(False, [3, 2, 1]), (True, [1, 2, 3])])
def test_scores_are_sorted_and_nan_is_omitted(ax, ascending, expected):
    assert plot_sorted_scores([2, np.nan, 3, 1], ascending=ascending, ax=ax) is ax
    assert_array_equal(ax.lines[0].get_data(), [[1, 2, 3], expected])


@pytest.mark.parametrize("log", [False, True])
def test_each_column_is_a_line_with_a_distinct_style(ax, log):
    errors = pd.DataFrame({"a": [0.5, 0.25], SPECIAL_NAME: [1.5, 0.75]}, pd.Index([1, 4], name=SPECIAL_NAME))
    assert plot_error_by_size(errors, log=log, title=SPECIAL_NAME, ylabel=SPECIAL_NAME, ax=ax) is ax
    assert_array_equal([line.get_ydata() for line in ax.lines], errors.T)
    assert len({line.get_color() for line in ax.lines}) == len({line.get_ls() for line in ax.lines}) == 2
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", SPECIAL_NAME]
    assert render_png(ax.figure).startswith(b"\x89PNG")
    assert ax.get_ylim()[0] <= 0
    assert not pyplot.get_fignums()


def test_chance_and_chosen_size_are_marked(ax):
    plot_error_by_size(pd.Series([0.2, 0.1], [1, 4]), chance=0.9, chosen=4, ax=ax)
    assert (ax.lines[1].get_ydata()[0], ax.lines[2].get_xdata()[0]) == (0.9, 4)
    assert ax.get_ylim()[1] > 0.9


def test_each_bar_is_aligned_with_its_name(ax):
    assert plot_bars(pd.DataFrame({SPECIAL_NAME: [1, 2], "b": [3, 4]}, [SPECIAL_NAME, "y"]), ax=ax) is ax
    names = [label.get_text() for label in ax.get_yticklabels()]
    bars = [(names[round(bar.get_center()[1])], bar.get_width()) for bar in ax.patches]
    assert bars == [(SPECIAL_NAME, 1), ("y", 2), (SPECIAL_NAME, 3), ("y", 4)]
    render_png(ax.figure)


def test_neighborhood_plot_shows_the_requested_class(ax, analysis):
    assert plot_neighborhood(analysis, SPECIAL_NAME, ax=ax) is ax
    assert_array_equal(ax.lines[0].get_ydata(), np.trim_zeros(analysis.observed[1]))
    render_png(ax.figure)
    with pytest.raises(InputError, match="one of the classes"):
        plot_neighborhood(analysis, "B")


def test_default_axes_come_from_pyplot():
    pyplot.switch_backend("agg")
    figure = plot_sorted_scores([1, 2]).figure
    assert pyplot.gcf() is figure
    pyplot.close(figure)


@pytest.mark.parametrize("plot", [plot_sorted_scores, plot_bars, partial(plot_error_by_size, log=True)])
@pytest.mark.parametrize("values", [["a", "b"], None, np.ones((2, 2, 2))])
def test_non_numeric_table_is_rejected(plot, values):
    with pytest.raises(InputError, match="number"):
        plot(values)

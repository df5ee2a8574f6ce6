"""The figures of the leukemia experiments."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from probfs.report.plotting import create_figure
from probfs.report.score_plots import plot_bars, plot_error_by_size, plot_neighborhood, plot_sorted_scores
from probfs.reproduction import leukemia_methods as methods
from probfs.reproduction.error_curves import get_curve
from probfs.reproduction.leukemia import Reproduction

_HELD_OUT_COLUMNS = ["leave-one-out", "test"]
_FILTERS = [[methods.GAIN, methods.BLANKET], [methods.OVERLAP_GAIN, methods.OVERLAP_BLANKET]]
_WRAPPERS = [[methods.BLANKET, methods.FORWARD, methods.ELIMINATION]]


def _draw_published_results(reproduction: Reproduction) -> Figure:
    counts_by_unit: dict[str, dict[str, tuple[int, int]]] = {}
    for result in reproduction.compare_with_papers():
        counts = counts_by_unit.setdefault(result.unit, {})
        counts[f"{result.source}, {result.title}"] = result.published, result.ours
    figure, axes = create_figure(
        len(counts_by_unit), 1, height_ratios=list(map(len, counts_by_unit.values()))
    )
    figure.set_size_inches(9, 8.5)
    for ax, (unit, counts) in zip(axes, counts_by_unit.items(), strict=True):
        plot_bars(pd.DataFrame(counts, index=["published", "ours"]).T, xlabel=unit, ax=ax)
    return figure


def _draw_neighborhoods(reproduction: Reproduction) -> Figure:
    figure, axes = create_figure(1, len(reproduction.neighborhood.classes), sharex=True, sharey=True)
    for ax, label in zip(axes, reproduction.neighborhood.classes, strict=True):
        plot_neighborhood(reproduction.neighborhood, label, ax=ax)
    return figure


def _draw_scores(reproduction: Reproduction) -> Figure:
    figure, axes = create_figure(1, 3)
    plot_sorted_scores(
        reproduction.overlap, ascending=True, ylabel="overlap", title="Mixture overlap", ax=axes[0]
    )
    plot_sorted_scores(reproduction.gain, ylabel="bits", title="Information gain", ax=axes[1])
    title = f"δ at removal, of the best {len(reproduction.delta)} by gain"
    plot_sorted_scores(reproduction.delta, ylabel="bits", title=title, ax=axes[2])
    return figure


def _draw_error_by_size(reproduction: Reproduction) -> Figure:
    figure, axes = create_figure(1, len(methods.CLASSIFIERS), sharey=True)
    for ax, classifier in zip(axes, methods.CLASSIFIERS, strict=True):
        errors = get_curve(reproduction.errors, methods.BLANKET, classifier)[[*_HELD_OUT_COLUMNS, "training"]]
        title = f"{classifier}, after {methods.BLANKET}"
        plot_error_by_size(errors.rename_axis("genes"), ylabel="errors", title=title, ax=ax)
    return figure


def _draw_selectors(selector_rows: Sequence[Sequence[str]], reproduction: Reproduction) -> Figure:
    """Draw a row of plots for each list of selectors, at the sizes that they share."""
    figure, axes = create_figure(len(selector_rows), 2, sharey=True)
    for ax, (selectors, column) in zip(axes, product(selector_rows, _HELD_OUT_COLUMNS), strict=True):
        curves = {name: get_curve(reproduction.errors, name, "logistic")[column] for name in selectors}
        errors = pd.DataFrame(curves).dropna().rename_axis("genes")
        plot_error_by_size(errors, ylabel="errors", title=f"logistic, {column}", ax=ax)
    return figure


def _draw_regularization(reproduction: Reproduction) -> Figure:
    figure, axes = create_figure(2, 3, sharey=True)
    pairs = product(["Gaussian", "logistic"], [methods.BLANKET, *methods.PENALTY_STRENGTHS])
    for ax, (classifier, method) in zip(axes, pairs, strict=True):
        xlabel = "penalty strength" if method in methods.PENALTY_STRENGTHS else "genes"
        errors = get_curve(reproduction.errors, method, classifier)[_HELD_OUT_COLUMNS].rename_axis(xlabel)
        plot_error_by_size(errors, log=True, ylabel="errors", title=f"{classifier}, {method}", ax=ax)
    return figure


#: The function that draws each file.
FIGURES: dict[str, Callable[[Reproduction], Figure]] = {
    "published.png": _draw_published_results,
    "neighborhood.png": _draw_neighborhoods,
    "scores.png": _draw_scores,
    "error-by-size.png": _draw_error_by_size,
    "filters.png": partial(_draw_selectors, _FILTERS),
    "regularisation.png": _draw_regularization,
    "wrappers.png": partial(_draw_selectors, _WRAPPERS),
}

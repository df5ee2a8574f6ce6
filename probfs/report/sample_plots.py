"""Plots of the samples' values and predictions."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from probfs.data.outcome import ClassOutcome, ContinuousOutcome, OutcomeKind
from probfs.evaluation.result import ClassEvaluation, Evaluation, QuantityEvaluation
from probfs.report import plotting
from probfs.report.plotting import COLORS, GREY, LITERAL_TEXT, prepare_axes, subsample_rows, truncate_name
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike

#: More feature names would overlap.
MAX_HEATMAP_FEATURES = 64
# A heat map's colour scale saturates at this z-score.
_MAX_Z_SCORE = 2.5
_MAX_LEGEND_ENTRIES = 10
_HEATMAP_WIDTH_CHARACTERS = 70
# Black points would hide the median bar.
_POINT_COLORS = [color for color in COLORS if color != "#000000"]
_POINT_STYLE: dict[str, Any] = {"marker": "o", "ls": "", "markersize": 4, "markeredgewidth": 0, "alpha": 0.65}


def plot_heatmap(
    X: ArrayLike, y: ArrayLike, *, outcome: OutcomeKind = "auto", ax: Axes | None = None
) -> Axes:
    """Plot a row for each standardised feature, and a column for each sample in order of the outcome.

    Parameters
    ----------
    X : DataFrame or array of shape (n_samples, n_features)
        At most 64 features. A missing value is grey. Of over 500 samples, a random 500 are drawn.
    y : array-like of shape (n_samples,), or Outcome
        Labels, or a continuous outcome.
    outcome : {"auto", "classes", "continuous"}
        How to interpret ``y``. "auto" treats integers as classes.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    table = plotting.check_numeric_table("X", X)
    if table.shape[1] > MAX_HEATMAP_FEATURES:
        raise InputError(
            f"X may have up to {MAX_HEATMAP_FEATURES} features, not {table.shape[1]:,}. Select first."
        )
    target = plotting.parse_plot_outcome(y, X, outcome)
    rows = subsample_rows(target)
    table = table.iloc[rows]
    z_scores = (table - table.mean()) / table.std(ddof=0).where(table.max() > table.min(), np.inf)
    ax = prepare_axes(ax)
    cmap = colormaps["RdBu_r"].with_extremes(bad=GREY)
    image = ax.imshow(
        z_scores.T, cmap, vmin=-_MAX_Z_SCORE, vmax=_MAX_Z_SCORE, aspect="auto", interpolation="none"
    )
    ax.set_yticks(range(table.shape[1]), list(map(truncate_name, table.columns)), **LITERAL_TEXT)
    if isinstance(target, ClassOutcome):
        _label_class_blocks(ax, target.take_samples(rows))
    else:
        positions = np.linspace(0, len(rows) - 1, 5).astype(int)
        ax.set_xticks(positions, [f"{value:.3g}" for value in target.response[rows[positions]]])
        ax.set_xlabel("samples, in order of the outcome")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    colorbar = ax.figure.colorbar(image, ax.inset_axes((1.02, 0, 0.02, 1)), ticks=[-2, 0, 2], label="z-score")
    colorbar.ax.spines[:].set_visible(False)
    return ax


def plot_feature(
    values: ArrayLike, y: ArrayLike, *, outcome: OutcomeKind = "auto", title: str = "", ax: Axes | None = None
) -> Axes:
    """Plot one feature's values by class, with a bar at each median, or against a continuous outcome.

    Parameters
    ----------
    values : array-like of shape (n_samples,)
        The feature. Missing values are omitted. Of over 500 samples, a random 500 are drawn.
    y : array-like of shape (n_samples,), or Outcome
        Labels, or a continuous outcome.
    outcome : {"auto", "classes", "continuous"}
        How to interpret ``y``. "auto" treats integers as classes.
    title : str
        The title of the axes.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    table = plotting.check_numeric_table("values", values)
    if table.shape[1] > 1:
        raise InputError(
            f"values must be one feature, not {table.shape[1]:,}. Pass one column, or use plot_heatmap."
        )
    target = plotting.parse_plot_outcome(y, values, outcome)
    rows = subsample_rows(target)
    x = table.iloc[:, 0].to_numpy()
    ax = prepare_axes(ax, "value", title=title)
    ax.locator_params(nbins=4)
    if not isinstance(target, ClassOutcome):
        ax.set_ylabel("outcome")
        ax.plot(x[rows], target.response[rows], color=COLORS[0], **_POINT_STYLE)
        return ax
    codes = target.values[rows]
    jittered_codes = codes + np.random.default_rng(0).uniform(-0.25, 0.25, len(rows))
    for code, color in zip(range(len(target.classes)), cycle(_POINT_COLORS)):
        ax.plot(x[rows][codes == code], jittered_codes[codes == code], color=color, **_POINT_STYLE)
    medians = pd.Series(x).groupby(target.values).median()
    ax.vlines(medians, medians.index - 0.38, medians.index + 0.38, color="black", zorder=3)
    ax.set_yticks(range(len(target.classes)), list(map(truncate_name, target.classes)), **LITERAL_TEXT)
    ax.set_ylim(len(target.classes) - 0.5, -0.5)
    return ax


def plot_roc(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Plot the ROC curve of each class against the rest (of two classes, only the second).

    Parameters
    ----------
    result : ClassEvaluation
        The evaluation of a classifier that gives probabilities. Its held-out ones are averaged over the repeats.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    if not isinstance(result, ClassEvaluation) or result.log_loss is None:
        raise InputError("result must be a ClassEvaluation of a classifier that gives probabilities.")
    classes = result.confusion.index.tolist()
    classes = classes[1:] if len(classes) == 2 else classes
    probabilities = result.predictions.iloc[:, -len(classes) :].to_numpy()
    ax = prepare_axes(ax, "false positive rate (1 - specificity)", "true positive rate (sensitivity)")
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    lines = []
    for index, label in enumerate(classes):
        curve = np.array(roc_curve(result.predictions["actual"] == label, probabilities[:, index])[:2])
        positions = np.linspace(0, curve.shape[1] - 1, min(curve.shape[1], plotting.MAX_POINT_COUNT))
        lines += ax.plot(*curve[:, positions.round().astype(int)], **plotting.get_line_style(index))
    if len(classes) <= _MAX_LEGEND_ENTRIES:
        plotting.add_legend(ax, lines, list(map(truncate_name, classes)), loc="lower right")
    return ax


def plot_predictions(result: Evaluation, *, ax: Axes | None = None) -> Axes:
    """Plot held-out predictions against the actual values, for at most 500 random samples.

    Parameters
    ----------
    result : QuantityEvaluation
        The evaluation of a continuous outcome.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    if not isinstance(result, QuantityEvaluation):
        raise InputError("result must be the evaluation of a continuous outcome. For classes, use plot_roc.")
    rows = subsample_rows(ContinuousOutcome(result.predictions["actual"].to_numpy()))
    table = result.predictions.iloc[rows]
    limits = table["actual"].iloc[[0, -1]]
    ax = prepare_axes(ax, "actual", "predicted")
    ax.plot(limits, limits, color=GREY, linewidth=0.8)
    ax.plot(table["actual"], table["predicted"], color=COLORS[0], **_POINT_STYLE)
    return ax


def _label_class_blocks(ax: Axes, outcome: ClassOutcome) -> None:
    """Separate the classes' columns by lines and label them, vertically if the labels would overlap."""
    names = list(map(truncate_name, outcome.classes))
    counts = np.bincount(outcome.values, minlength=len(names))
    edges = np.cumsum(counts) - 0.5
    centers = edges - counts / 2
    widths = np.array([len(name) + 1 for name in names]) / _HEATMAP_WIDTH_CHARACTERS
    has_overlap = (np.diff(centers) / counts.sum() < (widths[1:] + widths[:-1]) / 2).any()
    ax.vlines(edges[:-1], 0, 1, transform=ax.get_xaxis_transform(), color="black", linewidth=1.2)
    ax.set_xticks(centers, names, rotation=90 if has_overlap else 0, **LITERAL_TEXT)

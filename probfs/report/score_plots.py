"""Plots of scores and errors."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator, StrMethodFormatter

from probfs.filters.neighborhood import NeighborhoodAnalysis
from probfs.report import plotting
from probfs.report.plotting import COLORS, add_legend, check_numeric_table, get_line_style, prepare_axes
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike

# A curve with more points has no markers.
_MAX_MARKER_COUNT = 20
# Up to this many points on a logarithmic axis each get a tick.
_MAX_TICK_COUNT = 12


def plot_sorted_scores(
    scores: ArrayLike,
    *,
    ascending: bool = False,
    ylabel: str = "score",
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Plot each feature's score against its rank.

    Parameters
    ----------
    scores : array-like of shape (n_features,)
        The scores, such as a selector's ``scores_``. NaN is omitted.
    ascending : bool
        Whether the lowest score is first.
    ylabel : str
        The label of the score axis.
    title : str
        The title of the axes.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    values = np.asarray(scores)
    if values.ndim != 1 or values.dtype.kind not in "fiu":
        raise InputError("scores must hold one number for each feature. Pass a fitted selector's scores_.")
    values = np.sort(values[~np.isnan(values)])
    ax = prepare_axes(ax, "rank", ylabel, title)
    ax.plot(np.arange(1, len(values) + 1), values if ascending else values[::-1], **get_line_style(0))
    return ax


def plot_error_by_size(
    errors: ArrayLike,
    *,
    log: bool = False,
    chance: float | None = None,
    chosen: int | None = None,
    ylabel: str = "error",
    title: str = "",
    ax: Axes | None = None,
) -> Axes:
    """Plot each column of errors against the panel size.

    Parameters
    ----------
    errors : DataFrame of shape (n_sizes, n_lines), or Series
        The errors, such as an Evaluation's ``curve``. The index may be another setting; its name labels the x axis.
    log : bool
        Whether the x axis is logarithmic.
    chance : float, optional
        The chance-level error, drawn as a horizontal line.
    chosen : int, optional
        The size of the chosen panel, drawn as a vertical line.
    ylabel : str
        The label of the error axis.
    title : str
        The title of the axes.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    table = check_numeric_table("errors", errors)
    ax = prepare_axes(ax, str(table.index.name or "size"), ylabel, title)
    marker = "o" if len(table) <= _MAX_MARKER_COUNT else ""
    lines = []
    for index, values in enumerate(table.to_numpy().T):
        lines += ax.plot(table.index, values, marker=marker, markersize=4, **get_line_style(index))
    names = list(table.columns)
    if chance is not None:
        lines.append(ax.axhline(chance, color=plotting.GREY, linestyle="--", linewidth=1))
        names.append("guessing")
    if chosen is not None:
        lines.append(ax.axvline(chosen, color=COLORS[1], linestyle=":"))
        names.append("this panel")
    if log:
        ax.set_xscale("log")
        ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
        if len(table) <= _MAX_TICK_COUNT:
            ax.set_xticks(table.index)
    else:
        ax.xaxis.set_major_locator(_create_locator(table.index))
    ax.yaxis.set_major_locator(_create_locator(table))
    ax.update_datalim([(table.index[0], 0), (table.index[0], chance or 0)])
    ax.autoscale_view()
    add_legend(ax, lines, names)
    return ax


def plot_bars(values: ArrayLike, *, xlabel: str = "", title: str = "", ax: Axes | None = None) -> Axes:
    """Plot named values as labelled horizontal bars.

    Parameters
    ----------
    values : DataFrame of shape (n_names, n_series), or Series
        A group of bars for each row.
    xlabel : str
        The label of the value axis.
    title : str
        The title of the axes.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    table = check_numeric_table("values", values)
    ax = prepare_axes(ax, xlabel, title=title)
    positions = np.arange(len(table))
    height = 0.8 / table.shape[1]
    handles = []
    for index, lengths in enumerate(table.to_numpy().T):
        bars = ax.barh(
            positions - 0.4 + (index + 0.5) * height, lengths, height, color=COLORS[index % len(COLORS)]
        )
        ax.bar_label(bars, fmt="{:,g}", padding=2, fontsize="small")
        handles.append(bars[0])
    ax.set_yticks(positions, [str(name) for name in table.index], **plotting.LITERAL_TEXT)
    ax.set_ylim(len(table) - 0.5, -0.5)
    ax.margins(x=0.3)
    add_legend(ax, handles, list(table.columns))
    return ax


def plot_neighborhood(analysis: NeighborhoodAnalysis, label: object, *, ax: Axes | None = None) -> Axes:
    """Plot the number of features that reach each score in one class, with the 1% and 5% levels of chance.

    Parameters
    ----------
    analysis : NeighborhoodAnalysis
        The return value of `neighborhood_analysis`.
    label : object
        The class in which the features are higher.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    class_index = plotting.find_class_index(analysis.classes, label)
    counts = {"observed": analysis.observed}
    counts |= {f"chance, {level:.0%} level": analysis.chance(level) for level in (0.01, 0.05)}
    ax = prepare_axes(ax, "signal-to-noise ratio", "features at or beyond it", f"Higher in {label}")
    lines = []
    for index, counts_by_class in enumerate(counts.values()):
        curve = counts_by_class[class_index]
        lines += ax.plot(analysis.thresholds[curve > 0], curve[curve > 0], **get_line_style(index))
    ax.set_yscale("log")
    add_legend(ax, lines, list(counts))
    return ax


def _create_locator(values: ArrayLike) -> MaxNLocator:
    """Create a tick locator, with integer ticks if all ``values`` are integers."""
    is_integer = not (np.nan_to_num(np.asarray(values, float)) % 1).any()
    return MaxNLocator("auto", steps=[1, 2, 5, 10], integer=is_integer)

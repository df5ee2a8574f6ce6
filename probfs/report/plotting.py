"""The axes, colours, text handling, input conversion and subsampling that all plots share."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from probfs.data.outcome import (
    ClassOutcome,
    ContinuousOutcome,
    Outcome,
    OutcomeKind,
    check_quantity,
    is_continuous,
)
from probfs.data.sample_values import check_per_sample, check_sample_count, encode_values
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Array, ArrayLike, Ints

#: Okabe and Ito's colour-blind-safe palette, without its low-contrast yellow.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
#: The colour of reference lines, such as the chance level.
GREY = "#767676"
#: Text properties under which a name is drawn literally, even if it contains ``$``.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}
#: More points only make a plot slower and its file larger.
MAX_POINT_COUNT = 500
_LINE_STYLES = ("-", "--", "-.", ":")
_MAX_NAME_LENGTH = 24


def get_line_style(index: int) -> dict[str, Any]:
    """Return a colour and a dash pattern, so that lines also differ in greyscale."""
    return {"color": COLORS[index % len(COLORS)], "linestyle": _LINE_STYLES[index % len(_LINE_STYLES)]}


def truncate_name(name: object) -> str:
    """Shorten a name to fit beside an axis. The middle is removed, as names often differ only at one end."""
    text = _replace_control_characters(name)
    half_length = _MAX_NAME_LENGTH // 2
    return text if len(text) <= _MAX_NAME_LENGTH else f"{text[:half_length]}…{text[1 - half_length :]}"


def prepare_axes(ax: Axes | None, xlabel: str = "", ylabel: str = "", title: str = "") -> Axes:
    """Label ``ax``. If it is None, create it through pyplot, so that a notebook displays it."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    ax.set_xlabel(_replace_control_characters(xlabel), **LITERAL_TEXT)
    ax.set_ylabel(_replace_control_characters(ylabel), **LITERAL_TEXT)
    ax.set_title(_replace_control_characters(title), fontsize="medium", **LITERAL_TEXT)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def add_legend(ax: Axes, handles: Sequence[Artist], names: Sequence[object], **options: Any) -> None:
    """Add a legend of literal names. They are set afterwards, as matplotlib hides a label that starts with "_"."""
    legend = ax.legend(handles, [" "] * len(handles), fontsize="small", edgecolor="none", **options)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=_replace_control_characters(name), **LITERAL_TEXT)


def create_figure(row_count: int, column_count: int, **options: Any) -> tuple[Figure, list[Axes]]:
    """Create a grid of axes outside pyplot's figure registry. ``options`` go to ``Figure.subplots``."""
    figure = Figure((4.4 * column_count, 3.4 * row_count), layout="constrained")
    return figure, list(figure.subplots(row_count, column_count, squeeze=False, **options).flat)


def render_png(figure: Figure) -> bytes:
    """Render the figure as the content of a PNG file."""
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()


def check_numeric_table(name: str, values: ArrayLike) -> pd.DataFrame:
    """Convert the argument ``name`` to a non-empty DataFrame of floats."""
    try:
        table = pd.DataFrame(values).astype(float)
    except (TypeError, ValueError):
        table = pd.DataFrame()
    if table.empty:
        raise InputError(f"{name} must be a non-empty DataFrame or Series of numbers.")
    return table


def find_class_index(classes: Array, label: object) -> int:
    """Return the index of the argument ``label`` in ``classes``."""
    if label not in classes.tolist():
        raise InputError(f"label must be one of the classes ({format_list(classes)}), not {label!r}.")
    return classes.tolist().index(label)


def parse_plot_outcome(y: ArrayLike, X: ArrayLike, kind: OutcomeKind) -> Outcome:
    """Parse ``y`` for a plot, which unlike a fit accepts a single class or a constant."""
    if isinstance(y, Outcome):
        check_sample_count("y", len(y), X)
        return y
    values = check_per_sample("y", y, X)
    if is_continuous(values, kind):
        return ContinuousOutcome(check_quantity(values))
    classes, codes = encode_values(values)
    return ClassOutcome(codes, classes)


def subsample_rows(outcome: Outcome) -> Ints:
    """Return at most `MAX_POINT_COUNT` random rows, sorted by outcome. A rare class keeps all of its rows."""
    strata = outcome.strata
    rows = np.random.default_rng(0).permutation(len(outcome))
    rows = rows[np.argsort(strata[rows], kind="stable")]
    # Sorting by the rank within the stratum takes rows from the strata in round-robin order.
    ranks = np.arange(len(rows)) - np.searchsorted(strata[rows], strata[rows])
    rows = np.sort(rows[np.argsort(ranks, kind="stable")[:MAX_POINT_COUNT]])
    return rows[np.argsort(outcome.response[rows], kind="stable")]


def _replace_control_characters(name: object) -> str:
    """Replace by spaces the characters that would make an SVG file invalid."""
    return "".join(character if character.isprintable() else " " for character in str(name))

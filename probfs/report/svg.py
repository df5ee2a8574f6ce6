"""Rendering of a plot as an SVG image that a page embeds."""

import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable
from io import BytesIO
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

# The browser renders the text, which is fast and covers every script. A fixed salt makes the file reproducible.
_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "probfs", "font.size": 9, "axes.titley": 1.0}
_POINTS_PER_INCH = 72
_MIN_AXES_WIDTH_INCHES = 1.8


def render_svg(
    plot: Callable[..., object], *args: Any, size: tuple[float, float] = (4.4, 3.1), **kwargs: Any
) -> str:
    """Render ``plot(*args, ax=ax, **kwargs)`` as a data URL of about ``size`` inches, ignoring the user's rcParams."""
    defaults: Any = {name: value for name, value in matplotlib.rcParamsDefault.items() if name != "backend"}
    buffer = BytesIO()
    with matplotlib.rc_context(defaults | _STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure()
        ax = figure.add_axes((0, 0, 1, 1))
        plot(*args, ax=ax, **kwargs)
        figure.set_size_inches(_position_axes(ax, *size))
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{b64encode(buffer.getvalue()).decode()}"


def _position_axes(ax: Axes, width: float, height: float) -> tuple[float, float]:
    """Set the margins from the labels' widths, and return the figure size. A layout engine would draw twice."""
    xtick_height = _measure_max_width(label for label in ax.get_xticklabels() if label.get_rotation())
    ytick_width = _measure_max_width(ax.get_yticklabels())
    left = 0.2 + ytick_width + (0.2 if ax.get_ylabel() else 0)
    bottom = 0.3 + xtick_height + (0.2 if ax.get_xlabel() else 0)
    right = 0.9 if ax.child_axes else 0.2
    top = 0.3 if ax.get_title() else 0.18
    width = max(width, left + right + _MIN_AXES_WIDTH_INCHES)
    height += xtick_height
    ax.set_position((left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height))
    # Without explicit coordinates, matplotlib measures every tick label again to position the axis labels.
    ax.xaxis.set_label_coords(0.5, -(0.27 + xtick_height) / (height - bottom - top))
    ax.yaxis.set_label_coords(-(0.16 + ytick_width) / (width - left - right), 0.5)
    return width, height


def _measure_max_width(labels: Iterable[Text]) -> float:
    """Return the width of the widest label, in inches."""
    measure_text = text_to_path.get_text_width_height_descent
    widths = (measure_text(label.get_text(), label.get_fontproperties(), False)[0] for label in labels)
    return max(widths, default=0) / _POINTS_PER_INCH

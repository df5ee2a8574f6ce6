"""Plots of fitted models: mixtures, regularisation paths, decision boundaries and bases."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from sklearn.base import clone

from probfs.data.outcome import parse_classes
from probfs.data.sample_values import check_per_sample
from probfs.distributions.gaussian_mixture import GaussianMixture1D
from probfs.models.basis.base import Basis
from probfs.models.holdout import check_classifier
from probfs.report import plotting
from probfs.report.plotting import COLORS, add_legend, get_line_style, prepare_axes, truncate_name
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Floats
from probfs.runtime.validation import check_instance
from probfs.solvers.paths import RegularizationPath

_GRID_POINT_COUNT = 200
_MARKERS = "o^sDvP"
_REGION_STYLE: dict[str, Any] = {
    "alpha": 0.13,
    "origin": "lower",
    "aspect": "auto",
    "interpolation": "nearest",
}


def plot_mixture(
    values: ArrayLike, n_components: int = 2, *, title: str = "", ax: Axes | None = None
) -> Axes:
    """Plot one feature's histogram, its fitted Gaussian components, and the cut points between them.

    Parameters
    ----------
    values : array-like of shape (n_samples,)
        The feature. Missing values are omitted.
    n_components : int
        The number of Gaussian components.
    title : str
        The title of the axes.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    x = _check_varying_column("values", values)
    mixture = GaussianMixture1D.fit(x, n_components)
    grid = _create_grid(x, 0.1)[:, None]
    densities = np.exp(mixture.logpdf(grid)) * mixture.posterior(grid)[:, 0]
    ax = prepare_axes(ax, "value", "density", title)
    ax.hist(x, bins=int(np.clip(2 * len(x) ** 0.5, 10, 60)), density=True, color="#D9D9D9")
    handles = {}
    for index, density in enumerate(densities.T):
        handles[f"component {index + 1}"] = ax.plot(grid, density, **get_line_style(index))[0]
    for cut_point in mixture.cut_points()[0]:
        if grid[0, 0] <= cut_point <= grid[-1, 0]:
            handles["cut point"] = ax.axvline(cut_point, color="black", linestyle=":")
    add_legend(ax, list(handles.values()), list(handles))
    return ax


def plot_path(
    path: RegularizationPath, feature_names: ArrayLike = None, *, label: object = None, ax: Axes | None = None
) -> Axes:
    """Plot each coefficient as the penalty decreases. The first features to enter are coloured and named.

    Parameters
    ----------
    path : RegularizationPath
        The return value of `lasso_path` or `logistic_path`.
    feature_names : sequence of shape (n_features,), optional
        By default "x0", "x1", ...
    label : object, optional
        The class whose coefficients are drawn. Required if there are more than two.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    check_instance("path", path, RegularizationPath)
    order = np.argsort(-path.alphas)
    alphas = path.alphas[order]
    coefs = path.coefs[order]
    if coefs.ndim == 3 and path.classes is not None:
        coefs = coefs[:, plotting.find_class_index(path.classes, label)]
    names = [f"x{index}" for index in range(coefs.shape[1])] if feature_names is None else list(feature_names)
    if len(names) != coefs.shape[1]:
        raise InputError(f"feature_names has {len(names):,} names, but path has {coefs.shape[1]:,} features.")
    active = np.flatnonzero(coefs.any(axis=0))
    active = active[np.lexsort((-np.abs(coefs[-1, active]), (coefs[:, active] != 0).argmax(axis=0)))]
    top_features, other_features = np.split(active, [len(COLORS)])
    ax = prepare_axes(ax, "penalty (alpha)", "coefficient")
    # One NaN-separated line is fast even for a ridge path, in which every feature is active.
    segments = np.vstack([coefs[:, other_features], np.full(len(other_features), np.nan)]).T.ravel()
    ax.plot(np.tile(np.append(alphas, np.nan), len(other_features)), segments, color="#C4C4C4", linewidth=0.7)
    lines = []
    for rank, feature in enumerate(top_features):
        lines += ax.plot(alphas, coefs[:, feature], **get_line_style(rank))
    ax.set_xscale("log" if alphas[-1] > 0 else "linear")
    ax.xaxis.set_inverted(True)
    add_legend(ax, lines, [truncate_name(names[feature]) for feature in top_features])
    return ax


def plot_decision_boundary(classifier: Any, X: ArrayLike, y: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Fit a clone of a classifier to two features, and plot its decision regions.

    For a two-class support vector machine, the margins are drawn and the support vectors are circled.

    Parameters
    ----------
    classifier : Classifier
        A probfs or scikit-learn classifier. It is not modified.
    X : DataFrame or array of shape (n_samples, 2)
        The two features, without missing values.
    y : array-like of shape (n_samples,)
        The labels.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    check_classifier("classifier", classifier)
    table = plotting.check_numeric_table("X", X)
    labels = check_per_sample("y", y, X)
    points = table.to_numpy()
    if points.shape[1] != 2 or not np.isfinite(points).all():
        raise InputError("X must have two features, with no missing value. Pass two complete columns.")
    outcome = parse_classes(labels, labels, "plot_decision_boundary")
    model = clone(classifier, safe=False)
    model.fit(points, labels)
    grid_x, grid_y = np.meshgrid(*(_create_grid(column, 0.08) for column in points.T))
    grid = np.column_stack([grid_x.ravel(), grid_y.ravel()])
    regions = pd.Index(outcome.classes).get_indexer(model.predict(grid)).reshape(grid_x.shape)
    colors = [COLORS[code % len(COLORS)] for code in range(len(outcome.classes))]
    ax = prepare_axes(ax, *(map(truncate_name, table.columns) if hasattr(X, "iloc") else ["x0", "x1"]))
    extent = grid_x.min(), grid_x.max(), grid_y.min(), grid_y.max()
    ax.imshow(
        regions, ListedColormap(colors), vmin=-0.5, vmax=len(colors) - 0.5, extent=extent, **_REGION_STYLE
    )
    rows = plotting.subsample_rows(outcome)
    handles = []
    for code, (color, marker) in enumerate(zip(colors, cycle(_MARKERS))):
        handles += ax.plot(*points[rows[outcome.values[rows] == code]].T, marker, color=color, markersize=4)
    names = list(map(truncate_name, outcome.classes))
    final_step = model[-1] if hasattr(model, "steps") else model
    if len(outcome.classes) == 2 and hasattr(final_step, "support_"):
        scores = model.decision_function(grid).reshape(grid_x.shape)
        ax.contour(
            grid_x, grid_y, scores, [-1, 0, 1], colors="black", linestyles=["--", "-", "--"], linewidths=1
        )
        support_vectors = points[np.intersect1d(final_step.support_, rows)]
        handles += ax.plot(*support_vectors.T, "o", color=plotting.GREY, fillstyle="none", markersize=9)
        handles.append(Line2D([], [], color="black", linestyle="--", linewidth=1))
        names += ["support vector", "margin"]
    add_legend(ax, handles, names)
    return ax


def plot_basis(basis: Basis, x: ArrayLike = (-1, 1), *, title: str = "", ax: Axes | None = None) -> Axes:
    """Plot each term of a basis over the range of one feature.

    Parameters
    ----------
    basis : Basis
        The basis, which is fitted to ``x``.
    x : array-like of shape (n_samples,)
        The feature's values, or only its minimum and maximum.
    title : str
        The title of the axes.
    ax : Axes, optional
        The axes to draw on; by default those of a new pyplot figure.

    Returns
    -------
    Axes
    """
    check_instance("basis", basis, Basis)
    values = _check_varying_column("x", x)
    grid = _create_grid(values, 0)[:, None]
    terms = basis.fit(values)(grid)
    ax = prepare_axes(ax, "x", "φ(x)", title)
    for index, term in enumerate(terms.T):
        ax.plot(grid, term, **get_line_style(index))
    return ax


def _check_varying_column(name: str, values: ArrayLike) -> Floats:
    column = plotting.check_numeric_table(name, values).dropna().to_numpy()
    if column.shape[1] != 1 or not np.isfinite(column).all() or len(np.unique(column)) < 2:
        raise InputError(f"{name} must be one feature's finite values, of which at least two differ.")
    return column


def _create_grid(values: Floats, relative_margin: float) -> Floats:
    margin = relative_margin * (np.ptp(values) or 1)
    return np.linspace(values.min() - margin, values.max() + margin, _GRID_POINT_COUNT)

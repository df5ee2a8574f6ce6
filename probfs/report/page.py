"""A self-contained HTML page for an evaluation or a comparison."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike, sep
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from probfs.data.dataset import Dataset
from probfs.evaluation.comparison import Comparison
from probfs.evaluation.result import ClassEvaluation, Evaluation, QuantityEvaluation
from probfs.io.external_cohort import ExternalCohort
from probfs.report import citations, sample_plots, score_plots, training_samples
from probfs.report.cohort_score import CohortScore, score_cohort
from probfs.report.plotting import truncate_name
from probfs.report.svg import render_svg
from probfs.runtime.atomic_write import write_new_file
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import ArrayLike

# These templates extend evaluation.html, which on its own is the report of any other outcome kind.
_TEMPLATES = {ClassEvaluation: "class_evaluation.html", QuantityEvaluation: "quantity_evaluation.html"}
_TABLE_COLUMNS = ["rank", "name", "description", "direction", "frequency", "stand_ins"]
_MAX_TABLE_FEATURES = 200
_ABSOLUTE_DIRECTORY = r"(/|[A-Z]:\\)([^\s/\\]+[/\\])+"


def write_report(
    result: Evaluation | Comparison,
    path: str | PathLike[str],
    data: ArrayLike = None,
    *,
    test: tuple[ArrayLike, ArrayLike] | None = None,
) -> None:
    """Write a result as one HTML page that needs no script and no network.

    Parameters
    ----------
    result : Evaluation or Comparison
        The return value of `evaluate` or `compare`.
    path : str or Path
        The file to create. An existing file is never replaced.
    data : Dataset, DataFrame, array or sparse matrix of shape (n_samples, n_features), optional
        The raw samples that were passed to `evaluate`, for the plots of their values. A Dataset also supplies the
        feature descriptions and the reader's notes.
    test : (X, y), optional
        New samples to score the panel on. A label of None or NaN is not scored. If ``data`` and ``X`` are
        Datasets, neither is a sample that is a training sample or comes from a training patient.
    """
    if isinstance(result, Evaluation):
        score = None if test is None else _score_test_set(result, data, test)
        cautions = [] if score is None else score.cautions
        for caution in cautions:
            caution.issue_warning()
        result = attrs.evolve(result, warnings=[*result.warnings, *cautions])
        page = render_evaluation_page(result, data, score)
    elif not isinstance(result, Comparison):
        raise InputError(f"result must come from evaluate or compare, but is a {type(result).__name__}.")
    elif data is not None or test is not None:
        raise InputError("A Comparison has no panel to plot or test. Omit data and test.")
    else:
        page = render_comparison_page(result, {})
    write_new_file(Path(path), page)


def render_evaluation_page(
    result: Evaluation, data: ArrayLike, score: CohortScore | None, notes: Sequence[str] = ()
) -> str:
    """Render the page of an evaluation. ``notes`` follow those of a Dataset."""
    features = result.ranking.head(min(len(result.panel), _MAX_TABLE_FEATURES))
    context: dict[str, Any] = {"label": None, "file_name": None, "notes": notes, "values": None}
    if isinstance(data, Dataset):
        context |= {"label": data.label, "file_name": Path(data.source).name}
        context["notes"] = _remove_directories([*data.notes, *notes], data)
        descriptions = data.descriptions()
        if descriptions is not None:
            features = features.assign(description=features["name"].map(descriptions))
    if data is not None and result.panel.features:
        context["values"], context["outcome"] = training_samples.subsample_panel_values(result, data)
    features = features.filter(_TABLE_COLUMNS).fillna("")
    context["features"] = features.loc[:, (features != "").any()].to_dict("records")
    template = next((name for cls, name in _TEMPLATES.items() if isinstance(result, cls)), "evaluation.html")
    return _render_template(template, result=result, score=score, **context)


def render_comparison_page(
    pooled: Comparison, studies: Mapping[str, Comparison], notes: Sequence[str] = ()
) -> str:
    """Render the page of a comparison. ``pooled`` is the mean of the ``studies`` if there are several."""
    return _render_template("comparison.html", result=pooled, studies=studies, notes=notes)


def _score_test_set(result: Evaluation, data: ArrayLike, test: tuple[ArrayLike, ArrayLike]) -> CohortScore:
    if not isinstance(test, tuple) or len(test) != 2:
        raise InputError("test must be the new samples and their outcomes, as in test=(X, y).")
    X, labels = test
    if hasattr(X, "iloc") and hasattr(labels, "iloc") and not X.index.equals(labels.index):
        raise InputError("The test X and y have different indexes. Pass y.loc[X.index] to match them by ID.")
    predictions = result.panel.predict_table(X)
    y = np.asarray(labels, object)
    if y.shape != (len(predictions),):
        raise InputError(f"The test X has {len(predictions):,} samples. Pass one outcome for each.")
    unknown_labels = set() if result.task.classes is None else set(y[pd.notna(y)]) - set(result.task.classes)
    if unknown_labels:
        names = format_list(sorted(unknown_labels, key=str))
        raise InputError(f"The panel has no class {names}. Correct those test labels, or set them to None.")
    if isinstance(data, Dataset) and isinstance(X, Dataset):
        cohort = ExternalCohort(X, y).exclude_overlap(data)
        return score_cohort(result.panel, predictions, cohort.y, cohort.cautions)
    return score_cohort(result.panel, predictions, y, [])


def _remove_directories(notes: list[str], data: Dataset) -> list[str]:
    """Remove the directories from the paths in ``notes``. A report is shared, and they may contain a user name."""
    paths = [data.source] if data.sample_sheet is None else [data.source, data.sample_sheet.source]
    # The longest is tried first, as one directory may be inside the other.
    directories = sorted((re.escape(f"{Path(path).parent}{sep}") for path in paths), key=len, reverse=True)
    return [re.sub(rf"(?<!\S)({'|'.join(directories)}|{_ABSOLUTE_DIRECTORY})", "", note) for note in notes]


def _render_template(name: str, **context: Any) -> str:
    loader = PackageLoader("probfs.report")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.globals.update(sample_plots=sample_plots, score_plots=score_plots, render_svg=render_svg)
    environment.globals.update(citations=citations, training_samples=training_samples)
    environment.globals.update(truncate_name=truncate_name)
    return environment.get_template(name).render(context)

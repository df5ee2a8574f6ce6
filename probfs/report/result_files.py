"""The content of the files that ``select`` and ``compare`` write."""

import json

import pandas as pd

from probfs.data.dataset import Dataset
from probfs.evaluation.comparison import Comparison
from probfs.evaluation.result import Evaluation
from probfs.io.external_cohort import ExternalCohort
from probfs.io.results import format_csv
from probfs.report.cohort_score import CohortScore
from probfs.report.page import render_comparison_page, render_evaluation_page
from probfs.report.plotting import create_figure, render_png
from probfs.report.score_plots import plot_error_by_size

COMPARISON_FILE_NAMES = ("comparison.csv", "comparison.png", "report.html")


def build_feature_table(result: Evaluation, data: Dataset) -> pd.DataFrame:
    """Join the ranking with the file's feature annotations."""
    ranking = result.ranking.rename(columns={"name": "feature"})
    annotations = data.feature_annotations.rename(columns={name: f"{name} (file)" for name in ranking})
    return ranking.join(annotations, on="feature")


def build_result_files(
    result: Evaluation, data: Dataset, cohort: ExternalCohort | None, score: CohortScore | None
) -> dict[str, str]:
    """Return the content of each file of an evaluation, except ``panel.json``, by file name."""
    files = {"features.csv": format_csv(build_feature_table(result, data))}
    summary = result.to_dict() | {"source": result.panel.source}
    notes = []
    if cohort is not None and score is not None:
        files["predictions.csv"] = format_csv(score.predictions)
        summary |= {"test": score.metrics, "test_samples_in_training": cohort.duplicate_ids}
        notes.append(cohort.format_note())
    files["report.html"] = render_evaluation_page(result, data, score, notes)
    files["result.json"] = json.dumps(summary, indent=1, ensure_ascii=False) + "\n"
    return files


def build_comparison_files(
    pooled: Comparison, studies: dict[str, Comparison], notes: list[str]
) -> dict[str, str | bytes]:
    """Return the content of each of `COMPARISON_FILE_NAMES`. ``pooled`` is the mean of the ``studies``."""
    tables = {name: study.table for name, study in studies.items()}
    if len(studies) > 1:
        tables["mean"] = pooled.table
    table = pd.concat(tables, names=["study"]).reset_index()
    figure, (ax,) = create_figure(1, 1)
    plot_error_by_size(pooled.errors, log=True, ylabel=pooled.measure, ax=ax)
    contents = format_csv(table), render_png(figure), render_comparison_page(pooled, studies, notes)
    return dict(zip(COMPARISON_FILE_NAMES, contents, strict=True))

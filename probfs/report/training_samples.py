"""What a report shows of the training samples: the panel's values, and the misclassified samples."""

import attrs
import numpy as np
import pandas as pd

from probfs.data.dataset import Dataset
from probfs.data.outcome import Outcome
from probfs.evaluation.result import ClassEvaluation, Evaluation
from probfs.panel.quality_control import Measurements
from probfs.preprocessing.standardizer import ScaleStep
from probfs.report.plotting import parse_plot_outcome, subsample_rows
from probfs.report.sample_plots import MAX_HEATMAP_FEATURES
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike, Ints


def subsample_panel_values(result: Evaluation, data: ArrayLike) -> tuple[pd.DataFrame, Outcome]:
    """Return the values of the panel's top features in the samples to plot, and those samples' outcome."""
    actual = result.predictions["actual"].to_numpy()
    outcome = parse_plot_outcome(actual, actual, "continuous" if result.task.classes is None else "classes")
    rows = np.sort(subsample_rows(outcome))
    return compute_panel_values(result, data, rows).iloc[:, :MAX_HEATMAP_FEATURES], outcome.take_samples(rows)


def compute_panel_values(result: Evaluation, data: ArrayLike, rows: Ints) -> pd.DataFrame:
    """Compute the panel's features in the sorted training ``rows``: preprocessed, not imputed or standardised."""
    panel = result.panel
    if panel.recipe.steps and isinstance(panel.recipe.steps[-1], ScaleStep):
        panel = attrs.evolve(panel, recipe=attrs.evolve(panel.recipe, steps=panel.recipe.steps[:-1]))
    # After evaluate(data.X, data.y), the panel has column indices and no feature names.
    if isinstance(data, Dataset) and panel.inputs[0] == f"x{panel.recipe.inputs[0]}":
        data = data.X
    inputs = panel.input_values(data)
    _check_same_samples(result, data, inputs.shape[0])
    if len(rows) < inputs.shape[0]:
        inputs = inputs[np.flatnonzero(result.is_analyzed)[rows]]
    measurements = Measurements.from_inputs(panel.recipe, inputs, panel.transform_inputs(inputs))
    values = np.where(np.isnan(measurements.raw), np.nan, measurements.values)
    return pd.DataFrame(values, columns=panel.features)


def group_features_by_stratum(values: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """Sort the features by the stratum with their highest mean, so that each class's markers form a block."""
    top_strata = values.groupby(outcome.strata).mean().fillna(-np.inf).to_numpy().argmax(axis=0)
    return values.iloc[:, np.argsort(top_strata, kind="stable")]


def rank_misclassified_samples(result: ClassEvaluation) -> pd.DataFrame:
    """Return the predictions of the misclassified samples, the most frequently misclassified first."""
    table = result.predictions[result.predictions["missed"] > 0]
    if result.log_loss is not None:
        # With one repeat all frequencies are equal, so the probability of the true class breaks ties.
        classes = result.confusion.index
        probabilities = table.iloc[:, -len(classes) :].to_numpy()
        true_class_probabilities = probabilities[np.arange(len(table)), classes.get_indexer(table["actual"])]
        table = table.iloc[true_class_probabilities.argsort(kind="stable")]
    return table.sort_values("missed", ascending=False, kind="stable")


def _check_same_samples(result: Evaluation, data: ArrayLike, sample_count: int) -> None:
    """Check the number of samples, and their IDs if both ``data`` and the evaluated samples have IDs."""
    row_numbers = pd.RangeIndex(sample_count)
    ids = data.index if isinstance(data, pd.DataFrame) else pd.Index(getattr(data, "sample_ids", row_numbers))
    analyzed_rows = np.flatnonzero(result.is_analyzed)
    expected_ids = result.predictions.index
    has_ids = not (ids.equals(row_numbers) or expected_ids.equals(pd.Index(analyzed_rows)))
    is_same_count = sample_count == len(result.is_analyzed)
    if not is_same_count or (has_ids and ids[analyzed_rows].tolist() != expected_ids.tolist()):
        raise InputError(
            f"data must hold the {len(result.is_analyzed):,} samples that were passed to evaluate, in the same "
            "order. Pass new samples as test=(X, y)."
        )

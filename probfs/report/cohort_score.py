"""The score of a panel's predictions on a test cohort."""

from typing import Any

import attrs
import pandas as pd

from probfs.panel.panel import Panel, describe_refusals
from probfs.runtime.caution import Caution
from probfs.runtime.types import Array


@attrs.frozen(eq=False)
class CohortScore:
    """The ``metrics`` for ``result.json``, or None if no sample was scored, and their ``summary`` as text."""

    predictions: pd.DataFrame
    metrics: dict[str, Any] | None
    summary: str
    cautions: list[Caution]


def score_cohort(panel: Panel, predictions: pd.DataFrame, y: Array, cautions: list[Caution]) -> CohortScore:
    """Score the rows of `Panel.predict_table` that have a call, and whose ``y`` is not None or NaN."""
    is_called = predictions["predicted"].notna().to_numpy()
    is_scored = pd.notna(y) & is_called
    refused_count = int((~is_called).sum())
    metrics = None
    text = f"predicted {is_called.sum()} sample(s), none with a label to score by"
    if is_scored.any():
        metrics, text = panel.task.score_cohort(predictions[is_scored], y[is_scored])
        metrics = {"samples": int(is_scored.sum()), "refused": refused_count} | metrics
    summary = f"Test set: {text}." + (f" {refused_count:,} sample(s) got no call." if refused_count else "")
    return CohortScore(predictions, metrics, summary, [*cautions, *describe_refusals(predictions)])

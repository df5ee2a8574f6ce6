"""Whether a batch is associated with the outcome, and whether the predictions still hold within batches."""

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from probfs.resampling.fold_results import Performance
from probfs.resampling.study import Study
from probfs.runtime.caution import Caution
from probfs.runtime.types import Floats, Ints

_MAX_P_VALUE = 0.05
# Folds share training samples, so the threshold is the two-sided one, inflated like the error's upper bound.
_MIN_Z_SCORE = 1.96 * np.sqrt(1.5)


def check_batches(study: Study, performance: Performance | None = None) -> tuple[list[Caution], list[str]]:
    """Return all of the study's cautions, and the names of the batch columns within which prediction fails.

    Each batch column that is associated with the outcome adds a caution.
    """
    cautions = list(study.cautions)
    failed_names = []
    for name, batches in study.metadata.batches.items():
        if _is_nested_in_groups(batches, study.metadata.groups) or not _is_batch_confounded(study, batches):
            continue
        finding = f"The batch column {name!r} is associated with the outcome"
        if performance is None:
            message = f"{finding}, so the panel may detect the batch. evaluate tests it within batches."
        elif (
            compute_within_batch_z_score(study, batches, performance.scores, performance.targets)
            > _MIN_Z_SCORE
        ):
            message = (
                f"{finding}. The panel also predicts within batches, but part of its accuracy may come "
                "from the batch effect."
            )
        else:
            failed_names.append(name)
            message = (
                f"{finding}, and within batches the panel does no better than chance, so it may detect the "
                "batch alone. Measure samples with different outcomes in the same batches."
            )
        cautions.append(Caution("batch-confounding", message))
    return cautions, failed_names


def compute_within_batch_z_score(study: Study, batches: Ints, scores: Floats, targets: Floats) -> float:
    """Return van Elteren's stratified rank statistic, standardised under permutation within batches.

    ``scores`` and ``targets`` have one shape, (n_samples, n_scores). The samples of one group, batch and outcome
    count as one.
    """
    keys = [batches, study.unit_codes, study.outcome.response]
    unit_means = pd.DataFrame(np.hstack([scores, targets])).groupby(keys).mean()
    statistic = 0.0
    variance = 0.0
    for _, batch_means in unit_means.groupby(level=0):
        unit_count = len(batch_means)
        score_ranks, target_ranks = np.hsplit(batch_means.rank().to_numpy() - (unit_count + 1) / 2, 2)
        score_ranks /= unit_count + 1
        target_ranks /= unit_count
        statistic += (target_ranks * score_ranks).sum()
        gram_products = (target_ranks.T @ target_ranks) * (score_ranks.T @ score_ranks)
        variance += gram_products.sum() / max(unit_count - 1, 1)
    return float(statistic / np.sqrt(variance)) if variance > 1e-12 else 0.0


def _is_nested_in_groups(batches: Ints, groups: Ints | None) -> bool:
    """Return whether each batch is in one group. Predictions are then for unseen batches, a stricter test."""
    return groups is not None and np.unique([batches, groups], axis=1).shape[1] == len(np.unique(batches))


def _is_batch_confounded(study: Study, batches: Ints) -> bool:
    """Return whether Pearson's chi-squared test rejects the independence of batch and binned outcome."""
    counts = pd.crosstab(batches, study.outcome_bins)
    return bool(chi2_contingency(counts, correction=False).pvalue < _MAX_P_VALUE)

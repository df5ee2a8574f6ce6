"""`compare`: several selectors on the same folds."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd

from probfs.base.selector import Selector
from probfs.data.outcome import OutcomeKind
from probfs.data.splits import Split
from probfs.evaluation.comparison import Comparison
from probfs.panel.builder import format_estimator
from probfs.resampling.confounding import check_batches
from probfs.resampling.intervals import ERROR_INFLATION
from probfs.resampling.metrics import compute_frequencies, compute_stability, compute_standard_error
from probfs.resampling.outer_splits import OuterSplits
from probfs.resampling.procedure import Procedure
from probfs.resampling.screening import prepare_study
from probfs.resampling.settings import AnalysisSettings
from probfs.resampling.study import Study
from probfs.resampling.tasks.registry import get_task_type
from probfs.runtime.errors import InputError
from probfs.runtime.parallel import run_parallel
from probfs.runtime.threads import limit_threads
from probfs.runtime.types import ArrayLike, Floats, Ints
from probfs.runtime.validation import check_count


class _FoldScore(NamedTuple):
    """One selector's result on one fold. ``losses`` has shape (n_sizes, n_held_out_samples)."""

    order: Ints
    rows: Ints
    losses: Floats
    seconds: float


def compare(
    X: ArrayLike,
    y: ArrayLike,
    selectors: Mapping[str, Any] | Sequence[Any] | None = None,
    *,
    sizes: Sequence[int] = (2, 4, 8, 16, 32, 64),
    classifier: Any = None,
    preprocessing: Any = None,
    groups: ArrayLike = None,
    batches: ArrayLike = None,
    outcome: OutcomeKind = "auto",
    cv: Any = None,
    n_folds: int | None = None,
    n_repeats: int | None = None,
    feature_names: ArrayLike = None,
    sample_ids: ArrayLike = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Comparison:
    """Estimate the error by panel size of several selectors, on the same folds and with the same classifier.

    The lowest error is optimistic, since it was selected for being low. Use `evaluate` for the chosen selector.

    Parameters
    ----------
    X, y
        As in `fit_panel`.
    selectors : list, or dict by name, of probfs or scikit-learn selectors, optional
        Differences are relative to the first. With fewer than two, the built-in baselines are added.
    sizes : sequence of int
        Each selector is configured for the largest, and the others are prefixes of its ranking.
    classifier, preprocessing, groups, batches, outcome, feature_names, sample_ids, random_state
        As in `fit_panel`.
    cv, n_folds, n_repeats, n_jobs
        As in `evaluate`.

    Returns
    -------
    Comparison
        Its ``warnings`` are also issued as `CautionWarning`.

    References
    ----------
    Ambroise and McLachlan (2002), for selection within each fold.
    Nogueira et al. (2018), for the stability index.

    Examples
    --------
    >>> import probfs
    >>> data = probfs.simulate(n_features=50)
    >>> selectors = {"anova": probfs.AnovaFilter(), "mrmr": probfs.MRMRFilter()}
    >>> probfs.compare(data, data.y, selectors, sizes=[1, 2, 4], n_repeats=1).errors.shape
    (3, 2)
    """
    settings = AnalysisSettings.from_arguments(locals())
    named_selectors = _name_selectors(selectors)
    study, roles = prepare_study(settings, list(named_selectors.values()))
    task = get_task_type(study.outcome).from_outcome(study.outcome)
    task.check_sample_count(study.outcome, study.metadata, 2)
    allowed_count = study.X.shape[1] - len(roles.excluded)
    sizes = [check_count("Each of sizes", size) for size in np.ravel(sizes).tolist()]
    sizes = sorted({min(size, allowed_count) for size in sizes})
    if not sizes:
        raise InputError("sizes is empty. Pass at least one size, as in sizes=[2, 4, 8].")
    if len(named_selectors) < 2:
        named_selectors = _add_baselines(named_selectors, task.create_baseline_selectors())
    procedures = []
    for selector in named_selectors.values():
        kept = study.find_columns("keep", selector.keep if isinstance(selector, Selector) else ())
        selector_settings = attrs.evolve(settings, selector=selector, size=sizes[-1])
        procedure = Procedure.from_settings(selector_settings, study, attrs.evolve(roles, kept=kept))
        procedures.append(attrs.evolve(procedure, sizes=sizes))
    splits = OuterSplits.from_settings(settings, study, procedure)
    jobs = [
        partial(_score_fold, procedure=procedure, split=split)
        for procedure in procedures
        for split in splits.splits
    ]
    with limit_threads(n_jobs):
        outputs = iter(run_parallel(jobs, procedure.apply_fixed_steps(study), "Comparing", n_jobs))
        scores = [list(islice(outputs, len(splits.splits))) for _ in procedures]
    tables = [_tabulate_scores(study, sizes, folds, scores[0]) for folds in scores]
    cautions, _ = check_batches(splits.add_training_size_caution(study))
    for caution in cautions:
        caution.issue_warning()
    table = pd.concat(tables, keys=list(named_selectors), names=["selector"])
    return Comparison(table, task.loss_name, cautions)


def _name_selectors(selectors: Any) -> dict[str, Any]:
    if isinstance(selectors, Mapping):
        return {str(name): selector for name, selector in selectors.items()}
    if not isinstance(selectors, list | tuple):
        selectors = [] if selectors is None else [selectors]
    named_selectors = {}
    for number, selector in enumerate(selectors, 1):
        name = format_estimator(selector).removesuffix("()")
        named_selectors[f"{name} ({number})" if name in named_selectors else name] = selector
    return named_selectors


def _add_baselines(selectors: dict[str, Any], baselines: dict[str, Any]) -> dict[str, Any]:
    """Append the ``baselines`` that differ from all ``selectors``."""
    descriptions = [format_estimator(selector) for selector in selectors.values()]
    return selectors | {
        f"{name} (built in)" if name in selectors else name: baseline
        for name, baseline in baselines.items()
        if format_estimator(baseline) not in descriptions
    }


def _score_fold(study: Study, procedure: Procedure, split: Split) -> _FoldScore:
    train, test = split
    start_time = time.perf_counter()
    fold = procedure.create_fold(study, train, test)
    seconds = time.perf_counter() - start_time
    prediction = fold.predict_sizes(procedure.models[0], procedure.sizes)
    losses = procedure.task.compute_losses(prediction, study.outcome.take_samples(test))
    return _FoldScore(fold.columns, test, losses, seconds)


def _average_losses(study: Study, folds: list[_FoldScore]) -> Floats:
    """Return the losses averaged over the repeats, of shape (n_sizes, n_samples)."""
    repeat_count = sum(len(fold.rows) for fold in folds) // len(study.outcome)
    losses = np.zeros((len(folds[0].losses), len(study.outcome)))
    for fold in folds:
        losses[:, fold.rows] += fold.losses / repeat_count
    return losses


def _tabulate_scores(
    study: Study, sizes: list[int], folds: list[_FoldScore], reference_folds: list[_FoldScore]
) -> pd.DataFrame:
    """Return one selector's metrics by size, with its differences from the selector of ``reference_folds``."""
    losses = _average_losses(study, folds)
    differences = losses - _average_losses(study, reference_folds)
    panels_by_size = ([fold.order[:size] for fold in folds] for size in sizes)
    frequencies = (compute_frequencies(panels, study.X.shape[1]) for panels in panels_by_size)
    table = pd.DataFrame(
        {
            "error": losses @ study.weights,
            "difference": differences @ study.weights,
            "standard_error": [_compute_paired_error(study, row) for row in differences],
            "stability": [compute_stability(row, len(folds)) for row in frequencies],
            "seconds": np.median([fold.seconds for fold in folds]),
        },
        pd.Index(sizes, name="size"),
    )
    table.loc["mean"] = table.mean()
    table.loc["mean", "standard_error"] = _compute_paired_error(study, differences.mean(axis=0))
    return table


def _compute_paired_error(study: Study, differences: Floats) -> float:
    """Return the standard error over samples or groups, never repeats, inflated like the interval of an error."""
    inflation = float(np.mean(ERROR_INFLATION))
    return compute_standard_error(differences, study.weights, study.metadata.groups) * inflation**0.5

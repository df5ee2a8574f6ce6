"""`evaluate`: nested cross-validation of `fit_panel`."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Literal

import attrs
import numpy as np
import pandas as pd

from probfs.base.selector import Selector
from probfs.data.outcome import OutcomeKind
from probfs.evaluation.result import Evaluation, Fold, create_evaluation
from probfs.panel.builder import build_panel
from probfs.panel.panel import Panel
from probfs.resampling.confounding import check_batches
from probfs.resampling.fold_results import FoldResult, FoldResults
from probfs.resampling.metrics import compute_frequencies, compute_p_value, compute_stability
from probfs.resampling.outer_folds import compute_permuted_loss, run_fold
from probfs.resampling.outer_splits import OuterSplits
from probfs.resampling.procedure import Procedure
from probfs.resampling.screening import prepare_study
from probfs.resampling.settings import AnalysisSettings
from probfs.resampling.study import Study
from probfs.runtime.parallel import run_parallel
from probfs.runtime.threads import limit_threads
from probfs.runtime.types import ArrayLike
from probfs.runtime.validation import check_count


def evaluate(
    X: ArrayLike,
    y: ArrayLike,
    *,
    selector: Any = None,
    classifier: Any = None,
    preprocessing: Any = None,
    groups: ArrayLike = None,
    batches: ArrayLike = None,
    size: int | Literal["auto", "one-se", "loo"] = "auto",
    classifier_grid: Any = None,
    keep: ArrayLike = (),
    exclude: ArrayLike = (),
    outcome: OutcomeKind = "auto",
    prevalence: float | Mapping[Any, float] | None = None,
    positive: Any = None,
    cv: Any = None,
    n_folds: int | None = None,
    n_repeats: int | None = None,
    n_permutations: int = 0,
    feature_names: ArrayLike = None,
    sample_ids: ArrayLike = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Evaluation:
    """Choose a panel, and estimate its error by repeating `fit_panel` without each held-out sample.

    Parameters
    ----------
    X, y, selector, classifier, preprocessing, groups, batches, size, classifier_grid
        As in `fit_panel`.
    keep, exclude, outcome, prevalence, positive, feature_names, sample_ids, random_state
        As in `fit_panel`.
    cv : int, scikit-learn splitter or iterable of (train, test) index pairs, optional
        The number of outer folds, or the splits as row indices of ``X``. A splitter receives ``X``, ``y`` and the
        group codes. Each repeat must hold out each sample exactly once, no split may separate a group, and every
        class must be in every training set.
    n_folds : int, optional
        Without ``cv``, the number of outer folds: by default 5, and fewer if a class is smaller.
    n_repeats : int, optional
        Without ``cv``, the number of repeats: by default 3, or 1 with more than 500 samples.
    n_permutations : int
        The number of times that the evaluation is repeated on a permuted outcome, for ``p_value``.
    n_jobs : int, optional
        The number of concurrent folds, on this machine or on the backend of ``joblib.parallel_config``, such as
        Dask's. The result does not depend on it.

    Returns
    -------
    Evaluation
        A ClassEvaluation for classes, and a QuantityEvaluation for a continuous outcome. Its ``panel`` is what
        `fit_panel` returns. Its ``warnings`` are also issued as `CautionWarning`.

    References
    ----------
    Ambroise and McLachlan (2002), for selection within each fold.
    Varma and Simon (2006), Bias in error estimation when using cross-validation for model selection.
    Nogueira et al. (2018), for the stability index.

    Examples
    --------
    >>> import probfs
    >>> from sklearn.model_selection import StratifiedKFold
    >>> data = probfs.simulate(n_features=50, n_informative=2, n_redundant=0, effect=3)
    >>> result = probfs.evaluate(data, data.y, size=2, cv=StratifiedKFold(3))
    >>> len(result.folds), result.beats_chance
    (3, True)
    """
    settings = AnalysisSettings.from_arguments(locals())
    study, roles = prepare_study(settings, [selector])
    procedure = Procedure.from_settings(settings, study, roles)
    procedure.task.check_sample_count(study.outcome, study.metadata, 2 + procedure.is_nested)
    splits = OuterSplits.from_settings(settings, study, procedure)
    permutation_count = check_count("n_permutations", n_permutations, 0)
    seeds = np.random.default_rng([procedure.seed, 1]).integers(2**31, size=permutation_count)
    jobs: list[partial[Any]] = [
        partial(_fit_final_panel, procedure=procedure),
        *(partial(run_fold, procedure=procedure, split=split) for split in splits.splits),
        *(partial(compute_permuted_loss, procedure=procedure, splits=splits, seed=seed) for seed in seeds),
    ]
    with limit_threads(n_jobs):
        outputs = list(run_parallel(jobs, procedure.apply_fixed_steps(study), "Cross-validating", n_jobs))
    result = _summarize_outputs(splits.add_training_size_caution(study), procedure, splits, outputs)
    for caution in result.warnings:
        caution.issue_warning()
    cautions = [attrs.asdict(caution) for caution in result.warnings]
    panel = result.panel.extend_source(expected=result.verdict(), warnings=cautions)
    return attrs.evolve(result, panel=panel)


def _fit_final_panel(study: Study, procedure: Procedure) -> tuple[Panel, pd.DataFrame]:
    """Return the panel, and the table of the whole ranking, indexed by the columns of the study."""
    panel, ranking = build_panel(study, procedure)
    if isinstance(ranking.selector, Selector):
        ranking.selector._set_feature_names(study.feature_names[ranking.pipeline.outputs])
        # The summary relates the other features to the selected ones, so it needs the panel's size.
        ranking.selector.n_features = max(len(panel), 1)
        table = ranking.selector.summary()
        table.index = ranking.pipeline.outputs[table.index]
    else:
        ranks = np.arange(1, len(ranking.order) + 1)
        table = pd.DataFrame({"name": study.feature_names[ranking.columns], "rank": ranks}, ranking.columns)
    return panel, table.assign(selected=table["rank"] <= len(panel))


def _summarize_outputs(
    study: Study, procedure: Procedure, splits: OuterSplits, outputs: list[Any]
) -> Evaluation:
    """Build the result from the outputs of the final fit, of each fold and of each permutation, in that order."""
    panel, ranking = outputs[0]
    folds = outputs[1 : 1 + len(splits.splits)]
    permuted = np.array(outputs[1 + len(folds) :], float)
    results = FoldResults(
        folds=folds,
        outcome=study.outcome,
        metadata=study.metadata,
        repeat_count=len(splits.repeats),
        held_out_fraction=1 - sum(len(train) for train, _ in splits.splits) / len(folds) / len(study.outcome),
    )
    performance = procedure.task.score_folds(results)
    cautions, confounding_batches = check_batches(study, performance)
    frequencies = compute_frequencies([fold.order[: fold.size] for fold in folds], study.X.shape[1])
    ranking.insert(3, "frequency", frequencies[ranking.index])
    # The curve ends where the longest ranking does.
    sizes = pd.Index(np.minimum(procedure.sizes, max(1, *(len(fold.order) for fold in folds))), name="size")
    sample_index = pd.Index(study.sample_ids, name="sample")
    return create_evaluation(
        panel=panel,
        ranking=ranking,
        estimate=performance.estimate,
        interval=performance.interval,
        chance=performance.chance,
        figures=performance.figures,
        curve=pd.DataFrame(performance.curve, sizes)[~sizes.duplicated()],
        frequency=pd.Series(frequencies, study.feature_names, name="frequency"),
        stability=compute_stability(frequencies, len(folds)),
        predictions=pd.DataFrame(performance.predictions, sample_index),
        losses=pd.Series(results.losses, sample_index, name="loss"),
        folds=_list_folds(study, splits, folds),
        cv=splits.cv_name,
        p_value=compute_p_value(float(study.weights @ results.losses), permuted),
        permuted=permuted,
        warnings=cautions,
        confounding_batches=confounding_batches,
        is_analyzed=study.is_analyzed,
    )


def _list_folds(study: Study, splits: OuterSplits, results: list[FoldResult]) -> list[Fold]:
    """Return the folds with the user's row indices and feature names."""
    input_rows = np.flatnonzero(study.is_analyzed)
    repeats = [repeat for repeat, repeat_splits in enumerate(splits.repeats) for _ in repeat_splits]
    folds = []
    for repeat, (train, test), result in zip(repeats, splits.splits, results, strict=True):
        names = study.feature_names[result.order[: result.size]].tolist()
        folds.append(Fold(repeat, input_rows[train], input_rows[test], names, result.settings))
    return folds

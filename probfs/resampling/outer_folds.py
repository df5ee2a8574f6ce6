"""The outer cross-validation: fit a Procedure to each training fold, and predict its held-out samples."""

import attrs
import numpy as np

from probfs.data.splits import Split
from probfs.models.holdout import Prediction
from probfs.resampling.fold_results import FoldResult
from probfs.resampling.inner_folds import tune_procedure
from probfs.resampling.outer_splits import OuterSplits
from probfs.resampling.procedure import Procedure
from probfs.resampling.study import Study
from probfs.runtime.types import Array, Ints


def run_fold(study: Study, procedure: Procedure, split: Split, *, computes_curve: bool = True) -> FoldResult:
    """Fit the whole procedure to the training rows of ``split``, and predict its test rows.

    Without ``computes_curve``, the curve has only the chosen size.
    """
    train, test = split
    tuning = tune_procedure(study, procedure, train)
    fold = procedure.create_fold(study, train, test)
    sizes = procedure.sizes if computes_curve else [tuning.size]
    index = sizes.index(tuning.size)
    codes, probabilities = fold.predict_sizes(tuning.model, sizes)
    risks = None
    if probabilities is not None and tuning.calibration is not None:
        codes[index], risks = tuning.calibration.apply(Prediction(codes[index], probabilities[index]))
        probabilities = tuning.scaling.apply(probabilities) if procedure.calibrates else probabilities
    outcome = study.outcome.take_samples(test)
    losses = procedure.task.compute_tuning_losses(Prediction(codes, probabilities), outcome)
    # A view would keep the arrays of all sizes in memory, for every fold.
    chosen_probabilities = None if probabilities is None else probabilities[index].copy()
    return FoldResult(
        rows=test,
        order=fold.columns,
        size=tuning.size,
        settings=tuning.model.settings,
        prediction=Prediction(codes[index].copy(), chosen_probabilities),
        risks=risks,
        losses=next(iter(losses.values()))[index].copy(),
        curve={name: values @ study.weights[test] for name, values in losses.items()},
    )


def compute_permuted_loss(study: Study, procedure: Procedure, splits: OuterSplits, seed: int) -> float:
    """Return the mean loss of the whole evaluation on a permuted outcome."""
    source_rows = permute_rows(study.outcome.values, study.metadata.groups, np.random.default_rng(seed))
    study = attrs.evolve(study, outcome=study.outcome.take_samples(source_rows))
    # The loss depends on the calibration only through the predicted classes.
    procedure = attrs.evolve(procedure, calibrates=procedure.overrides_calls)
    permuted = splits.apply_permutation(study, procedure, source_rows)
    folds = (run_fold(study, procedure, split, computes_curve=False) for split in permuted)
    return sum(float(study.weights[fold.rows] @ fold.losses) for fold in folds) / len(splits.repeats)


def permute_rows(values: Array, groups: Ints | None, rng: np.random.Generator) -> Ints:
    """Return for each sample the row whose outcome it takes, in a random permutation that respects the design.

    Groups that are constant in ``values``, such as patients, exchange outcomes as a whole. Within a mixed group,
    such as a matched pair or a batch, the samples exchange them.
    """
    if groups is None:
        return rng.permutation(len(values))
    first_rows = np.unique(groups, return_index=True)[1]
    differs = (values != values[first_rows[groups]]).reshape(len(values), -1).any(axis=1)
    is_mixed = np.bincount(groups, differs) > 0
    first_rows[~is_mixed] = rng.permutation(first_rows[~is_mixed])
    within_group_rows = np.empty(len(values), np.intp)
    within_group_rows[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(len(values)), groups))
    return np.where(is_mixed[groups], within_group_rows, first_rows[groups])

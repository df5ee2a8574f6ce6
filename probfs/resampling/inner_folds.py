"""The inner cross-validation, which chooses the model, the panel size and the calibration."""

from typing import NamedTuple

import attrs
import numpy as np

from probfs.data.outcome import Outcome
from probfs.data.splits import Split, count_class_units, create_splits
from probfs.models.holdout import Prediction
from probfs.resampling.calibration import Calibration, PlattScaling, fit_platt_scaling
from probfs.resampling.model import Model, RankedFold
from probfs.resampling.procedure import Procedure
from probfs.resampling.size import choose_auto_size, choose_penalty, choose_smallest_size
from probfs.resampling.study import Study
from probfs.runtime.types import Floats, Ints

# A larger study gets three inner folds, and not five.
_MAX_FIVE_FOLD_SAMPLE_COUNT = 5000
# With more samples or groups, size="loo" uses ten folds.
_MAX_LEAVE_ONE_OUT_COUNT = 200
# With nothing to choose, inner folds only calibrate, and only if a selector's own folds still fit in them.
_MIN_CALIBRATION_UNIT_COUNT = 6


class Tuning(NamedTuple):
    """The choices of an inner cross-validation. ``calibration`` includes ``scaling`` and the prevalence."""

    model: Model
    size: int
    scaling: PlattScaling
    calibration: Calibration | None


@attrs.frozen(eq=False)
class _InnerFolds:
    """The ranked inner folds of a training set, with its outcome and groups."""

    folds: list[RankedFold]
    #: Restores the sample order of the folds' concatenated predictions.
    sample_order: Ints
    outcome: Outcome
    groups: Ints | None

    def predict_sizes(self, model: Model, sizes: list[int]) -> Prediction:
        """Return each sample's held-out prediction at each of ``sizes``."""
        codes, probabilities = zip(*(fold.predict_sizes(model, sizes) for fold in self.folds), strict=True)
        stacked_probs = None if probabilities[0] is None else np.hstack(probabilities)[:, self.sample_order]
        return Prediction(np.hstack(codes)[:, self.sample_order], stacked_probs)


def tune_procedure(study: Study, procedure: Procedure, rows: Ints) -> Tuning:
    """Choose the model, the size and the calibration by cross-validation within ``rows``."""
    outcome = study.outcome.take_samples(rows)
    groups = study.metadata.take_samples(rows).groups
    model = procedure.models[0]
    size = procedure.sizes[-1]
    scaling = PlattScaling()
    can_calibrate = count_class_units(outcome.strata, groups).min() >= _MIN_CALIBRATION_UNIT_COUNT
    if procedure.is_nested or (procedure.calibrates and can_calibrate):
        splits = _create_inner_splits(procedure, outcome, groups, len(study.outcome))
        folds = [procedure.create_fold(study, rows[train], rows[test]) for train, test in splits]
        inner = _InnerFolds(folds, np.argsort(np.concatenate([test for _, test in splits])), outcome, groups)
        if procedure.is_nested:
            choose_model = _choose_auto_model if procedure.size_rule == "auto" else _choose_smallest_model
            model, size = choose_model(procedure, inner)
        if procedure.calibrates:
            probabilities = np.asarray(inner.predict_sizes(model, [size]).probs)
            scaling = fit_platt_scaling(probabilities[0], outcome.values)
    calibration = procedure.task.create_calibration(
        model.estimator, outcome, scaling, procedure.overrides_calls
    )
    return Tuning(model, size, scaling, calibration)


def _create_inner_splits(
    procedure: Procedure, outcome: Outcome, groups: Ints | None, study_size: int
) -> list[Split]:
    if procedure.size_rule != "loo":
        fold_count = 5 if procedure.is_nested and study_size <= _MAX_FIVE_FOLD_SAMPLE_COUNT else 3
        return create_splits(outcome, groups, fold_count, procedure.seed)
    units = np.arange(len(outcome)) if groups is None else groups
    if len(np.unique(units)) > _MAX_LEAVE_ONE_OUT_COUNT:
        return create_splits(outcome, groups, 10, procedure.seed)
    return [(np.flatnonzero(units != unit), np.flatnonzero(units == unit)) for unit in np.unique(units)]


def _choose_auto_model(procedure: Procedure, inner: _InnerFolds) -> tuple[Model, int]:
    def compute_losses(models: list[Model], sizes: list[int]) -> list[Floats]:
        predictions = (inner.predict_sizes(model, sizes) for model in models)
        return [procedure.task.compute_scaled_losses(prediction, inner.outcome) for prediction in predictions]

    models = procedure.models
    weights = inner.outcome.compute_balanced_weights()
    sizing_models = models[:1] if procedure.has_default_penalties else models
    losses = np.array(compute_losses(sizing_models, procedure.sizes))
    # Each size is represented by its best model.
    model_indices = (losses @ weights).argmin(axis=0)
    curve = losses[model_indices, np.arange(len(procedure.sizes))]
    size_index = choose_auto_size(curve, np.array(procedure.sizes), weights, inner.groups)
    size = procedure.sizes[size_index]
    if not procedure.has_default_penalties:
        return models[model_indices[size_index]], size
    penalty_losses = np.vstack([curve[size_index], *compute_losses(models[1:], [size])])
    return models[choose_penalty(penalty_losses, weights, inner.groups)], size


def _choose_smallest_model(procedure: Procedure, inner: _InnerFolds) -> tuple[Model, int]:
    sizes = procedure.sizes[-1:] if procedure.size_rule == "fixed" else procedure.sizes
    # "loo" minimises the unweighted error, which is the first tuning loss.
    is_loo = procedure.size_rule == "loo"
    sample_count = len(inner.outcome)
    weights = np.full(sample_count, 1 / sample_count) if is_loo else inner.outcome.compute_balanced_weights()
    losses = []
    for model in procedure.models:
        named_losses = procedure.task.compute_tuning_losses(inner.predict_sizes(model, sizes), inner.outcome)
        losses.append(list(named_losses.values())[0 if is_loo else -1])
    size_index, model_index = choose_smallest_size(
        np.stack(losses, axis=1), weights, inner.groups, allows_one_se=procedure.size_rule == "one-se"
    )
    return procedure.models[model_index], sizes[size_index]

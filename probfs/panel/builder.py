"""Construction of the final `Panel`, by fitting a Procedure to all samples."""

from functools import partial
from importlib.metadata import version

import attrs
import numpy as np

from probfs.matrix.moments import divide_safely
from probfs.matrix.products import count_where, multiply_rows, replace_stored_values
from probfs.matrix.view import is_sparse, make_lazy, take_rows
from probfs.models.predictor import LinearPredictor
from probfs.panel.column_matching import find_numbered_names
from probfs.panel.level_baseline import LevelBaseline, choose_control_columns
from probfs.panel.panel import Panel
from probfs.panel.quality_control import Measurements, QualityControl
from probfs.preprocessing.common_steps import FillStep
from probfs.preprocessing.log_cpm import NormalizeStep
from probfs.preprocessing.pipeline import FittedPipeline
from probfs.preprocessing.statistics import compute_sample_totals, subsample_indices
from probfs.preprocessing.value_kind import ValueKind
from probfs.resampling.inner_folds import tune_procedure
from probfs.resampling.procedure import Procedure, Ranking
from probfs.resampling.screening import FeatureRoles
from probfs.resampling.study import Study
from probfs.runtime.types import Floats, StoredMatrix

_MAX_SUMMARIZED_SAMPLE_COUNT = 200
# Above this fraction of zeros, the study is assumed to write non-detects as zero.
_MAX_ZERO_FRACTION = 1e-3


def build_panel(study: Study, procedure: Procedure) -> tuple[Panel, Ranking]:
    """Return the panel, and the ranking that it is a prefix of."""
    model, size, _, calibration = tune_procedure(study, procedure, study.all_rows)
    ranking = procedure.rank_features(study, study.all_rows)
    order = ranking.order[:size]
    values = ranking.values[:, :size]
    pipeline = ranking.pipeline.select_outputs(order) if len(order) else FittedPipeline((), order, order)
    if procedure.imputes and len(order) and not any(isinstance(step, FillStep) for step in pipeline.steps):
        pipeline = pipeline.append_step(FillStep(np.median(values, axis=0)))
    if model.standardizes:
        scale_step = model.fit_scale(values)
        pipeline = pipeline.append_step(scale_step)
        values = scale_step.apply(values)
    task = procedure.task
    data = study.create_training_set(study.all_rows, values)
    predictor = task.fit_model(model.estimator, data, procedure.seed)
    quality = (
        _fit_quality_control(study, procedure.roles, pipeline, values, predictor) if len(order) else None
    )
    groups = study.metadata.groups
    panel = Panel(
        features=study.feature_names[pipeline.outputs].tolist(),
        inputs=study.feature_names[pipeline.inputs].tolist(),
        classes=task.classes,
        positive=task.positive,
        task=task,
        recipe=pipeline,
        predictor=predictor,
        calibration=calibration,
        quality=quality,
        n_training_features=study.X.shape[1],
        source={
            "probfs": version("probfs"),
            "samples": len(study.outcome),
            "values": str(procedure.roles.kind),
            "preprocessing": [format_estimator(transformer) for transformer in procedure.transformers],
            "selector": format_estimator(procedure.selector),
            "classifier": format_estimator(model.estimator),
            "rank_penalty": model.penalizes_rank,
            "size": str(size) if procedure.size_rule == "fixed" else procedure.size_rule,
            "keep": study.feature_names[procedure.roles.kept].tolist(),
            "exclude": study.feature_names[procedure.roles.excluded].tolist(),
            "groups": None if groups is None else len(np.unique(groups)),
            "seed": procedure.seed,
        },
    )
    return panel, ranking


def format_estimator(estimator: object) -> str:
    """Format an estimator on one line, with the parameters that differ from their defaults."""
    has_repr = type(estimator).__repr__ is not object.__repr__
    return " ".join(repr(estimator).split()) if has_repr else type(estimator).__name__


def _fit_quality_control(
    study: Study, roles: FeatureRoles, pipeline: FittedPipeline, values: Floats, predictor: object
) -> QualityControl:
    bins = study.outcome_bins
    X = make_lazy(study.X)
    inputs = X[:, pipeline.inputs]
    rows = subsample_indices(len(study.outcome), _MAX_SUMMARIZED_SAMPLE_COUNT)
    zero_fraction = count_where(lambda block: block == 0, take_rows(X, rows)).mean() / len(rows)
    quality = QualityControl.fit(
        Measurements.from_inputs(pipeline, inputs, values),
        bins,
        predictor.coefs if isinstance(predictor, LinearPredictor) else None,
        allows_zeros=zero_fraction > _MAX_ZERO_FRACTION,
    )
    features = study.feature_names[pipeline.outputs].tolist()
    quality = attrs.evolve(quality, numbered_names=find_numbered_names(study.feature_names, features))
    if any(isinstance(getattr(step, "step", step), NormalizeStep) for step in pipeline.steps):
        return attrs.evolve(quality, library_shares=_compute_library_shares(inputs[rows]))
    # Raw levels are arbitrary if the sample is normalised as a whole, or if they scale with its depth.
    if roles.kind is ValueKind.COUNTS or pipeline.reads_whole_sample:
        return quality
    ineligible = np.concatenate([pipeline.outputs, roles.excluded, roles.covariates])
    candidates = np.delete(np.arange(X.shape[1]), ineligible)
    fit_levels = partial(LevelBaseline.fit, X, bins, study.feature_names, is_linear=roles.kind.is_linear)
    columns = choose_control_columns(X, study.feature_names, candidates, is_linear=roles.kind.is_linear)
    control_levels = fit_levels(columns) if len(columns) else None
    return attrs.evolve(quality, panel_levels=fit_levels(pipeline.outputs), control_levels=control_levels)


def _compute_library_shares(counts: StoredMatrix) -> Floats:
    """Return each gene's mean fraction of a sample's library, rounded to keep ``panel.json`` small."""
    values = np.fmax(counts.data if is_sparse(counts) else counts, 0)
    counts = replace_stored_values(counts, values) if is_sparse(counts) else values
    totals = compute_sample_totals(counts)
    return (multiply_rows(counts, divide_safely(totals > 0, totals)) / np.count_nonzero(totals)).round(7)

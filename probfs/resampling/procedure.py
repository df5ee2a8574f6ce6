"""`Procedure`: the preprocessing, ranking and model that an analysis learns from training samples."""

from functools import cached_property, partial
from itertools import takewhile
from typing import Any, Self

import attrs
import numpy as np

from probfs.base.fitting import clone_with_seed
from probfs.base.selector_adapter import check_selector, get_max_size, run_selector
from probfs.data.training_set import find_positions
from probfs.matrix.blocks import to_dense
from probfs.matrix.products import take_columns
from probfs.matrix.validation import has_nan
from probfs.matrix.view import is_lazy, materialize, take_rows
from probfs.models.holdout import check_classifier
from probfs.preprocessing.common_steps import BypassStep, SelectStep
from probfs.preprocessing.pipeline import FittedPipeline, FixedLearner, Learner
from probfs.preprocessing.recipes import build_recipe
from probfs.preprocessing.sklearn_adapter import create_learners, flatten_transformers
from probfs.resampling.model import Model, RankedFold
from probfs.resampling.screening import FeatureRoles, drop_columns
from probfs.resampling.settings import AnalysisSettings
from probfs.resampling.study import PreparedMatrix, Study
from probfs.resampling.tasks.registry import get_task_type
from probfs.resampling.tasks.task import Task
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints
from probfs.runtime.validation import check_choice, check_count


@attrs.frozen(eq=False)
class Ranking:
    """The ``order`` of a training set's best preprocessed features, their ``values`` and the fitted ``selector``."""

    prepared: PreparedMatrix
    #: The preprocessing that follows the prepared steps.
    learned: FittedPipeline
    order: Ints
    values: Floats
    selector: Any

    @cached_property
    def pipeline(self) -> FittedPipeline:
        """The preprocessing from the study's columns to the selector's input."""
        prefix = self.prepared.pipeline
        steps = (*prefix.steps, *self.learned.steps)
        return FittedPipeline(steps, prefix.inputs, prefix.outputs[self.learned.outputs])

    @property
    def columns(self) -> Ints:
        """The ranked features, as columns of the study."""
        return self.prepared.pipeline.outputs[self.learned.outputs[self.order]]

    def transform_rows(self, rows: Ints) -> Floats:
        """Return the ranked features of the held-out ``rows``."""
        if not len(self.order):
            return np.empty((len(rows), 0))
        pipeline = self.learned.select_outputs(self.order)
        X = self.prepared.X
        if is_lazy(X) and not pipeline.reads_whole_sample:
            values = pipeline.apply(take_columns(take_rows(X, rows), pipeline.inputs))
        else:
            values = to_dense(pipeline.apply(X[np.ix_(rows, pipeline.inputs)]))
        if has_nan(values):
            raise InputError(
                "A held-out sample has missing values. End the preprocessing with probfs.Imputer()."
            )
        return np.asfortranarray(values)


@attrs.frozen(eq=False, kw_only=True)
class Procedure:
    """The analysis that an evaluation repeats in each fold. It is fitted only to the rows that it is given."""

    task: Task
    transformers: list[Any]
    #: Whether the panel imputes new samples even if the training samples had no missing value.
    imputes: bool
    selector: Any
    models: list[Model]
    #: Whether the first model chooses the size alone, and the others are penalties to try at that size.
    has_default_penalties: bool
    calibrates: bool
    sizes: list[int]
    #: "auto", "one-se", "loo" or "fixed".
    size_rule: str
    roles: FeatureRoles
    seed: int

    @classmethod
    def from_settings(cls, settings: AnalysisSettings, study: Study, roles: FeatureRoles) -> Self:
        """Validate the user's methods, and take the omitted ones from the outcome's task."""
        task_type = get_task_type(study.outcome)
        task = task_type.from_outcome(study.outcome, settings.positive, settings.prevalence)
        seed = settings.random_state
        selector = settings.selector
        if selector is None:
            selector = task.create_selector(settings.has_auto_preprocessing)
        check_selector(selector)
        has_default_model = settings.classifier is None
        estimator = task.create_model() if has_default_model else settings.classifier
        check_classifier("classifier", estimator)
        task.check_model(estimator)
        size_rule = settings.size if isinstance(settings.size, str) else "fixed"
        has_default_penalties = size_rule == "auto" and has_default_model and settings.classifier_grid is None
        grid = task.default_grid if has_default_penalties else settings.classifier_grid
        allowed_count = study.X.shape[1] - len(roles.excluded)
        return cls(
            task=task,
            transformers=[clone_with_seed(step, seed) for step in _list_transformers(settings, study, roles)],
            imputes=isinstance(settings.preprocessing, str),
            selector=clone_with_seed(selector, seed),
            models=Model.expand_grid(clone_with_seed(estimator, seed), grid, has_default_penalties),
            has_default_penalties=has_default_penalties,
            calibrates=has_default_model and task.calibrates_default_model,
            sizes=_list_sizes(settings.size, selector, len(roles.kept), allowed_count),
            size_rule=size_rule,
            roles=roles,
            seed=seed,
        )

    @property
    def is_nested(self) -> bool:
        """Whether there is a model or a size to choose by inner cross-validation."""
        return len(self.models) > 1 or (self.size_rule != "fixed" and len(self.sizes) > 1)

    @property
    def overrides_calls(self) -> bool:
        """Whether the predicted classes follow the calibrated probabilities, and not the classifier."""
        return self.calibrates and self.has_default_penalties

    def apply_fixed_steps(self, study: Study) -> Study:
        """Apply the leading preprocessing steps that learn nothing, once for all folds."""
        learners = self._create_learners(study, study.all_rows)[0]
        allowed = np.delete(np.arange(study.X.shape[1]), self.roles.excluded)
        if len(self.roles.covariates):
            is_covariate = np.isin(allowed, self.roles.covariates)
            learners = [FixedLearner(BypassStep(learner.step, is_covariate)) for learner in learners]
        if len(self.roles.excluded):
            learners.insert(0, FixedLearner(SelectStep(allowed)))
        pipeline, X = FittedPipeline.fit_transform(learners, study.prepared.X)
        return attrs.evolve(study, prepared=PreparedMatrix(pipeline, X))

    def rank_features(self, study: Study, rows: Ints) -> Ranking:
        """Fit the preprocessing and the selector to ``rows``, once for all sizes."""
        keep = find_positions(self.roles.kept, study.prepared.pipeline.outputs)
        learners = self._create_learners(study, rows)[1]
        learned, X = FittedPipeline.fit_transform(learners, take_rows(study.prepared.X, rows), keep)
        if self.transformers and has_nan(X):
            raise InputError("Missing values remain after preprocessing. End it with probfs.Imputer().")
        data = study.create_training_set(rows, X, find_positions(keep, learned.outputs))
        selection, fitted = run_selector(self.selector, data, self.sizes[-1], self.seed)
        order = selection.selected
        # A fixed layout makes the rounding of sums independent of the study's storage.
        values = np.asfortranarray(data.columns(order)) if len(order) else np.empty((len(rows), 0))
        return Ranking(study.prepared, learned, order, values, fitted)

    def create_fold(self, study: Study, train: Ints, test: Ints) -> RankedFold:
        """Rank the features on the rows ``train``, and extract them for those and for the rows ``test``."""
        ranking = self.rank_features(study, train)
        training = study.create_training_set(train, ranking.values)
        return RankedFold(self.task, ranking.columns, training, ranking.transform_rows(test), self.seed)

    def _create_learners(self, study: Study, rows: Ints) -> tuple[list[FixedLearner], list[Learner]]:
        """Return the leading learners that do not depend on ``rows``, and the others."""
        learners = create_learners(self.transformers, partial(study.create_training_set, rows), self.seed)
        fixed: list[Any] = list(takewhile(lambda learner: isinstance(learner, FixedLearner), learners))
        return fixed, learners[len(fixed) :]


def _list_transformers(settings: AnalysisSettings, study: Study, roles: FeatureRoles) -> list[Any]:
    X = drop_columns(study, roles.excluded) if len(roles.excluded) else study.X
    if isinstance(settings.preprocessing, str):
        return build_recipe(settings.preprocessing, X, roles.kind)
    transformers = flatten_transformers(settings.preprocessing)
    if not transformers and has_nan(X):
        rows, columns = (materialize(X) != materialize(X)).nonzero()  # Finds NaN in dense and sparse values.
        name = np.delete(study.feature_names, roles.excluded)[columns[0]]
        raise InputError(
            f"X contains NaN at sample {study.sample_ids.tolist()[rows[0]]!r}, feature {name!r}. "
            "preprocessing='auto' imputes within each fold."
        )
    return transformers


def _list_sizes(size: int | str, selector: Any, kept_count: int, allowed_count: int) -> list[int]:
    """Return ``kept_count`` plus 0, 1, 2, 3, 4, 6, 8, 12, ..., up to the maximum size."""
    if isinstance(size, str):
        check_choice("size, unless a number,", size, ("auto", "one-se", "loo"))
        size = max(get_max_size(selector), kept_count)
    if check_count("size", size) < kept_count:
        raise InputError(f"keep has {kept_count} features, but size={size}. Increase size.")
    max_size = min(size, allowed_count)
    sizes = {kept_count + factor * 2**power for factor in (0, 1, 3) for power in range(max_size.bit_length())}
    return sorted(size for size in sizes | {max_size} if 0 < size <= max_size)

"""The classifier, or regressor, that is fitted to a panel, and its fits to each prefix of a ranking."""

from typing import Any, Self

import attrs
import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from probfs.data.training_set import TrainingSet
from probfs.matrix.view import materialize
from probfs.models.holdout import Prediction, stack_predictions
from probfs.preprocessing.standardizer import ScaleStep, Standardizer, fit_scale_step
from probfs.resampling.tasks.task import Task
from probfs.runtime.errors import InputError
from probfs.runtime.types import Floats, Ints

_PENALTY_DOUBLING_RANK = 8
# All inner folds are in memory at once, so larger ones do not keep their caches.
_MAX_CACHED_SAMPLE_COUNT = 5000


@attrs.frozen(eq=False)
class Model:
    """An unfitted ``estimator``, with the ``settings`` of its grid point.

    A leading standardisation is split off, since one fit of it serves every panel size.
    """

    estimator: Any
    settings: dict[str, Any]
    standardizes: bool
    #: Whether a feature's penalty grows with its rank, so that the last features of a large panel add less noise.
    penalizes_rank: bool

    @classmethod
    def expand_grid(cls, classifier: Any, grid: Any, penalizes_rank: bool) -> list[Self]:
        """Return a model for each point of ``grid``. An unprefixed name is a parameter of a Pipeline's last step."""
        try:
            points = list(ParameterGrid(grid or {}))
        except (TypeError, ValueError) as error:
            raise InputError(f"classifier_grid takes lists, as in {{'C': [0.1, 1, 10]}}: {error}") from None
        models = []
        for settings in points:
            estimator = clone(classifier, safe=False)
            for name, value in settings.items():
                is_unprefixed = isinstance(estimator, Pipeline) and name not in estimator.get_params()
                try:
                    (estimator[-1] if is_unprefixed else estimator).set_params(**{name: value})
                except (ValueError, AttributeError) as error:
                    raise InputError(f"classifier_grid cannot set {name!r}: {error}") from error
            standardizes = _starts_with_standardizer(estimator)
            estimator = estimator[-1] if standardizes else estimator
            models.append(cls(estimator, settings, standardizes, penalizes_rank))
        return models

    def fit_scale(self, X: Floats) -> ScaleStep:
        """Fit the step that precedes the estimator to ranked features. A prefix of it serves a smaller panel."""
        if not (self.standardizes and X.shape[1]):
            return ScaleStep(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        step = fit_scale_step(X)
        if not self.penalizes_rank:
            return step
        # Dividing a feature by c multiplies its ridge penalty by c².
        divisors = np.sqrt(1 + np.arange(X.shape[1]) / _PENALTY_DOUBLING_RANK)
        return ScaleStep(step.means, step.scales * divisors)


@attrs.define(eq=False)
class RankedFold:
    """The ranked features of a fold's training and held-out samples. A small one caches scalings and predictions."""

    task: Task
    #: The ranking, as columns of the study.
    columns: Ints
    training: TrainingSet
    held_out: Floats
    seed: int
    _scaled_values: dict[tuple[bool, bool], tuple[Floats, Floats]] = attrs.field(factory=dict, init=False)
    _predictions: dict[tuple[Model, int], Prediction] = attrs.field(factory=dict, init=False)

    def predict_sizes(self, model: Model, sizes: list[int]) -> Prediction:
        """Predict the held-out samples from the prefix of each of ``sizes``, stacked along the first axis."""
        predictions = [self._predict_size(model, min(size, len(self.columns))) for size in sizes]
        if self.training.n_samples > _MAX_CACHED_SAMPLE_COUNT:
            self._scaled_values.clear()
            self._predictions.clear()
        return stack_predictions(predictions)

    def _predict_size(self, model: Model, size: int) -> Prediction:
        if (model, size) not in self._predictions:
            training, held_out = self._scale_values(model)
            data = TrainingSet(training[:, :size], self.training.target, metadata=self.training.metadata)
            predictor = self.task.fit_model(model.estimator, data, self.seed)
            codes, probabilities = self.task.predict(predictor, held_out[:, :size])
            # An intercept has probabilities even if the estimator has none.
            has_probabilities = hasattr(model.estimator, "predict_proba")
            self._predictions[model, size] = Prediction(codes, probabilities if has_probabilities else None)
        return self._predictions[model, size]

    def _scale_values(self, model: Model) -> tuple[Floats, Floats]:
        key = (model.standardizes, model.penalizes_rank)
        if key not in self._scaled_values:
            training = materialize(self.training.matrix)
            step = model.fit_scale(training)
            self._scaled_values[key] = (step.apply(training), step.apply(self.held_out))
        return self._scaled_values[key]


def _starts_with_standardizer(estimator: Any) -> bool:
    """Return whether ``estimator`` is a Pipeline of a standardisation and one further step."""
    step: Any = estimator[0] if type(estimator) is Pipeline and len(estimator) == 2 else None
    return type(step) is Standardizer or (type(step) is StandardScaler and step.with_mean and step.with_std)

"""`Task`: the part of an analysis that depends on the kind of outcome."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import attrs
import numpy as np
import pandas as pd

from probfs.base.fitting import fit_clone
from probfs.data.outcome import Outcome
from probfs.data.sample_metadata import SampleMetadata
from probfs.data.splits import count_class_units
from probfs.data.training_set import TrainingSet
from probfs.matrix.blocks import make_read_only
from probfs.models.holdout import Prediction
from probfs.models.predictor import LinearPredictor, Predictor
from probfs.resampling.calibration import Calibration, PlattScaling
from probfs.resampling.fold_results import FoldResults, Performance
from probfs.resampling.size import CHANCE_LOSS
from probfs.runtime.errors import InputError
from probfs.runtime.types import Array, Floats, Mask


@attrs.frozen(eq=False, kw_only=True)
class Task(ABC):
    """The default methods, the loss, the metrics and the prediction table for one kind of `Outcome`.

    A subclass sets the names below, implements the five abstract methods, and is passed to `register_task`.
    The other methods have defaults for a model that predicts one number for each sample.

    Parameters
    ----------
    classes : ndarray, optional
        The label of each class code, if the predictions are classes.
    positive : label, optional
        Of two classes, the one that the threshold refers to.

    Attributes
    ----------
    name : str
        Identifies the task in ``panel.json``.
    outcome_type : type of Outcome
    loss_name : str
        The name of the mean loss, which `compare` reports.
    error_name, error_long_name : str
        The name of the error that `evaluate` reports, in a table and in a methods section.
    interval_method : str
        Completes the sentence "Its 95% interval is ...".
    figure_labels : mapping of str to str
        The label of each of `Performance.figures` that `Evaluation.details` prints.
    default_grid : mapping of str to list
        The penalties of the default model that ``size="auto"`` tries. The first one chooses the size.
    calibrates_default_model : bool
        Whether the default model's probabilities are calibrated on the inner folds.
    result_type : type of Evaluation, optional
        An attrs subclass whose further fields are filled from `Performance.figures`.
    schema : mapping of str to (type, dict of str to str)
        Further kinds of value in ``panel.json``: an attrs class, and the attribute that each JSON key stores.
    """

    name: ClassVar[str]
    outcome_type: ClassVar[type[Outcome]]
    loss_name: ClassVar[str]
    error_name: ClassVar[str]
    error_long_name: ClassVar[str]
    interval_method: ClassVar[str]
    figure_labels: ClassVar[Mapping[str, str]] = {}
    default_grid: ClassVar[Mapping[str, list[Any]]] = {}
    calibrates_default_model: ClassVar[bool] = False
    result_type: ClassVar[type | None] = None
    schema: ClassVar[Mapping[str, tuple[type, dict[str, str]]]] = {}

    classes: Array | None = None
    positive: Any = None

    @abstractmethod
    def create_selector(self, has_auto_preprocessing: bool) -> Any:
        """Create the default selector.

        Parameters
        ----------
        has_auto_preprocessing : bool
            Whether ``preprocessing="auto"`` has put the features on a common scale.

        Returns
        -------
        Selector
        """

    @abstractmethod
    def create_model(self) -> Any:
        """Create the default model, which is fitted to `Outcome.decode_values`.

        Returns
        -------
        estimator
            A panel can be saved if it has ``can_export_predictor`` and ``export_predictor``.
        """

    @abstractmethod
    def compute_losses(self, prediction: Prediction, outcome: Outcome) -> Floats:
        """Compute the loss that the error, the permutation test and `compare` are based on.

        Parameters
        ----------
        prediction : Prediction
            Its arrays have a leading axis of panel sizes.
        outcome : Outcome
            Of the predicted samples.

        Returns
        -------
        ndarray of shape (n_sizes, n_samples)
            Non-negative. Lower is better.
        """

    @abstractmethod
    def compute_chance_loss(self, outcome: Outcome) -> float:
        """Compute the mean loss of a prediction that ignores the features.

        Parameters
        ----------
        outcome : Outcome

        Returns
        -------
        float
        """

    @abstractmethod
    def score_folds(self, results: FoldResults) -> Performance:
        """Compute the error, its interval and the other metrics.

        Parameters
        ----------
        results : FoldResults
            The held-out predictions of the outer folds.

        Returns
        -------
        Performance
        """

    @classmethod
    def from_outcome(cls, outcome: Outcome, positive: Any = None, prevalence: Any = None) -> Self:
        """Create the task of one study.

        Parameters
        ----------
        outcome : Outcome
        positive, prevalence : optional
            As in `fit_panel`. By default they are rejected.

        Returns
        -------
        Task
        """
        if prevalence is not None or positive is not None:
            raise InputError(f"prevalence and positive need classes, but the task is {cls.name}. Omit them.")
        return cls()

    def create_baseline_selectors(self) -> dict[str, Any]:
        """Create the selectors that `compare` adds if it is given fewer than two.

        Returns
        -------
        dict of str to Selector
        """
        return {"default": self.create_selector(False)}

    def check_model(self, estimator: Any) -> None:  # noqa: B027
        """Raise an InputError if the user's model cannot predict this kind of outcome.

        Parameters
        ----------
        estimator : estimator
        """

    def check_sample_count(self, outcome: Outcome, metadata: SampleMetadata, min_count: int) -> None:
        """Raise an InputError if there are too few samples, or groups, to cross-validate.

        Parameters
        ----------
        outcome : Outcome
        metadata : SampleMetadata
        min_count : int
            The minimum for a class. By default a stratum needs twice as many.
        """
        count = count_class_units(outcome.strata, metadata.groups).min()
        if count < 2 * min_count:
            unit = "samples" if metadata.groups is None else "groups"
            raise InputError(f"Cross-validation needs {2 * min_count} or more {unit}, and there are {count}.")

    def fit_model(self, estimator: Any, data: TrainingSet, seed: int) -> Any:
        """Fit a clone of a model.

        Parameters
        ----------
        estimator : estimator
        data : TrainingSet
            The panel's features. Without any, an intercept is fitted.
        seed : int
            Of the model's own folds.

        Returns
        -------
        Predictor or estimator
            The fitted estimator itself if it cannot export a Predictor.
        """
        if not data.n_features:
            return LinearPredictor(np.empty((1, 0)), np.array([data.target.response.mean()]))
        fitted = fit_clone(estimator, data, seed)
        can_export = hasattr(fitted, "can_export_predictor") and fitted.can_export_predictor()
        return fitted.export_predictor() if can_export else fitted

    def predict(self, predictor: Any, X: Floats) -> Prediction:
        """Predict samples. By default the last column of a Predictor's scores is the predicted value.

        Parameters
        ----------
        predictor : Predictor or estimator
            The result of `fit_model`.
        X : ndarray of shape (n_samples, n_features)

        Returns
        -------
        Prediction
        """
        if isinstance(predictor, Predictor):
            values: Array = predictor.scores(X)[:, -1]
        else:
            # X is reused, so a step that works in place must copy it.
            values = np.asarray(predictor.predict(make_read_only(X)))
        return Prediction(values.reshape(len(X)), None)

    def compute_tuning_losses(self, prediction: Prediction, outcome: Outcome) -> dict[str, Floats]:
        """Compute the losses of the error curve. ``size="one-se"`` minimises the last.

        Parameters
        ----------
        prediction, outcome
            As in `compute_losses`.

        Returns
        -------
        dict of str to ndarray of shape (n_sizes, n_samples)
            The first entry is `compute_losses`.
        """
        return {"loss": self.compute_losses(prediction, outcome)}

    def compute_scaled_losses(self, prediction: Prediction, outcome: Outcome) -> Floats:
        """Compute the losses that ``size="auto"`` minimises, on a scale where chance is 0.25.

        Parameters
        ----------
        prediction, outcome
            As in `compute_losses`.

        Returns
        -------
        ndarray of shape (n_sizes, n_samples)
        """
        chance_loss = self.compute_chance_loss(outcome) or 1
        return self.compute_losses(prediction, outcome) * CHANCE_LOSS / chance_loss

    def create_calibration(
        self, estimator: Any, outcome: Outcome, scaling: PlattScaling, overrides_calls: bool
    ) -> Calibration | None:
        """Create the map from a model's probabilities to risks.

        Parameters
        ----------
        estimator : estimator
        outcome : Outcome
            Of the training samples.
        scaling : PlattScaling
            Fitted on the inner folds, or the identity.
        overrides_calls : bool
            Whether the predicted class follows the risks.

        Returns
        -------
        Calibration or None
            None if the model gives no probabilities.
        """
        return None

    def tabulate_predictions(self, prediction: Prediction, is_called: Mask) -> pd.DataFrame:
        """Build the columns of `Panel.predict_table` between ``sample`` and ``status``.

        Parameters
        ----------
        prediction : Prediction
        is_called : ndarray of bool of shape (n_samples,)
            The rows of the other samples are missing values.

        Returns
        -------
        DataFrame
            Its first column, ``predicted``, is `decode_predictions`.
        """
        return pd.DataFrame({"predicted": np.where(is_called, self.decode_predictions(prediction), np.nan)})

    def decode_predictions(self, prediction: Prediction) -> Array:
        """Convert a prediction to the result of `Panel.predict`.

        Parameters
        ----------
        prediction : Prediction

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return prediction.codes

    def format_estimate(self, estimate: float, interval: tuple[float, float], chance: float) -> str:
        """Format the error for `Evaluation.verdict`.

        Parameters
        ----------
        estimate, interval, chance
            As in `Performance`.

        Returns
        -------
        str
            Completes the sentence "Expected error on new samples: ...".
        """
        return f"{estimate:.3g} (95% interval {interval[0]:.3g} to {interval[1]:.3g}); guessing gives {chance:.3g}"

    def score_cohort(self, predictions: pd.DataFrame, y: Array) -> tuple[dict[str, Any], str]:
        """Score a fixed panel on labelled test samples. By default this is unsupported.

        Parameters
        ----------
        predictions : DataFrame
            Rows of `Panel.predict_table` that have a prediction.
        y : ndarray of shape (n_samples, ...)
            Their outcomes, as the user passed them.

        Returns
        -------
        figures : dict
            For ``result.json``.
        text : str
            Completes the sentence "Test set: ...".
        """
        raise InputError(f"{type(self).__name__} does not implement score_cohort. Omit the test samples.")

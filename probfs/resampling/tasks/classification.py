"""The task of a class outcome."""

from typing import Any, ClassVar, Self

import attrs
import numpy as np
import pandas as pd
from sklearn.base import is_regressor
from sklearn.pipeline import make_pipeline

from probfs.data.outcome import ClassOutcome, Outcome
from probfs.data.sample_metadata import SampleMetadata
from probfs.data.splits import count_class_units
from probfs.data.training_set import TrainingSet
from probfs.embedded.lasso import LassoSelector
from probfs.filters.anova import AnovaFilter
from probfs.filters.mrmr import MRMRFilter
from probfs.filters.panel import PanelFilter
from probfs.filters.three_stage import ThreeStageFilter
from probfs.matrix.blocks import make_read_only
from probfs.matrix.view import materialize
from probfs.models.holdout import Prediction, apply_classifier, apply_predictor, fit_predictor
from probfs.models.logistic import LogisticClassifier
from probfs.models.predictor import LinearPredictor, Predictor
from probfs.preprocessing.standardizer import Standardizer
from probfs.resampling.calibration import Calibration, PlattScaling, fit_calibration_slope
from probfs.resampling.fold_results import FoldResults, Performance
from probfs.resampling.intervals import compute_error_interval
from probfs.resampling.prevalence import check_prevalence, compute_fitted_prior, find_positive_class
from probfs.resampling.tasks.task import Task
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Array, Floats, Mask
from probfs.wrappers.elimination import RecursiveElimination


@attrs.frozen(eq=False, kw_only=True)
class ClassificationTask(Task):
    """`PanelFilter` and class-balanced logistic regression, scored by the balanced error."""

    name = "classification"
    outcome_type = ClassOutcome
    loss_name = error_name = error_long_name = "balanced error"
    interval_method = "Wilson's"
    figure_labels: ClassVar = {"error": "plain error", "auc": "AUC", "log_loss": "log loss"}
    default_grid: ClassVar = {"C": [0.2, 0.02, 2.0]}
    calibrates_default_model = True

    classes: Array
    #: The prior probability of each class, or None for the training proportions.
    prevalence: Floats | None = None

    @classmethod
    def from_outcome(cls, outcome: Outcome, positive: Any = None, prevalence: Any = None) -> Self:
        assert isinstance(outcome, ClassOutcome)
        positive_code = find_positive_class(outcome, positive)
        if len(outcome.classes) == 2:
            positive = outcome.classes.tolist()[1 if positive_code is None else positive_code]
        priors = check_prevalence(prevalence, outcome.classes, positive_code)
        return cls(classes=outcome.classes, positive=positive, prevalence=priors)

    def create_selector(self, has_auto_preprocessing: bool) -> Any:
        return PanelFilter(variance_weighting=has_auto_preprocessing)

    def create_baseline_selectors(self) -> dict[str, Any]:
        return {
            "panel": PanelFilter(),
            "mrmr": MRMRFilter(),
            "anova": AnovaFilter(),
            "three-stage": ThreeStageFilter(),
            "lasso": LassoSelector(),
            "rfe": RecursiveElimination(),
        }

    def create_model(self) -> Any:
        return make_pipeline(Standardizer(), LogisticClassifier(class_weight="balanced"))

    def check_model(self, estimator: Any) -> None:
        if hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator):
            raise InputError(
                f"A class outcome needs a classifier. Pass one, or {format_argument('outcome', 'continuous')}."
            )

    def check_sample_count(self, outcome: Outcome, metadata: SampleMetadata, min_count: int) -> None:
        counts = count_class_units(outcome.strata, metadata.groups)
        is_small = counts < min_count
        if not is_small.any():
            return
        first_code = is_small.argmax()
        first_ids = np.asarray(metadata.ids)[outcome.values == first_code]
        if len(first_ids) >= min_count:
            raise InputError(
                f"Cross-validation needs every class in {min_count} or more groups, but "
                f"{format_list(self.classes[is_small])} can be in as few as {counts.min()}. "
                "Use finer groups, or train on some and test on the others. If the samples of a group are "
                f"independent, read the data with {format_argument('groups', 'none')}."
            )
        raise InputError(
            f"Cross-validation needs {min_count} or more {'samples' if metadata.groups is None else 'groups'} in "
            f"every class, and there are fewer in {format_list(self.classes[is_small])}: the first has "
            f"{counts[first_code]} ({format_list(first_ids, 3)}). Correct the label, drop or merge such classes, "
            f"or, if the outcome is a quantity, pass {format_argument('outcome', 'continuous')}."
        )

    def fit_model(self, estimator: Any, data: TrainingSet, seed: int) -> Any:
        if not data.n_features:
            prior = compute_fitted_prior(estimator, self.classes, data.y)
            return LinearPredictor(np.empty((len(prior), 0)), np.log(prior))
        # A built-in classifier skips the cloning and validation, which cost more than a small fit.
        predictor = fit_predictor(estimator, materialize(data.matrix), data.y, self.classes)
        return super().fit_model(estimator, data, seed) if predictor is None else predictor

    def predict(self, predictor: Any, X: Floats) -> Prediction:
        if isinstance(predictor, Predictor):
            return apply_predictor(predictor, X)
        return apply_classifier(predictor, make_read_only(X), self.classes)

    def compute_losses(self, prediction: Prediction, outcome: Outcome) -> Floats:
        return (prediction.codes != outcome.values).astype(np.float64)

    def compute_chance_loss(self, outcome: Outcome) -> float:
        return 1 - 1 / len(self.classes)

    def compute_tuning_losses(self, prediction: Prediction, outcome: Outcome) -> dict[str, Floats]:
        losses = {"balanced_error": self.compute_losses(prediction, outcome)}
        if prediction.probs is not None:
            losses["log_loss"] = prediction.compute_log_losses(outcome.values)
        return losses

    def compute_scaled_losses(self, prediction: Prediction, outcome: Outcome) -> Floats:
        """Compute the Brier score after calibration or, without probabilities, half the 0-1 loss."""
        if prediction.probs is None:
            return self.compute_losses(prediction, outcome) / 2
        y = outcome.values
        scaled = [PlattScaling(fit_calibration_slope(probs, y)).apply(probs) for probs in prediction.probs]
        residuals = np.array(scaled)
        residuals[:, np.arange(len(y)), y] -= 1
        return (residuals**2).sum(axis=-1) / 2

    def create_calibration(
        self, estimator: Any, outcome: Outcome, scaling: PlattScaling, overrides_calls: bool
    ) -> Calibration | None:
        if not hasattr(estimator, "predict_proba"):
            return None
        y = outcome.values
        prevalence = np.bincount(y) / len(y) if self.prevalence is None else self.prevalence
        fitted_prior = compute_fitted_prior(estimator, self.classes, y)
        offsets = np.log(prevalence / fitted_prior) + scaling.slope * scaling.shifts
        thresholds = prevalence if overrides_calls else np.exp(offsets) / np.exp(offsets).sum()
        return Calibration(scaling.slope, offsets, prevalence, thresholds, overrides_calls)

    def score_folds(self, results: FoldResults) -> Performance:
        y = results.outcome.values
        weights = results.outcome.compute_balanced_weights()
        losses = results.losses
        one_hot = np.eye(len(self.classes))
        # Integer counts keep the entries of the confusion matrix exact.
        vote_fractions = results.average_repeats(lambda fold: one_hot[fold.prediction.codes])
        votes = np.rint(results.repeat_count * vote_fractions)
        axes = (pd.Index(self.classes, name=name) for name in ("actual", "predicted"))
        figures = {
            "balanced_error": float(weights @ losses),
            "error": float(losses.mean()),
            "auc": None,
            "log_loss": None,
            "confusion": pd.DataFrame(one_hot[y].T @ votes / results.repeat_count, *axes),
        }
        scores = votes
        risk_columns = {}
        if results.folds[0].risks is not None:
            scores = results.average_repeats(lambda fold: fold.prediction.probs)
            log_losses = results.average_repeats(
                lambda fold: fold.prediction.compute_log_losses(y[fold.rows])
            )
            figures |= {"auc": _compute_auc(results), "log_loss": float(weights @ log_losses)}
            risk_columns = self._name_probabilities(results.average_repeats(lambda fold: fold.risks))
        # The repeats vote, and their mean probability breaks a tie.
        predicted = self.classes[(votes + scores / 2).argmax(axis=1)]
        return Performance(
            estimate=figures["balanced_error"],
            interval=compute_error_interval(losses, y, results.metadata.groups, results.held_out_fraction),
            chance=self.compute_chance_loss(results.outcome),
            figures=figures,
            curve=results.curve,
            predictions={"actual": self.classes[y], "predicted": predicted, "missed": losses} | risk_columns,
            scores=scores,
            targets=one_hot[y],
        )

    def decode_predictions(self, prediction: Prediction) -> Array:
        return self.classes[prediction.codes]

    def tabulate_predictions(self, prediction: Prediction, is_called: Mask) -> pd.DataFrame:
        labels = pd.Series(self.decode_predictions(prediction))
        # Missing values would otherwise convert integer labels to floats.
        columns = {"predicted": labels if is_called.all() else labels.astype(object).where(is_called)}
        if prediction.probs is not None:
            columns |= self._name_probabilities(np.where(is_called[:, None], prediction.probs, np.nan))
        return pd.DataFrame(columns)

    def format_estimate(self, estimate: float, interval: tuple[float, float], chance: float) -> str:
        lower, upper = interval
        spec = ".1%" if upper - lower > 0.005 else ".3%"
        bounds = f"{lower:{spec}} to {upper:{spec}}"
        return f"{estimate:{spec}} (95% interval {bounds}); guessing gives {chance:.0%}"

    def score_cohort(self, predictions: pd.DataFrame, y: Array) -> tuple[dict[str, Any], str]:
        is_misclassified = predictions["predicted"].to_numpy() != y
        balanced_error = float(np.mean([is_misclassified[y == label].mean() for label in pd.unique(y)]))
        error_ids = predictions["sample"].to_numpy()[is_misclassified].tolist()
        id_list = f" ({format_list(error_ids)})" if error_ids else ""
        text = f"{len(error_ids)} of {len(y)} samples wrong{id_list}; balanced error {balanced_error:.1%}"
        return {"errors": len(error_ids), "balanced_error": balanced_error, "missed": error_ids}, text

    def _name_probabilities(self, probabilities: Floats) -> dict[str, Array]:
        return {f"p_{label}": probabilities[:, code] for code, label in enumerate(self.classes)}


def _compute_auc(results: FoldResults) -> float | None:
    """Return the mean one-against-rest AUC, or None if no fold holds out two classes.

    Pairs are formed within a fold, since the probabilities of different folds' models are not comparable.
    """
    counts = []
    for fold in results.folds:
        y = results.outcome.values[fold.rows]
        class_scores = enumerate(np.asarray(fold.prediction.probs).T)
        counts.append([_count_concordant_pairs(scores, y == code) for code, scores in class_scores])
    aucs = [concordant / total for concordant, total in np.sum(counts, axis=0) if total]
    return float(np.mean(aucs)) if aucs else None


def _count_concordant_pairs(scores: Floats, is_positive: Mask) -> tuple[float, int]:
    """Return the number of concordant positive-negative pairs, with a tie as one half, and of all such pairs."""
    negatives = np.sort(scores[~is_positive])
    count = sum(np.searchsorted(negatives, scores[is_positive], side).sum() for side in ("left", "right"))
    return count / 2, len(negatives) * int(is_positive.sum())

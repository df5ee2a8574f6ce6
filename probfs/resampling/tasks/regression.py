"""The task of a continuous outcome."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline

from probfs.data.outcome import ContinuousOutcome, Outcome
from probfs.embedded.lasso import LassoSelector
from probfs.filters.correlation import CorrelationFilter
from probfs.filters.mrmr import MRMRFilter
from probfs.models.holdout import Prediction
from probfs.models.linear_basis import LinearBasisModel
from probfs.preprocessing.standardizer import Standardizer
from probfs.resampling.fold_results import FoldResults, Performance
from probfs.resampling.intervals import compute_rmse_interval
from probfs.resampling.tasks.task import Task
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError
from probfs.runtime.types import Array, Floats
from probfs.solvers.penalties.ridge import RidgePenalty


class RegressionTask(Task):
    """Lasso selection and ridge regression, scored by the squared error."""

    name = "regression"
    outcome_type = ContinuousOutcome
    loss_name = "mean squared error"
    error_name = "RMSE"
    error_long_name = "root mean squared error"
    interval_method = "Student's on the log scale"
    default_grid: ClassVar = {"penalty": [RidgePenalty(strength) for strength in (3.0, 0.3, 30.0, 300.0)]}

    def create_selector(self, has_auto_preprocessing: bool) -> Any:
        return LassoSelector()

    def create_baseline_selectors(self) -> dict[str, Any]:
        return {"lasso": LassoSelector(), "mrmr": MRMRFilter(), "correlation": CorrelationFilter()}

    def create_model(self) -> Any:
        return make_pipeline(Standardizer(), LinearBasisModel(penalty=RidgePenalty()))

    def check_model(self, estimator: Any) -> None:
        if hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator):
            raise InputError(
                f"A continuous outcome needs a regressor. Pass one, or {format_argument('outcome', 'classes')}."
            )

    def compute_losses(self, prediction: Prediction, outcome: Outcome) -> Floats:
        return np.square(prediction.codes - outcome.response)

    def compute_chance_loss(self, outcome: Outcome) -> float:
        return float(outcome.values.var())

    def score_folds(self, results: FoldResults) -> Performance:
        y = results.outcome.values
        predicted = results.average_repeats(lambda fold: fold.prediction.codes)
        rmse = float(results.losses.mean() ** 0.5)
        spread = float(y.std())
        curve = results.curve["loss"]
        return Performance(
            estimate=rmse,
            interval=compute_rmse_interval(results.losses, results.metadata.groups),
            chance=spread,
            figures={"rmse": rmse, "spread": spread},
            curve={"rmse": curve**0.5, "r2": 1 - curve / spread**2},
            predictions={"actual": y, "predicted": predicted},
            scores=predicted[:, None],
            targets=y[:, None],
        )

    def format_estimate(self, estimate: float, interval: tuple[float, float], chance: float) -> str:
        return (
            f"{estimate:.3g} (95% interval {interval[0]:.3g} to {interval[1]:.3g}), "
            f"R² {1 - (estimate / chance) ** 2:.2f}; guessing the mean gives {chance:.3g}"
        )

    def score_cohort(self, predictions: pd.DataFrame, y: Array) -> tuple[dict[str, Any], str]:
        rmse = float(np.sqrt(np.mean((predictions["predicted"].to_numpy() - y.astype(float)) ** 2)))
        return {"rmse": rmse}, f"RMSE {rmse:.3g} on {len(y)} samples"

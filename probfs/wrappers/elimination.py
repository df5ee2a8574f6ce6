"""Recursive feature elimination."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from probfs.base.estimator import estimator
from probfs.base.fitting import accepts_nan
from probfs.base.selector import Selector
from probfs.data.outcome import OutcomeKind
from probfs.data.ranking import rank_scores
from probfs.data.training_set import TrainingSet
from probfs.embedded.svm import WeightScorer, warn_if_all_zero
from probfs.models.svm import SupportVectorClassifier
from probfs.runtime.errors import InputError
from probfs.runtime.types import Ints, Mask
from probfs.solvers.svm.linear import update_linear_solver
from probfs.solvers.svm.linear_dual import LinearDualSolver
from probfs.wrappers.elimination_criteria import create_scorer
from probfs.wrappers.elimination_linear import eliminate_one_by_one


@estimator
class RecursiveElimination(Selector):
    """Fits a model, removes the features with the lowest scores, and repeats.

    It continues to one feature, so the ranking does not depend on ``n_features``. If a rare class makes all weights
    of a linear `SupportVectorClassifier` zero, and it has no ``class_weight``, it continues with "balanced". The
    selection ends at the last feature in the ranking whose score is not zero.

    Parameters
    ----------
    estimator : estimator, optional
        By default ``make_pipeline(StandardScaler(), SupportVectorClassifier())``. Any other receives unscaled
        values, so include a scaler. It may be a `SupportVectorClassifier` with any Kernel, which is scored by
        `Kernel.removal_costs`, or any classifier, regressor or Pipeline that ends in ``coef_`` or
        ``feature_importances_``. A regressor makes the outcome continuous.
    step : int or float
        The number of features to remove after each fit or, if below 1, the fraction of the remaining features;
        0.5 is Guyon's halving. In scikit-learn's RFE, the fraction is of the original number.
    n_features : int
        The maximum number of features to select.
    keep : array-like of str or int
        The features that rank first regardless of their scores.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        Each feature's squared weight, criterion or importance in the last fit that included it. Scores from
        different fits need not decrease with the rank.

    References
    ----------
    Guyon et al. (2002).

    Examples
    --------
    >>> from probfs import RecursiveElimination
    >>> X = [[1, 0, 2], [0, 1, 3], [1, 4, 3], [0, 5, 2]]
    >>> RecursiveElimination(n_features=1).fit(X, [0, 0, 1, 1]).selected_.tolist()
    [1]
    """

    estimator: Any = None
    step: int | float = 0.1

    def rank_features(self, data: TrainingSet) -> Ints:
        default = make_pipeline(StandardScaler(), SupportVectorClassifier())
        scorer = create_scorer(default if self.estimator is None else self.estimator, data)
        # In tie-breaking order, neither the estimator nor a tie depends on the order of the columns.
        features = data.rank(np.zeros(data.n_features))
        remaining = features[~data.constant[features]]
        removed_batches = [features[data.constant[features]]]
        self.scores_ = np.zeros(data.n_features)
        while len(remaining) > 1:
            if isinstance(scorer, WeightScorer):
                scorer.solver = update_linear_solver(scorer.solver, len(remaining))
            scores = scorer(remaining)
            if not np.isfinite(scores).all():
                raise InputError(
                    "estimator returned a feature score of NaN or infinity. Standardise the features."
                )
            if len(removed_batches) == 1:
                warn_if_all_zero(scores, data)
            order = rank_scores(scores)
            if (
                self.step == 1
                and isinstance(scorer, WeightScorer)
                and isinstance(scorer.solver, LinearDualSolver)
            ):
                positions = eliminate_one_by_one(scorer, remaining, scores, order)
            else:
                count = self.step if self.step >= 1 else max(1, self.step * len(remaining))
                positions = order[-int(count) :]
            self.scores_[remaining] = scores
            removed_batches.append(remaining[positions])
            remaining = np.delete(remaining, positions)
        return np.concatenate([remaining, *removed_batches[::-1]])

    @property
    def supports_continuous(self) -> bool:  # type: ignore[override]
        """Whether ``estimator`` is set and is not a classifier."""
        return self.estimator is not None and self._get_estimator_type() != "classifier"

    @property
    def outcome(self) -> OutcomeKind:
        """The kind of outcome. With a regressor, integers are also continuous."""
        return "continuous" if self._get_estimator_type() == "regressor" else "auto"

    def _get_estimator_type(self) -> str | None:
        has_tags = not isinstance(self.estimator, type) and hasattr(self.estimator, "__sklearn_tags__")
        return get_tags(self.estimator).estimator_type if has_tags else None

    def _accepts_nan(self) -> bool:
        return accepts_nan(self.estimator)

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        if np.count_nonzero(~data.constant) == 1:  # No model was fitted.
            return ~data.constant
        mask = np.zeros(data.n_features, bool)
        reversed_order = self.order_[len(data.keep) :][::-1]
        mask[reversed_order] = np.logical_or.accumulate(self.scores_[reversed_order] != 0)
        return mask

    def _check_parameters(self) -> None:
        is_count = isinstance(self.step, Integral) and not isinstance(self.step, bool) and self.step >= 1
        if not (is_count or (isinstance(self.step, Real) and 0 < self.step < 1)):
            raise InputError(
                f"step must be a positive integer or a fraction between 0 and 1, not {self.step!r}."
            )
        model = self.estimator
        if isinstance(model, type):
            raise InputError(f"estimator must be an instance. Write estimator={model.__name__}().")
        if model is not None and not (hasattr(model, "fit") and hasattr(model, "get_params")):
            raise InputError(f"estimator must be a scikit-learn estimator, not {model!r}.")

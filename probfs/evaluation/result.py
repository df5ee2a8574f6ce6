"""`Evaluation`: the result of `evaluate`."""

import html
from collections import Counter
from collections.abc import Iterator
from typing import Any

import attrs
import pandas as pd

from probfs.panel.panel import Panel
from probfs.resampling.tasks.classification import ClassificationTask
from probfs.resampling.tasks.regression import RegressionTask
from probfs.resampling.tasks.task import Task
from probfs.runtime.caution import Caution
from probfs.runtime.errors import format_list
from probfs.runtime.types import Floats, Ints, Mask


@attrs.frozen(eq=False)
class Fold:
    """An outer split, with the ``panel`` and model ``settings`` chosen on it. It unpacks to ``train, test``."""

    repeat: int
    train: Ints = attrs.field(repr=False)
    test: Ints = attrs.field(repr=False)
    panel: list[str]
    settings: dict[str, Any]

    def __iter__(self) -> Iterator[Ints]:
        return iter((self.train, self.test))


@attrs.frozen(eq=False, kw_only=True, repr=False)
class Evaluation:
    """The panel to report, and the held-out performance of the procedure that chose it.

    Parameters
    ----------
    panel : Panel
        Fitted to all samples. The folds' panels only measure the procedure.
    ranking : DataFrame
        That fit's ranking, best first, with the selector's summary and each feature's frequency.
    estimate : float
        The error to report: the balanced error or, for a continuous outcome, the RMSE.
    interval : (float, float)
        Its 95% interval.
    chance : float
        The error of a prediction that ignores the features.
    figures : dict
        The metrics of the outcome's `Task`, by name. Each is also an attribute.
    curve : DataFrame
        Held-out error by panel size. Its minimum is optimistic: report ``estimate``.
    frequency : Series
        For every feature, the fraction of the folds whose panel contains it.
    stability : float
        Nogueira's index: 1 if all folds chose the same panel, about 0 if they chose at random.
    predictions : DataFrame
        Each sample's held-out prediction, aggregated over the repeats.
    losses : Series
        Each sample's held-out loss, averaged over the repeats.
    folds : list of Fold
        The outer splits, as indices of the rows of ``X``.
    cv : str or None
        The class name of the splitter, or "index pairs", if ``cv`` was passed.
    p_value : float or None
        With ``n_permutations``, the probability of an error this low if the features were uninformative.
    permuted : ndarray
        The mean loss (the balanced error, or the mean squared error) under each permutation.
    warnings : list of Caution
        The findings that qualify the result.
    confounding_batches : list of str
        The batch columns that are associated with the outcome, and within which the panel does not beat chance.
    is_analyzed : ndarray of bool
        For each row of ``X``, false if a caution reports that the sample was excluded.
    """

    panel: Panel
    ranking: pd.DataFrame
    estimate: float
    interval: tuple[float, float]
    chance: float
    figures: dict[str, Any]
    curve: pd.DataFrame
    frequency: pd.Series
    stability: float
    predictions: pd.DataFrame
    losses: pd.Series
    folds: list[Fold]
    cv: str | None
    p_value: float | None
    permuted: Floats
    warnings: list[Caution]
    confounding_batches: list[str]
    is_analyzed: Mask

    @property
    def task(self) -> Task:
        """The kind of outcome, which names the error and its interval."""
        return self.panel.task

    @property
    def repeat_count(self) -> int:
        """The number of times that each sample was held out."""
        return self.folds[-1].repeat + 1

    @property
    def beats_chance(self) -> bool:
        """Whether the whole interval is better than chance, also within batches, and any permutation test agrees."""
        return self._is_significant() and bool(self.panel.features) and not self.confounding_batches

    def metrics(self) -> dict[str, Any]:
        """Collect the metrics of this kind of outcome.

        Returns
        -------
        dict
            Plain data, by name.
        """
        return dict(self.figures)

    def verdict(self) -> str:
        """State the error, its interval and whether it beats chance.

        Returns
        -------
        str
        """
        estimate = self.task.format_estimate(self.estimate, self.interval, self.chance)
        summary = f"Expected {self.task.error_name} on new samples: {estimate}."
        caveat = "; under 19 permutations cannot reach 0.05" if len(self.permuted) < 19 else ""
        test = "" if self.p_value is None else f" (permutation p = {self.p_value:.2g}{caveat})"
        if self.beats_chance:
            return f"{summary} That is better than chance{test}."
        if self._is_significant() and self.confounding_batches:
            return (
                f"{summary} Within the batches of {format_list(self.confounding_batches)} it is no "
                "better than chance, so that figure may reflect the batch alone: do not rely on this panel."
            )
        if not self.panel.features:
            return f"{summary} The selector found no feature, so the panel is no better than chance."
        return (
            f"{summary} That is no better than chance, as far as these samples can show{test}: "
            "do not rely on this panel."
        )

    def details(self) -> str:
        """State the secondary metrics and the numbers of folds and samples.

        Returns
        -------
        str
        """
        values_by_label = {label: self.figures[name] for name, label in self.task.figure_labels.items()}
        formatted = [
            f"{label} {value:{'.1g' if 1e-6 < value < 0.005 else '.2f'}}"
            for label, value in (values_by_label | {"stability": self.stability}).items()
            if value is not None
        ]
        folds = f"{self.repeat_count} x {self._format_fold_count()} folds"
        return f"From {folds} of {len(self.predictions):,} samples: {', '.join(formatted)}."

    def describe_resampling(self) -> str:
        """Describe the outer folds for a methods section.

        Returns
        -------
        str
            Such as "5-fold cross-validation, repeated 3 times".
        """
        repeats = f", repeated {self.repeat_count} times" if self.repeat_count > 1 else ""
        origin = "" if self.cv is None else f" (splits from {self.cv})"
        return f"{self._format_fold_count()}-fold cross-validation{repeats}{origin}"

    def to_dict(self) -> dict[str, Any]:
        """Convert the result to the plain data of ``result.json``.

        Returns
        -------
        dict
            It has the key ``resampling`` only if ``cv`` was passed.
        """
        frequency = self.frequency[self.frequency > 0].sort_values(ascending=False, kind="stable")
        return {
            "panel": self.panel.features,
            **self.metrics(),
            "interval": list(self.interval),
            "beats_chance": self.beats_chance,
            "warnings": [attrs.asdict(caution) for caution in self.warnings],
            "p_value": self.p_value,
            "stability": self.stability,
            "curve": self.curve.reset_index().to_dict("records"),
            "frequency": frequency.to_dict(),
            **({} if self.cv is None else {"resampling": self.describe_resampling()}),
        }

    def __getattr__(self, name: str) -> Any:
        # Which metrics exist depends on y, which a type checker cannot see.
        if name == "figures" or name not in self.figures:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self.figures[name]

    def __repr__(self) -> str:
        table = self._tabulate_panel().to_string(index=False, float_format="{:.3g}".format)
        return "\n".join([*self._format_lines(), "", table])

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in self._format_lines())
        return paragraphs + self._tabulate_panel().to_html(index=False, float_format="{:.3g}".format)

    def _is_significant(self) -> bool:
        # With under 19 permutations, the smallest possible p-value is above 0.05.
        max_p_value = max(0.05, 1 / (1 + len(self.permuted)))
        return self.interval[1] < self.chance and (self.p_value is None or self.p_value <= max_p_value)

    def _format_fold_count(self) -> str:
        """Return the number of folds in a repeat or, if the repeats differ in it, its range."""
        counts = Counter(fold.repeat for fold in self.folds).values()
        return " to ".join(map(str, sorted({min(counts), max(counts)})))

    def _format_lines(self) -> list[str]:
        return [
            f"A panel of {len(self.panel)} of {len(self.frequency):,} features.",
            self.verdict(),
            self.details(),
            *filter(None, [self.panel.describe_calls()]),
            *(f"Warning: {caution}" for caution in self.warnings),
        ]

    def _tabulate_panel(self) -> pd.DataFrame:
        return self.ranking.head(len(self.panel)).filter(["rank", "name", "direction", "frequency"])


@attrs.frozen(eq=False, kw_only=True, repr=False)
class ClassEvaluation(Evaluation):
    """An `Evaluation` of classes, which also has all of its parameters.

    Parameters
    ----------
    balanced_error, error : float
        The mean of the classes' error rates, and the fraction of all samples that were misclassified.
    auc : float or None
        Of each class against the rest, within folds. None without probabilities, or if no fold has two classes.
    log_loss : float or None
        The class-balanced mean, in nats. None without probabilities.
    confusion : DataFrame
        Sample counts by true class (rows) and predicted class, averaged over the repeats.
    """

    balanced_error: float
    error: float
    auc: float | None
    log_loss: float | None
    confusion: pd.DataFrame

    def metrics(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("balanced_error", "error", "auc", "log_loss")} | {
            "classes": self.confusion.index.tolist(),
            "confusion": self.confusion.to_numpy().tolist(),
            "prevalence": self.panel.prevalence and list(self.panel.prevalence.values()),
            "positive": self.panel.positive,
            "threshold": self.panel.threshold,
        }


@attrs.frozen(eq=False, kw_only=True, repr=False)
class QuantityEvaluation(Evaluation):
    """An `Evaluation` of a continuous outcome, which also has all of its parameters.

    Parameters
    ----------
    rmse : float
        The root mean squared error.
    spread : float
        The outcome's standard deviation.
    """

    rmse: float
    spread: float

    @property
    def r2(self) -> float:
        """The fraction of the outcome's variance that the held-out predictions explain."""
        return 1 - (self.rmse / self.spread) ** 2

    def metrics(self) -> dict[str, Any]:
        return {"rmse": self.rmse, "r2": self.r2}


# The built-in tasks are in a lower layer, so they cannot set `Task.result_type` themselves.
_BUILT_IN_RESULT_TYPES: dict[type, type] = {
    ClassificationTask: ClassEvaluation,
    RegressionTask: QuantityEvaluation,
}


def create_evaluation(**fields: Any) -> Evaluation:
    """Create the result type of the panel's task from the ``fields`` of `Evaluation`, and its own from ``figures``."""
    task = fields["panel"].task
    result_type = task.result_type or _BUILT_IN_RESULT_TYPES.get(type(task), Evaluation)
    values = fields["figures"] | fields
    return result_type(**{name: values[name] for name in attrs.fields_dict(result_type)})

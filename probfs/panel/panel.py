"""`Panel`: the features to measure, and the fitted model that predicts from them."""

from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from probfs.matrix.blocks import STREAM_BLOCK_SIZE, split_range, to_dense
from probfs.matrix.view import count_stored_values
from probfs.models.holdout import Prediction
from probfs.panel.column_matching import NewSamples, impute_absent_genes
from probfs.panel.file_format import format_panel_fields, read_panel_fields
from probfs.panel.quality_control import STATUS_OK, Measurements, QualityControl
from probfs.preprocessing.pipeline import FittedPipeline
from probfs.resampling.calibration import Calibration
from probfs.resampling.tasks.task import Task
from probfs.runtime.atomic_write import write_new_file
from probfs.runtime.caution import Caution
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.threads import map_threads
from probfs.runtime.types import Array, ArrayLike, Floats, Mask, StoredMatrix

# Each row block of a CSC matrix costs a pass over all of it.
_MAX_CSC_BLOCK_COUNT = 4
# New counts may lack this fraction of the genes that only normalise them, and of the training library.
_MAX_ABSENT_GENE_FRACTION = 0.1
_MAX_ABSENT_LIBRARY_FRACTION = 0.25


@attrs.frozen(eq=False, kw_only=True, repr=False)
class Panel:
    """The chosen features with their preprocessing and model. It iterates over their names, best first.

    It is returned by `fit_panel` and `load_panel`.

    Parameters
    ----------
    features : list of str
        Empty if the selector chose none; the panel then predicts the same for every sample.
    inputs : list of str
        The features that new samples must have: ``features``, or more if preprocessing reads a sample's other
        genes, as for its library size.
    classes : ndarray or None
        The labels, if the outcome is classes.
    positive : label or None
        Of two classes, the one that `threshold` refers to.
    task : Task
        The kind of outcome.
    recipe : FittedPipeline
        The preprocessing from ``inputs`` to ``features``.
    predictor : Predictor or fitted estimator
    calibration : Calibration or None
        The map from the predictor's probabilities to risks.
    quality : QualityControl or None
        The limits that determine a new sample's status.
    n_training_features : int
        The number of columns of the training matrix.
    source : dict
        The provenance: data, methods, seed, version, cautions and expected error.
    """

    features: list[str]
    inputs: list[str]
    classes: Array | None
    positive: Any = None
    task: Task
    recipe: FittedPipeline
    predictor: Any
    calibration: Calibration | None = None
    quality: QualityControl | None
    n_training_features: int
    source: dict[str, Any]

    def __len__(self) -> int:
        return len(self.features)

    def __iter__(self) -> Iterator[str]:
        return iter(self.features)

    def __repr__(self) -> str:
        return f"Panel({format_list(self.features, 12)})"

    @property
    def columns(self) -> Array:
        """The column indices of the features in the training matrix."""
        return self.recipe.outputs

    @property
    def needs_other_features(self) -> bool:
        """Whether preprocessing reads more than the panel's features."""
        return len(self.inputs) > len(self.features)

    @property
    def warnings(self) -> list[Caution]:
        """The cautions on the data that the panel was fitted to."""
        return [Caution(**fields) for fields in self.source.get("warnings", [])]

    @property
    def prevalence(self) -> dict[Any, float] | None:
        """The prior probability of each class that `predict_proba` assumes, if it is calibrated."""
        if self.calibration is None:
            return None
        return dict(zip(np.asarray(self.classes).tolist(), self.calibration.prevalence.tolist(), strict=True))

    @property
    def threshold(self) -> float | None:
        """For two classes, the probability of `positive` above which it is predicted."""
        if self.calibration is None or self.positive is None:
            return None
        return float(self.calibration.thresholds[np.asarray(self.classes).tolist().index(self.positive)])

    def describe_calls(self) -> str | None:
        """Describe the prevalence that the probabilities assume, and the decision rule.

        Returns
        -------
        str or None
            None if the panel is empty or has no calibration.
        """
        if self.prevalence is None or self.calibration is None or not self.features:
            return None
        if self.threshold is not None:
            return (
                f"Probabilities are risks at a prevalence of {self.prevalence[self.positive]:.1%} for "
                f"{str(self.positive)!r}, which is called when its probability is above {self.threshold:.3g}."
            )
        priors = ", ".join(f"{label} {prior:.1%}" for label, prior in self.prevalence.items())
        thresholds = ", ".join(f"{value:.3g}" for value in self.calibration.thresholds)
        return (
            f"Probabilities are risks at the prevalences {priors}. The call is the class with the largest ratio "
            f"of its probability to its threshold ({thresholds})."
        )

    def predict(self, X: ArrayLike, *, quality_control: bool = True) -> Array:
        """Predict the label, or value, of each sample.

        Parameters
        ----------
        X : DataFrame of any library, Dataset, array or sparse matrix
            Raw values, which the panel preprocesses. A table is matched by feature name, in any order. An array
            must have all the training columns in their order.
        quality_control : bool
            Whether to raise an InputError if a sample fails quality control. `predict_table` gives each status.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self.task.decode_predictions(self._predict_valid_samples(X, quality_control))

    def predict_proba(self, X: ArrayLike, *, quality_control: bool = True) -> Floats:
        """Predict ``P(class | x)`` at the panel's `prevalence`.

        Parameters
        ----------
        X, quality_control
            As in `predict`.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        probabilities = self._predict_valid_samples(X, quality_control).probs
        if probabilities is None:
            raise InputError("This panel's model gives no probabilities. Use predict.")
        return probabilities

    def predict_table(self, X: ArrayLike, *, quality_control: bool = True) -> pd.DataFrame:
        """Predict each sample, and report its status.

        Parameters
        ----------
        X : DataFrame of any library, Dataset, array or sparse matrix
            As in `predict`.
        quality_control : bool
            Whether a sample that fails quality control gets missing values in place of its predictions.

        Returns
        -------
        DataFrame
            The table of ``predictions.csv``: ``sample``, ``predicted``, ``p_`` and each class, and ``status``,
            which is "ok" or the reason for the failure.
        """
        samples = NewSamples.from_input(X, self.n_training_features)
        inputs = self._read_inputs(samples)
        values = self.transform_inputs(inputs)
        statuses = self._assess_samples(samples, inputs, values)
        is_called: Any = statuses == STATUS_OK if quality_control else ~np.isnan(values).any(axis=1)
        prediction = self._predict_values(np.where(is_called[:, None], values, 0))
        table = pd.DataFrame({"sample": samples.sample_ids})
        return table.join(self.task.tabulate_predictions(prediction, is_called)).assign(status=statuses)

    def input_values(self, X: ArrayLike) -> StoredMatrix:
        """Extract the raw values of `inputs`.

        Parameters
        ----------
        X : DataFrame of any library, Dataset, array or sparse matrix
            As in `predict`.

        Returns
        -------
        ndarray or sparse array of shape (n_samples, n_inputs)
        """
        return self._read_inputs(NewSamples.from_input(X, self.n_training_features))

    def transform_inputs(self, inputs: StoredMatrix) -> Floats:
        """Preprocess raw values, in blocks of samples, since there may be an input for every gene.

        Parameters
        ----------
        inputs : ndarray or sparse array of shape (n_samples, n_inputs)
            The result of `input_values`.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            The values that the model reads.
        """
        values = np.empty((inputs.shape[0], len(self.features)))
        block_count = 1 + count_stored_values(inputs) // STREAM_BLOCK_SIZE
        if getattr(inputs, "format", None) == "csc":
            block_count = min(block_count, _MAX_CSC_BLOCK_COUNT)

        def transform_block(rows: slice) -> None:
            values[rows] = to_dense(self.recipe.apply(inputs[rows]))

        map_threads(transform_block, split_range(len(values), -(-len(values) // block_count)))
        return values

    def extend_source(self, **entries: Any) -> Self:
        """Copy the panel with further entries in `source`.

        Parameters
        ----------
        **entries
            Values that JSON can store.

        Returns
        -------
        Panel
        """
        return attrs.evolve(self, source=self.source | entries)

    def to_json(self) -> str:
        """Serialise the panel. Raise an InputError if it has a step or model that the format cannot store.

        Returns
        -------
        str
            The text of ``panel.json``.
        """
        return format_panel_fields(attrs.asdict(self, recurse=False))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file that `load_panel` reads.

        Parameters
        ----------
        path : str or Path
            A new file. An existing one is never replaced.
        """
        write_new_file(Path(path), self.to_json())

    def _read_inputs(self, samples: NewSamples) -> StoredMatrix:
        numbered_names = None if self.quality is None else self.quality.numbered_names
        samples.check_occurrences(self.inputs, self.features, numbered_names)
        columns = samples.locate_columns(self.inputs, self.recipe.inputs)
        is_present = columns >= 0
        if is_present.all():
            return samples.take_columns(columns)
        shares = None if self.quality is None else self.quality.library_shares
        if shares is not None and self._can_impute_absent_genes(is_present, shares):
            return impute_absent_genes(samples.take_columns(columns[is_present]), is_present, shares)
        absent_names = np.array(self.inputs, object)[~is_present].tolist()
        absent_names.sort(key=lambda name: name not in self.features)
        hint = " Preprocessing reads more genes than the panel has." if self.needs_other_features else ""
        raise InputError(
            f"{getattr(samples.table, 'source', 'X')} lacks {len(absent_names):,} feature(s) of the "
            f"{len(self.inputs):,} that the panel reads: {format_list(absent_names)}. Its features are "
            f"{format_list(samples.names or [], 3)}. Add the missing ones, or use the training names.{hint}"
        )

    def _can_impute_absent_genes(self, is_present: Mask, shares: Floats) -> bool:
        return bool(
            not np.isin(self.recipe.inputs[~is_present], self.recipe.outputs).any()
            and np.mean(~is_present) <= _MAX_ABSENT_GENE_FRACTION
            and shares[~is_present].sum() <= _MAX_ABSENT_LIBRARY_FRACTION
        )

    def _assess_samples(self, samples: NewSamples, inputs: StoredMatrix, values: Floats) -> Array:
        """Return the status of each sample, from its raw ``inputs`` and preprocessed ``values``."""
        if self.quality is None:
            return np.full(len(values), STATUS_OK, object)
        measurements = Measurements.from_inputs(self.recipe, inputs, values)
        controls = _read_control_values(self.quality, samples)
        return self.quality.assess_samples(measurements, controls, self.features)

    def _predict_valid_samples(self, X: ArrayLike, quality_control: bool) -> Prediction:
        samples = NewSamples.from_input(X, self.n_training_features)
        inputs = self._read_inputs(samples)
        values = self.transform_inputs(inputs)
        if np.isnan(values).any():
            row, column = np.argwhere(np.isnan(values))[0]
            raise InputError(
                f"Sample {str(samples.sample_ids[row])!r} has no value for {self.features[column]!r}, and this "
                "panel was trained without imputation. Measure that feature, or drop the sample."
            )
        if quality_control:
            statuses = self._assess_samples(samples, inputs, values)
            if (statuses != STATUS_OK).any():
                raise InputError(
                    f"{_summarize_statuses(samples.sample_ids, statuses)} predict_table gives each sample's status, "
                    "and quality_control=False predicts regardless."
                )
        return self._predict_values(values)

    def _predict_values(self, values: Floats) -> Prediction:
        prediction = self.task.predict(self.predictor, values)
        return prediction if self.calibration is None else self.calibration.apply(prediction)


def load_panel(path: str | PathLike[str]) -> Panel:
    """Read a ``panel.json``.

    Parameters
    ----------
    path : str or Path
        A file that `Panel.save` or ``probfs select`` wrote.

    Returns
    -------
    Panel
        Its predictions equal those of the panel that was saved.
    """
    return Panel(**read_panel_fields(path))


def describe_refusals(predictions: pd.DataFrame) -> list[Caution]:
    """Return a caution if samples in a `Panel.predict_table` failed quality control."""
    statuses = predictions["status"].to_numpy()
    if (statuses == STATUS_OK).all():
        return []
    return [Caution("samples-refused", _summarize_statuses(predictions["sample"], statuses))]


def _summarize_statuses(sample_ids: Any, statuses: Array) -> str:
    """Return the number of failed samples, with the most frequent reasons and some IDs for each."""
    sample_ids = pd.Index(sample_ids, tupleize_cols=False)
    reasons = Counter(status for status in statuses if status != STATUS_OK)
    details = (
        f"{reason} ({format_list(sample_ids[statuses == reason], 3)})" for reason, _ in reasons.most_common(3)
    )
    return f"The panel cannot judge {reasons.total():,} of {len(statuses):,} sample(s): {'; '.join(details)}."


def _read_control_values(quality: QualityControl, samples: NewSamples) -> Floats | None:
    """Return the raw values of the control features, or None if the samples have none."""
    if quality.control_levels is None:
        return None
    columns = samples.locate_columns(quality.control_levels.names, quality.control_levels.columns)
    values = np.full((len(samples.sample_ids), len(columns)), np.nan)
    try:
        values[:, columns >= 0] = to_dense(samples.take_columns(columns[columns >= 0]))
    except InputError:  # Columns outside the panel need not be numeric.
        return None
    return values if (columns >= 0).any() else None

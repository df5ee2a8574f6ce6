"""Conversion of scikit-learn transformers to learners and steps."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from probfs.base.fitting import fit_clone
from probfs.base.selector_adapter import find_output_columns
from probfs.base.sklearn_bases import SelectorMixin
from probfs.data.training_set import TrainingSet
from probfs.matrix.frames import convert_to_pandas
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.validation import check_matrix
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.common_steps import SelectStep
from probfs.preprocessing.pipeline import Learner
from probfs.preprocessing.standardizer import Standardizer
from probfs.preprocessing.step import Step
from probfs.runtime.errors import InputError
from probfs.runtime.types import Ints, StoredMatrix


@attrs.frozen(eq=False)
class TransformerStep(Step):
    """Apply a fitted ``transformer`` whose outputs correspond to its input ``columns``. It is not serialisable."""

    reads_whole_sample = True

    transformer: Any
    columns: Ints

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        return check_matrix(convert_to_pandas(self.transformer.transform(X.copy())), allow_nan=True)

    def map_columns(self, columns: Ints) -> Ints:
        return columns[self.columns]


def flatten_transformers(preprocessing: Any) -> list[Any]:
    """List the transformers in None, a transformer, a list or a Pipeline. StandardScaler becomes Standardizer."""
    if preprocessing is None or (isinstance(preprocessing, str) and preprocessing == "passthrough"):
        return []
    if type(preprocessing) is Pipeline:
        preprocessing = [step for _, step in preprocessing.steps]
    if isinstance(preprocessing, list | tuple):
        return [transformer for item in preprocessing for transformer in flatten_transformers(item)]
    is_transformer = hasattr(preprocessing, "fit") and hasattr(preprocessing, "transform")
    if isinstance(preprocessing, type) or not is_transformer:
        raise InputError(
            f"preprocessing takes transformers, as in [LogIntensity(), Imputer()], not {preprocessing!r}."
        )
    if type(preprocessing) is StandardScaler and preprocessing.with_mean and preprocessing.with_std:
        return [Standardizer()]
    return [preprocessing]


def create_learners(
    transformers: list[Any], create_training_set: Callable[[Any], TrainingSet], seed: int
) -> list[Learner]:
    """Return the learners of ``transformers``. ``create_training_set`` pairs a matrix with its outcome."""

    def fit_step(transformer: Any, X: FeatureMatrix) -> Step:
        fitted = fit_clone(transformer, create_training_set(X), seed)
        columns = find_output_columns(fitted, X)
        return SelectStep(columns) if isinstance(fitted, SelectorMixin) else TransformerStep(fitted, columns)

    outcome = create_training_set(None).target
    y = outcome.values if outcome.values.ndim == 1 else outcome
    learners: list[Learner] = []
    for transformer in transformers:
        if isinstance(transformer, Preprocessor) and transformer.can_export_steps():
            learners += transformer.bind_outcome(y)
        else:
            learners.append(partial(fit_step, transformer))
    return learners

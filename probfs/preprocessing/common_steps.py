"""The steps that several preprocessors use."""

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.matrix.blocks import to_dense
from probfs.matrix.products import replace_stored_values
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import select_columns
from probfs.preprocessing.step import Step
from probfs.runtime.types import Floats, Ints, Mask, StoredMatrix


@attrs.frozen(eq=False)
class SelectStep(Step):
    """Select ``columns``, in the given order."""

    columns: Ints

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        return select_columns(X, self.columns)

    def apply_lazily(self, X: FeatureMatrix) -> FeatureMatrix:
        return select_columns(X, self.columns)

    def map_columns(self, columns: Ints) -> Ints:
        return columns[self.columns]


@attrs.frozen(eq=False)
class FillStep(Step):
    """Replace NaN in each column with that column's entry of ``values``."""

    values: Floats

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        if issparse(X):
            X = X.tocsr()
            return replace_stored_values(X, np.where(np.isnan(X.data), self.values[X.indices], X.data))
        return np.where(np.isnan(X), self.values, X)

    def select_columns(self, columns: Ints) -> "FillStep":
        return FillStep(self.values[columns])


@attrs.frozen
class ClipStep(Step):
    """Clip values to the interval from ``floor`` to ``ceiling``."""

    floor: float
    ceiling: float | None = None

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        if issparse(X) and self.floor == 0:
            return replace_stored_values(X, np.clip(X.data, self.floor, self.ceiling))
        return np.clip(to_dense(X, "Use floor=0 and offset=1, which keep zeros."), self.floor, self.ceiling)


@attrs.frozen
class LogStep(Step):
    """Compute ``log(x + offset) / log(base)``."""

    base: float = 2.0
    offset: float = 0.0

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        preserves_sparsity = issparse(X) and self.offset == 1
        logs = (X.data if preserves_sparsity else to_dense(X)) + np.float64(self.offset)
        np.log(logs, out=logs)
        logs /= np.log(self.base)
        return replace_stored_values(X, logs) if preserves_sparsity else logs


@attrs.frozen(eq=False)
class BypassStep(Step):
    """Apply ``step`` without reading or changing the columns in ``mask``, such as an age among counts."""

    step: Step
    mask: Mask

    @property
    def reads_whole_sample(self) -> bool:  # type: ignore[override]
        return self.step.reads_whole_sample

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        if not issparse(X):
            return np.where(self.mask, X, self.step.apply(np.where(self.mask, 0, X)))
        X = X.tocsr()
        is_bypassed = self.mask[X.indices]
        transformed = self.step.apply(replace_stored_values(X, np.where(is_bypassed, 0, X.data)))
        if not issparse(transformed):
            return np.where(self.mask, to_dense(X), transformed)
        return replace_stored_values(X, np.where(is_bypassed, X.data, transformed.data))

    def select_columns(self, columns: Ints) -> "BypassStep":
        return BypassStep(self.step.select_columns(columns), self.mask[columns])

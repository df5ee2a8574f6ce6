"""`LogCPM`: library-size normalisation of counts."""

from typing import Any

import attrs
import numpy as np
from scipy.sparse import issparse

from probfs.base.estimator import estimator
from probfs.matrix.blocks import to_dense
from probfs.matrix.moments import divide_safely
from probfs.matrix.products import count_where, replace_stored_values
from probfs.matrix.protocol import FeatureMatrix
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.common_steps import LogStep, SelectStep
from probfs.preprocessing.pipeline import FixedLearner, Learner
from probfs.preprocessing.statistics import compute_sample_totals
from probfs.preprocessing.step import Step
from probfs.runtime.errors import InputError
from probfs.runtime.types import StoredMatrix
from probfs.runtime.validation import check_count, check_number

_LOG_STEP = LogStep(base=2.0, offset=1.0)


@estimator
class LogCPM(Preprocessor):
    """Compute ``log2(1 + counts per million)`` and remove low-count genes. Sparse input stays sparse.

    A sample's library size is the sum over all its genes, so a panel requires all of them as inputs.

    Parameters
    ----------
    min_cpm : float, default=1.0
        The counts per million at which a gene is considered expressed.
    min_samples : int, default=3
        A gene is retained if it is expressed in this many training samples, or in half of them.
    total : float, default=1e6
        The library size to which samples are scaled; 10,000 is usual for single cells.

    References
    ----------
    Law, Chen, Shi and Smyth (2014). voom: precision weights unlock linear model analysis tools for RNA-seq
    read counts.

    Examples
    --------
    >>> from probfs import LogCPM
    >>> LogCPM(total=4).fit_transform([[1, 3, 0], [30, 10, 0]]).round(6).tolist()
    [[1.0, 2.0], [2.0, 1.0]]
    """

    min_cpm: float = 1.0
    min_samples: int = 3
    total: float = 1e6

    def learners(self) -> list[Learner]:
        total = check_number("total", self.total, exclude_low=True)
        return [FixedLearner(NormalizeStep(total)), FixedLearner(_LOG_STEP), self._fit_filter]

    def _fit_filter(self, X: FeatureMatrix) -> SelectStep:
        min_count = check_number("min_cpm", self.min_cpm) * self.total / 1e6
        min_sample_count = min(check_count("min_samples", self.min_samples, 0), X.shape[0] / 2)
        threshold = _LOG_STEP.apply(np.array([min_count]))[0]
        return SelectStep(np.flatnonzero(count_where(lambda logs: logs >= threshold, X) >= min_sample_count))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags


@attrs.frozen
class NormalizeStep(Step):
    """Scale each sample's counts so that their sum, the library size, is ``total``."""

    reads_whole_sample = True

    total: float = 1e6

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        X = X.tocsr() if issparse(X) else to_dense(X)
        counts = X.data if issparse(X) else X
        if (counts < 0).any():
            raise InputError(
                f"Negative values in data, such as {np.nanmin(counts):g}, cannot be counts. Omit LogCPM for "
                "logged data."
            )
        # A dense row is summed in one pass, so that rounding does not depend on the number of rows.
        library_sizes = compute_sample_totals(X) if issparse(X) else np.nansum(X, axis=1)
        factors = divide_safely(self.total * (library_sizes > 0), library_sizes)
        if not issparse(X):
            return X * factors[:, None]
        scaled = np.repeat(factors, np.diff(X.indptr))
        return replace_stored_values(X, np.multiply(scaled, counts, out=scaled))

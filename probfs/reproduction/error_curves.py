"""Error counts of many methods on a study that has a fixed test set."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Self, TypeAlias

import attrs
import numpy as np
import pandas as pd

from probfs.data.dataset import Dataset
from probfs.runtime.parallel import run_parallel
from probfs.runtime.types import Array, Floats, Ints

#: The class code of a sample on which a method abstains.
NO_CALL = -1
#: Pairs of ``(method, classifier, setting)`` and the class codes that it predicts.
Predictions: TypeAlias = Iterator[tuple[tuple[str, str, float], Ints]]
#: Takes ``(X, y, X_new)``, fits on ``X`` and ``y``, and predicts ``X_new``.
Experiment: TypeAlias = Callable[[Floats, Ints, Floats], Predictions]


@attrs.frozen(eq=False)
class TrainTestStudy:
    """Values ``X``, codes ``y`` of the ``classes``, and the row indices of the ``train`` and ``test`` samples."""

    X: Floats
    y: Ints
    classes: Array
    train: Ints
    test: Ints

    @classmethod
    def from_dataset(cls, data: Dataset) -> Self:
        """Split a labelled dataset by its annotation "set", which is "train" or "test"."""
        classes, y = np.unique(np.asarray(data.y), return_inverse=True)
        subset = data.annotations["set"]
        return cls(data.X, y, classes, np.flatnonzero(subset == "train"), np.flatnonzero(subset == "test"))

    def count_errors(self, experiment: Experiment) -> pd.DataFrame:
        """Count the misclassified samples for each method, classifier and setting, in the experiment's order.

        The columns are "training", "leave-one-out" and "test", and each of those with " uncalled" for the
        abstentions. The whole experiment is repeated without each training sample, and never receives a test label.
        """

        def run_split(train: Ints, predicted_rows: Ints, X: Floats) -> dict[Any, Ints]:
            return dict(experiment(X[train], self.y[train], X[predicted_rows]))

        jobs = [partial(run_split, self.train, np.arange(len(self.y)))]
        jobs += [partial(run_split, self.train[self.train != row], np.array([row])) for row in self.train]
        full_fit, *folds = run_parallel(jobs, self.X, "Leaving each sample out", None)
        full_fit_codes = np.array(list(full_fit.values()))
        subsets = {
            "training": (full_fit_codes[:, self.train], self.train),
            "leave-one-out": (np.array([[fold[key][0] for fold in folds] for key in full_fit]), self.train),
            "test": (full_fit_codes[:, self.test], self.test),
        }
        counts = {}
        for subset, (codes, rows) in subsets.items():
            counts[subset] = ((codes != self.y[rows]) & (codes != NO_CALL)).sum(axis=1)
            counts[f"{subset} uncalled"] = (codes == NO_CALL).sum(axis=1)
        index = pd.MultiIndex.from_tuples(full_fit, names=["method", "classifier", "setting"])
        return pd.DataFrame(counts, index)


def get_curve(errors: pd.DataFrame, method: str, classifier: str) -> pd.DataFrame:
    """Return the rows of `TrainTestStudy.count_errors` for one method and classifier, indexed by setting."""
    return errors.xs((method, classifier), level=["method", "classifier"])


def find_best_row(curve: pd.DataFrame, column: str) -> pd.Series:
    """Return the first row, which is the simplest model, with the fewest errors in ``column``."""
    return curve.iloc[curve[column].argmin()]

"""A test cohort, read and labelled consistently with the training data."""

from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from probfs.data.dataset import Dataset
from probfs.data.outcome import ClassOutcome, Outcome
from probfs.io.labels.groups import INDEPENDENT
from probfs.io.overlap import find_overlap
from probfs.io.reader import read
from probfs.io.training_data import parse_numeric_labels
from probfs.runtime.caution import Caution
from probfs.runtime.errors import format_list
from probfs.runtime.types import Array


@attrs.frozen(eq=False)
class ExternalCohort:
    """Test samples. ``y`` is None or NaN for each one that must not be scored."""

    data: Dataset
    y: Array
    #: The IDs of the samples that are copies of training samples.
    duplicate_ids: list[str] = attrs.Factory(list)
    cautions: list[Caution] = attrs.Factory(list)

    def exclude_overlap(self, training: Dataset) -> Self:
        """Remove the label of each sample that is a training sample or comes from a training patient."""
        overlap = find_overlap(training, self.data)
        y = self.y.copy()
        y[overlap.indices] = None
        duplicate_ids = [self.data.sample_ids[index] for index in overlap.copies]
        return type(self)(self.data, y, duplicate_ids, [*self.cautions, *overlap.cautions])

    def check_features(self, training: Dataset) -> list[Caution]:
        """Return a caution if some training features are absent. Raise an InputError if all are."""
        names = training.feature_names
        absent_count = np.count_nonzero(self.data.locate_features(names) < 0)
        if absent_count == len(names):
            self.data.columns(names)  # Raises the error that lists the names in both files.
        message = f"The test file lacks {absent_count:,} of the {len(names):,} training features."
        return [Caution("test-absent-features", message)] if absent_count else []

    def format_note(self) -> str:
        """Format the report's note on the cohort."""
        note = f"The test set is {len(self.y):,} samples from {Path(self.data.source).name}."
        if pd.isna(self.y).any():
            note += f" Of those, {pd.isna(self.y).sum():,} could not be scored."
        if self.duplicate_ids:
            note += f" The training data also has {len(self.duplicate_ids):,} of them."
        return note


def read_external_cohort(
    path: Path, test_labels: Path | None, training: Dataset, outcome: Outcome, read_arguments: dict[str, Any]
) -> ExternalCohort:
    """Read test samples with those of the training data's ``read_arguments`` that apply to another file."""
    # The training features determine the orientation, and a cohort need not have the training annotations.
    # find_overlap applies the training groups, and tolerates their absence.
    arguments: dict[str, Any] = read_arguments | {"group_pattern": None, "orientation": None, "ignore": ()}
    arguments["groups"] = INDEPENDENT if training.is_independent else None
    # A CLS file labels by position, so it matches one data file only.
    if test_labels or ".cls" in Path(arguments.get("labels", "")).name.lower():
        arguments["labels"] = test_labels
    if not (test_labels or "label_pattern" in arguments):
        arguments.setdefault("label", training.label)
    classes = outcome.classes.tolist() if isinstance(outcome, ClassOutcome) else None
    data = read(
        path, features=training.feature_names, known_classes=classes, require_labels=False, **arguments
    )
    y = np.full(len(data.sample_ids), None) if data.y is None else data.y
    if classes is None:
        return ExternalCohort(data, parse_numeric_labels(y)).exclude_overlap(training)
    is_known = np.isin(y, classes)
    unknown_labels = y[pd.notna(y) & ~is_known]
    names = format_list(sorted(set(unknown_labels)))
    message = f"Not scored: {len(unknown_labels)} test sample(s) of no training class ({names})."
    cautions = [Caution("test-unknown-class", message)] if len(unknown_labels) else []
    y = np.where(is_known, y, np.array(None))
    return ExternalCohort(data, y, cautions=cautions).exclude_overlap(training)

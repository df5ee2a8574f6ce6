"""The sample order and the outcome of a dataset that was read for training."""

import numpy as np

from probfs.data.annotations.cells import parse_numbers
from probfs.data.dataset import Dataset
from probfs.data.outcome import Outcome, is_continuous, parse_classes, parse_outcome
from probfs.matrix.blocks import to_dense
from probfs.resampling.study import may_be_quantity
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Array, Floats
from probfs.runtime.validation import check_choice

#: Nested cross-validation needs this many samples, or groups, in a class.
MIN_CLASS_SIZE = 3
_SORT_FEATURE_COUNT = 32


def sort_samples(data: Dataset) -> Dataset:
    """Sort the samples by their values.

    Folds are drawn by row index, and two exports of one study often order or name its samples differently.
    """
    keys = to_dense(data.columns(sorted(data.feature_names)[:_SORT_FEATURE_COUNT]))
    return data.keep_samples(np.lexsort([np.argsort(np.argsort(data.sample_ids)), *keys.T]))


def parse_numeric_labels(labels: Array) -> Floats:
    """Parse text labels as numbers, with NaN for a missing or non-numeric one."""
    cells = ["" if label is None else label for label in labels]
    return parse_numbers(cells, "," if any("," in cell for cell in cells) else ".")[0]


def parse_labels(data: Dataset, kind: str) -> Outcome:
    """Parse the text labels of ``data`` as an outcome of this ``kind``, and reject ambiguous numeric ones."""
    check_choice(format_argument("outcome"), kind, ("auto", "classes", "continuous"))
    labels = np.asarray(data.y)
    numbers = parse_numeric_labels(labels)
    is_numeric = np.isfinite(numbers).all()
    if kind == "continuous" and not is_numeric:
        invalid_labels = format_list(set(labels[~np.isfinite(numbers)]))
        raise InputError(f"A continuous outcome must be numeric, but {data.label!r} holds {invalid_labels}.")
    if kind == "continuous" or (kind == "auto" and is_numeric and is_continuous(numbers)):
        return parse_outcome(numbers, data.X, "evaluate", "continuous")
    classes, class_sizes = np.unique(labels, return_counts=True)
    if len(classes) < 2:
        remedy = f"Pass another column as {format_argument('label')}."
        raise InputError(f"{data.label!r} has one class only, {classes[0]!r}. {remedy}")
    summary = f"{data.label!r} has {len(classes)} distinct numbers in {len(labels):,} samples"
    remedy = f"Pass {format_argument('outcome', 'continuous')} if they are a quantity"
    if is_numeric and np.median(class_sizes) < MIN_CLASS_SIZE:
        raise InputError(f"{summary}, too many for classes. {remedy}.")
    if kind == "auto" and is_numeric and may_be_quantity(numbers):
        raise InputError(
            f"{summary}. {remedy}, or {format_argument('outcome', 'classes')} if they are class codes."
        )
    return parse_classes(labels, data.X, "evaluate", has_kind_parameter=True)


def is_likely_quantity(labels: Array) -> bool:
    """Return whether text labels are numbers that `parse_labels` would not accept as classes by default."""
    numbers = parse_numeric_labels(labels)
    if not np.isfinite(numbers).all():
        return False
    class_sizes = np.unique(numbers, return_counts=True)[1]
    has_small_classes = len(class_sizes) > 2 and np.median(class_sizes) < MIN_CLASS_SIZE
    return bool(is_continuous(numbers) or may_be_quantity(numbers) or has_small_classes)

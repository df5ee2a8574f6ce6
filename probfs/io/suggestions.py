"""The arguments with which a dataset, read without requiring labels, can be analysed."""

from collections import Counter
from typing import Any

import attrs
import numpy as np

from probfs.data.annotations.classes import map_spellings
from probfs.data.dataset import Dataset
from probfs.io.features.clinical import find_integer_features
from probfs.io.labels.groups import apply_groups, extract_identifiers, get_key_cells, suggest_group_key
from probfs.io.labels.label import SAMPLE_NAME
from probfs.io.labels.sample_sheet import find_sheet_rows
from probfs.io.training_data import MIN_CLASS_SIZE, is_likely_quantity
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list


def find_usable_labels(data: Dataset, label: str | None) -> list[str | None]:
    """Return the values of ``label`` that give two or more classes: the current one, if ``data`` is labelled."""
    if data.y is not None:
        return [label] if len(set(data.y) - {None}) > 1 else []
    return [name for name, class_sizes in data.label_candidates().items() if len(class_sizes) > 1]


def find_names_to_ignore(data: Dataset) -> list[str]:
    """Return the features that may be clinical codes, and the samples that the sample sheet does not list."""
    if data.sample_sheet is None:
        return find_integer_features(data)
    rows = find_sheet_rows(data.sample_sheet, data.sample_ids)[1]
    unlisted_ids = [sample_id for sample_id, row in zip(data.sample_ids, rows, strict=True) if row is None]
    return [*find_integer_features(data), *unlisted_ids]


def suggest_arguments(data: Dataset, arguments: dict[str, Any]) -> dict[str, Any]:
    """Add the classes, groups and outcome kind that an evaluation needs to the ``arguments`` of `read`.

    Raises an InputError if no arguments make the label evaluable.
    """
    data = _assign_groups(_select_labelled_samples(data, arguments["label"]), arguments)
    y = np.asarray(data.y)
    if is_likely_quantity(y):
        return arguments | _suggest_group_arguments(data) | {"outcome": "continuous"}
    class_sizes = Counter(y.tolist())
    classes = sorted(name for name, size in class_sizes.items() if size >= MIN_CLASS_SIZE)
    if data.groups is not None and len(classes) >= 2:
        classes = [name for name in classes if len(set(data.groups[y == name])) >= MIN_CLASS_SIZE]
        if len(classes) < 2:
            raise InputError(
                f"{data.label!r} cannot be evaluated: two classes each need {MIN_CLASS_SIZE} or more groups of "
                f"{format_list(key.column for key in data.group_keys)}. Add patients, or pass "
                f"{format_argument('groups', 'none')} if the samples are independent."
            )
    if 2 <= len(classes) < len(class_sizes):
        # The class of an entry "new=old1+old2" is its left side.
        entries = {entry.partition("=")[0].strip(): entry for entry in arguments.get("classes", [])}
        arguments = arguments | {"classes": [entries.get(name, name) for name in classes]}
        data = _assign_groups(data.keep_samples(np.isin(y, classes)), arguments)
    return arguments | _suggest_group_arguments(data)


def _select_labelled_samples(data: Dataset, label: str | None) -> Dataset:
    """Return the samples that have a label, which is the annotation ``label`` unless ``data`` is labelled."""
    if data.y is None:
        cells = data.annotations[label].tolist()
        data = attrs.evolve(data, y=np.array(list(map(map_spellings(cells).get, cells)), object), label=label)
    return data.keep_samples(np.array([name is not None for name in np.asarray(data.y)]))


def _assign_groups(data: Dataset, arguments: dict[str, Any]) -> Dataset:
    """Assign the groups that `read` would find for these samples and this label."""
    ungrouped_data = attrs.evolve(data, groups=None, group_keys=())
    return apply_groups(ungrouped_data, arguments.get("groups"), arguments.get("group_pattern"))


def _suggest_group_arguments(data: Dataset) -> dict[str, str | None]:
    # The arguments cannot express several columns or blank cells, which the automatic grouping handles.
    if len(data.group_keys) != 1:
        return {}
    key = suggest_group_key(data, data.group_keys[0]) or data.group_keys[0]
    if not all(extract_identifiers(get_key_cells(data, key), key.pattern)):
        return {}
    column = None if key.column == SAMPLE_NAME and key.pattern else key.column
    return {"groups": column, "group_pattern": key.pattern}

"""Exclusion of the features and samples that the arguments of `read` name."""

from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from probfs.data.annotations.cells import format_cells
from probfs.data.annotations.names import normalize_name
from probfs.data.dataset import Dataset
from probfs.io.options import Options, compile_pattern
from probfs.matrix.blocks import to_dense
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list


def move_to_annotations(data: Dataset, features: list[int], reason: str) -> Dataset:
    """Convert the features at these indices to annotations. An existing annotation keeps its text."""
    if not features:
        return data
    names = [data.feature_names[index] for index in features]
    if len(features) == len(data.feature_names):
        raise InputError(f"{data.source} has no features. {reason}: {format_list(names)}. Add measurements.")
    headings = set(map(normalize_name, data.annotations.columns))
    columns = zip(names, to_dense(data.X[:, features]).T.tolist(), strict=True)
    cells = {name: format_cells(values) for name, values in columns if normalize_name(name) not in headings}
    new_annotations = pd.DataFrame(cells, data.annotations.index, dtype=object)
    data = attrs.evolve(data, annotations=pd.concat([data.annotations, new_annotations], axis=1))
    data = data.keep_features(~np.isin(np.arange(len(data.feature_names)), features))
    return data.with_note(f"{reason}, so not a feature: {format_list(names, 12)}.")


def keep_matching_columns(data: Dataset, pattern: str) -> Dataset:
    """Keep the samples or the features that match ``pattern``, whichever match in the larger fraction."""
    regex = compile_pattern(pattern, "columns")
    sample_mask = np.array([bool(regex.search(name)) for name in data.sample_ids])
    feature_mask = np.array([bool(regex.search(name)) for name in data.feature_names])
    argument = format_argument("columns", pattern)
    if not sample_mask.any() and not feature_mask.any():
        raise InputError(
            f"{argument} matches no sample ({format_list(data.sample_ids, 3)}) "
            f"or feature ({format_list(data.feature_names, 3)}) of {data.source}."
        )
    if sample_mask.mean() > feature_mask.mean():
        return data.keep_samples(sample_mask).with_note(f"{argument} keeps {sample_mask.sum():,} samples.")
    return data.keep_features(feature_mask).with_note(f"{argument} keeps {feature_mask.sum():,} features.")


def exclude_reserved_names(data: Dataset, options: Options, sheet_header: Sequence[str]) -> Dataset:
    """Exclude what ``label``, ``groups`` and ``ignore`` name. ``ignore`` may also name a sample sheet column."""
    reserved_indices = options.find_reserved_names(data.feature_names)
    data = move_to_annotations(data, reserved_indices, "The label, the groups or ignored")
    if not options.ignore:
        return data
    argument = format_argument("ignore")
    names = [*data.sample_ids, *data.annotations, *data.feature_annotations, *sheet_header]
    unknown_names = format_list(sorted(options.ignore.difference(map(normalize_name, names))))
    # A second cohort need not have every name that was ignored in the first.
    if unknown_names and not options.features:
        raise InputError(f"{data.source} has no row or column {unknown_names}. Correct {argument}.")
    is_ignored = np.array([normalize_name(name) in options.ignore for name in data.sample_ids])
    if is_ignored.all():
        raise InputError(f"{argument} names every sample of {data.source}. Keep some samples.")
    if is_ignored.any():
        data = data.keep_samples(~is_ignored).with_note(f"Ignored {is_ignored.sum():,} sample(s).")
    return attrs.evolve(data, ignored_names=options.ignore)

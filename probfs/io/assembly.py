"""Construction of a Dataset from the values, names and annotations that a format has parsed."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from probfs.data.annotations.names import find_duplicate_names, number_duplicate_names
from probfs.data.dataset import Dataset
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import StoredMatrix

#: A heading and its cells.
Annotation: TypeAlias = tuple[str, Sequence[str]]


def build_dataset(
    source: object,
    X: StoredMatrix,
    sample_ids: list[str],
    feature_names: list[str],
    *,
    annotations: Sequence[Annotation] = (),
    feature_annotations: Sequence[Annotation] = (),
    clinical_names: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> Dataset:
    """Build the unlabelled Dataset of a samples x features matrix, numbering duplicate feature names."""
    unique_names = number_duplicate_names([name or "unnamed" for name in feature_names])
    duplicates = [] if unique_names == feature_names else find_duplicate_names(feature_names)
    if duplicates:
        notes = [*notes, f"Features that share a name are numbered in order: {format_list(duplicates)}."]
    return Dataset(
        X=np.ascontiguousarray(X) if isinstance(X, np.ndarray) else X,
        feature_names=unique_names,
        sample_ids=sample_ids,
        annotations=_build_annotation_frame(annotations, sample_ids),
        feature_annotations=_build_annotation_frame(feature_annotations, unique_names),
        notes=list(notes),
        clinical_names=list(clinical_names),
        source=str(source),
    )


def _build_annotation_frame(annotations: Sequence[Annotation], index: list[str]) -> pd.DataFrame:
    headings = number_duplicate_names([heading or "unnamed" for heading, _ in annotations])
    columns = {heading: cells for heading, (_, cells) in zip(headings, annotations, strict=True)}
    return pd.DataFrame(columns, index, dtype=object)


def check_sample_ids(ids: list[str], source: str, unit: str, positions: Sequence[int], remedy: str) -> None:
    """Raise an InputError for an empty or duplicate ID. ``positions`` number the ``unit``: line or column."""
    if "" in ids:
        raise InputError(f"{source}, {unit} {positions[ids.index('')]:,}: a sample has no ID. Name it.")
    duplicates = find_duplicate_names(ids)
    if duplicates:
        first = ids.index(duplicates[0])
        second = ids.index(duplicates[0], first + 1)
        raise InputError(
            f"{source} repeats the sample ID {format_list(duplicates)}, first in {unit}s "
            f"{positions[first]:,} and {positions[second]:,}. {remedy}"
        )

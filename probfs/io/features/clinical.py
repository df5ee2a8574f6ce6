"""Conversion of clinical columns from features to annotations, and back on request."""

from collections.abc import Collection, Sequence
from itertools import compress

import attrs
import numpy as np
import pandas as pd
from scipy import sparse

from probfs.data.annotations.cells import parse_numbers
from probfs.data.annotations.clinical import find_clinical_columns, find_integer_columns
from probfs.data.annotations.heading_tokens import is_batch_heading, is_design_heading, is_patient_heading
from probfs.data.annotations.headings import Role, get_edge_indices, get_role
from probfs.data.annotations.names import normalize_name
from probfs.data.dataset import Dataset
from probfs.io.assembly import Annotation
from probfs.io.features.exclusions import move_to_annotations
from probfs.io.options import Options
from probfs.runtime.arguments import format_argument
from probfs.runtime.caution import Caution
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Floats

_NON_CLINICAL_ROLES = frozenset(
    {Role.ID, Role.SAMPLE_ID, Role.ROW_COUNTER, Role.TOTAL, Role.UNASSIGNED_READS, Role.FEATURE_ANNOTATION}
)
_MAX_LISTED_COUNT = 30


def exclude_clinical_features(data: Dataset, options: Options, detached: Collection[int] = ()) -> Dataset:
    """Convert the clinical features to annotations. ``detached`` is as in `find_clinical_columns`."""
    names = data.feature_names
    # Design columns are not predictors, even in a table of clinical variables.
    unnumbered = [index for index in get_edge_indices(len(names)) if not any(map(str.isdigit, names[index]))]
    candidates = {index for index in unnumbered if is_design_heading(names[index])}
    # A second cohort has the features of the first, so only its design columns are examined.
    if not options.features:
        candidates.update(find_clinical_columns(names, data.X, detached=detached).tolist())
    requested_names = options.features | options.keep
    indices = [index for index in sorted(candidates) if normalize_name(names[index]) not in requested_names]
    if len(indices) == len(names):
        return data
    data = attrs.evolve(data, clinical_names=[*data.clinical_names, *(names[index] for index in indices)])
    return move_to_annotations(data, indices, "A clinical or design variable")


def find_numeric_annotations(annotations: Sequence[Annotation]) -> list[str]:
    """Return the headings of the annotations that hold numbers and could have been features."""
    return [
        heading
        for heading, cells in annotations
        if get_role(heading) not in _NON_CLINICAL_ROLES and _parse_column(cells) is not None
    ]


def _parse_column(cells: Sequence[str]) -> Floats | None:
    """Return the cells as numbers, or None if one is text or infinite, or all are missing."""
    codes, levels = pd.factorize(np.array(cells, dtype=object))
    numbers, is_text = parse_numbers(levels, "," if any("," in level for level in levels) else ".")
    if is_text.any() or np.isinf(numbers).any() or np.isnan(numbers).all():
        return None
    return numbers[codes]


def restore_features(data: Dataset, options: Options) -> Dataset:
    """Append the numeric annotations that ``keep`` or ``features`` names to the features."""
    requested_names = options.keep | options.features
    headings = [heading for heading in data.annotations if normalize_name(heading) in requested_names]
    if not headings:
        return data
    columns = {}
    for heading in compress(headings, data.locate_features(headings) < 0):
        values = _parse_column(data.annotations[heading].tolist())
        is_reserved = heading == data.label or normalize_name(heading) in {options.groups, *options.ignore}
        if values is not None and not is_reserved:
            columns[heading] = values
        elif normalize_name(heading) in options.keep:
            cause = "is the label, the groups or ignored" if is_reserved else "does not hold numbers only"
            remedy = "Remove one of the two arguments" if is_reserved else "Code its values as numbers"
            raise InputError(f"{format_argument('keep', [heading])} {cause}. {remedy}.")
    if not columns:
        return data
    new_values = np.column_stack(list(columns.values())).astype(data.X.dtype)
    if sparse.issparse(data.X):
        X = sparse.hstack([data.X, sparse.csr_array(new_values)], format=data.X.format)
    else:
        X = np.hstack([data.X, new_values])
    names = [*data.feature_names, *columns]
    return attrs.evolve(
        data,
        X=X,
        feature_names=names,
        feature_annotations=data.feature_annotations.reindex(names, fill_value=""),
        clinical_names=[name for name in data.clinical_names if name not in columns],
    ).with_note(f"Annotations that are features on request: {format_list(columns, 12)}.")


def find_integer_features(data: Dataset, keep: Collection[str] = ()) -> list[str]:
    """Return the few integer features among fractional ones, except the normalized names in ``keep``."""
    names = [data.feature_names[index] for index in find_integer_columns(data.X)]
    return [name for name in names if normalize_name(name) not in keep]


def add_clinical_cautions(data: Dataset, options: Options) -> Dataset:
    """Add cautions on the columns that were classified as clinical, and on the features that may be."""
    used_names = {data.label, *(key.column for key in data.group_keys)}
    names = [name for name in data.clinical_names if not (is_patient_heading(name) or is_batch_heading(name))]
    names = [name for name in names if name not in used_names and normalize_name(name) not in options.ignore]
    if names:
        message = (
            f"Classified as clinical variables, so not features: {format_list(names, _MAX_LISTED_COUNT)}. "
            f"To use one as a feature, pass for example {format_argument('keep', names[:1])}."
        )
        data = data.with_caution(Caution("clinical-columns", message))
    integer_names = find_integer_features(data, options.keep)
    if integer_names:
        message = (
            f"These features hold only integers: {format_list(integer_names, _MAX_LISTED_COUNT)}. "
            f"If one is a clinical variable, pass it as {format_argument('ignore')} or "
            f"{format_argument('label')}, or it may leak the label."
        )
        data = data.with_caution(Caution("integer-features", message))
    return data

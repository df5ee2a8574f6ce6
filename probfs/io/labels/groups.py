"""Assignment of samples to groups, from the arguments of `read` or from a patient column."""

import re
from collections import Counter
from collections.abc import Sequence

import attrs
import numpy as np
import pandas as pd

from probfs.data.annotations.classes import map_spellings
from probfs.data.annotations.design import (
    MISSING_IDENTIFIERS,
    count_levels,
    find_identifier_columns,
    is_patient_column,
)
from probfs.data.annotations.names import normalize_name
from probfs.data.dataset import Dataset, GroupKey
from probfs.io.labels.label import SAMPLE_NAME, apply_pattern, extract_match, get_annotation
from probfs.resampling.duplicates import find_components
from probfs.runtime.arguments import format_argument
from probfs.runtime.caution import Caution
from probfs.runtime.errors import InputError, format_list

#: The value of ``groups`` that declares the samples independent.
INDEPENDENT = "none"
#: Matches the participant part of a TCGA barcode.
TCGA_PATIENT_PATTERN = r"^TCGA[-.]\w{2}[-.]\w{4}"

# Each captures a patient ID without the sample's tag: 02-407A, P1_pre; then T_P1, T01.
_SUFFIX_PATTERNS = (r"^(.*\d)[-_. ]?[A-Za-z]*$", r"^(.*\d.*)[-_. ][A-Za-z]*\d*$")
_PREFIX_PATTERNS = (r"^[A-Za-z]+\d*[-_. ](.*\d.*)$", r"^[A-Za-z]+(\d.*)$")
# The same suffix patterns, but an ID without a suffix is matched whole.
_FALLBACK_PATTERNS = {
    _SUFFIX_PATTERNS[0]: r"^(.*\d(?=[-_. ]?[A-Za-z]*$)|.+)",
    _SUFFIX_PATTERNS[1]: r"^(.*\d.*(?=[-_. ][A-Za-z]*\d*$)|.+)",
}
_MAX_TAG_COUNT = 4
_MIN_PAIR_COUNT = 2


def apply_groups(data: Dataset, name: str | None, pattern: str | None) -> Dataset:
    """Set ``groups`` from the annotation ``name`` and ``pattern``, or else from the patient columns."""
    if name is not None and normalize_name(name) == INDEPENDENT:
        if pattern is not None:
            raise InputError(
                f"{format_argument('groups', INDEPENDENT)} declares the samples independent. "
                f"Remove it or {format_argument('group_pattern')}."
            )
        data = attrs.evolve(data, groups=None, group_keys=(), is_independent=True)
        return data.with_note("The samples are declared independent.")
    if name is None and pattern is None:
        return _apply_detected_groups(data, _detect_group_keys(data))
    data = _apply_named_groups(data, name or SAMPLE_NAME, pattern)
    (key,) = data.group_keys
    is_singleton = len(set(np.asarray(data.groups))) == len(data.sample_ids) > 1
    suggestion = suggest_group_key(data, key)
    if suggestion is not None:
        remedy = f"Its values form pairs without a suffix or prefix: pass {_format_group_key(suggestion)}."
    elif is_singleton:
        remedy = _format_groups_remedy()
    else:
        return _add_split_patients_caution(data)
    extent = "each sample" if is_singleton else "nearly every sample"
    message = f"{_format_group_key(key)} gives {extent} a separate group, so folds split patients. {remedy}"
    data = data.with_caution(Caution("singleton-groups", message))
    detected_keys = _detect_group_keys(data)
    # Groups that the user named are merged with the detected ones, never split.
    if detected_keys and not is_singleton and all(other.column != key.column for other in detected_keys):
        detected_keys = [key, *detected_keys]
    return _apply_detected_groups(data, detected_keys)


def get_key_cells(data: Dataset, key: GroupKey) -> list[str]:
    """Return the cells of the key's column, before its pattern is applied."""
    return get_annotation(data, key.column, "groups", data.source)[1]


def extract_identifiers(cells: Sequence[str], pattern: str | None) -> list[str]:
    """Return the identifier in each cell, or an empty string if it is missing or ``pattern`` does not match."""
    identifiers = {cell: "" if normalize_name(cell) in MISSING_IDENTIFIERS else cell for cell in set(cells)}
    if pattern is not None:
        regex = re.compile(pattern)
        identifiers = {cell: extract_match(regex, identifier) for cell, identifier in identifiers.items()}
    return [identifiers[cell] for cell in cells]


def find_patient_columns(data: Dataset) -> list[str]:
    """Return the annotations whose headings name individuals, except the label and the ignored ones."""
    columns = data.get_annotation_columns()
    return [name for name, cells in columns.items() if name != data.label and is_patient_column(name, cells)]


def find_pairing_pattern(cells: Sequence[str], patterns: Sequence[str] = _SUFFIX_PATTERNS) -> str | None:
    """Return the first of ``patterns`` that groups nearly unique ``cells`` by removing one of a few tags."""
    levels = count_levels(cells)
    if len(levels) < 0.8 * levels.total():
        return None
    identifiers = sorted({cell for cell in cells if normalize_name(cell) in levels})
    # The "1" of 10.1 is a decimal, not a tag.
    if all(re.fullmatch(r"[\d.]+", cell) for cell in identifiers):
        return None
    for pattern in patterns:
        stems = extract_identifiers(identifiers, pattern)
        tags = {cell.replace(stem, "", 1) for cell, stem in zip(identifiers, stems, strict=True) if stem}
        sizes = [size for size in Counter(filter(None, stems)).values() if size > 1]
        is_paired = len(sizes) >= _MIN_PAIR_COUNT and 4 * sum(sizes) >= len(identifiers)
        if is_paired and len(tags) <= _MAX_TAG_COUNT and stems.count("") <= len(stems) / 10:
            return pattern if all(stems) else _FALLBACK_PATTERNS.get(pattern, pattern)
    return None


def suggest_group_key(data: Dataset, key: GroupKey) -> GroupKey | None:
    """Return a key on the same column that pairs the samples, if ``key`` leaves nearly all of them separate."""
    cells = get_key_cells(data, key)
    if len(set(extract_identifiers(cells, key.pattern))) < 0.9 * len(cells):
        return None
    pattern = find_pairing_pattern(cells) or find_pairing_pattern(cells, _PREFIX_PATTERNS)
    if pattern in (None, key.pattern) or not all(extract_identifiers(cells, pattern)):
        return None
    return GroupKey(key.column, pattern)


def _detect_group_keys(data: Dataset) -> list[GroupKey]:
    """Return the keys under which samples share an individual. Unrecognised headings are the fallback."""
    columns = data.get_annotation_columns()
    keys = [GroupKey(name, find_pairing_pattern(columns[name])) for name in find_patient_columns(data)]
    if data.sample_ids and re.match(TCGA_PATIENT_PATTERN, data.sample_ids[0]):
        keys.append(GroupKey(SAMPLE_NAME, TCGA_PATIENT_PATTERN))
    keys = [key for key in keys if _has_repeats(extract_identifiers(get_key_cells(data, key), key.pattern))]
    return keys or [GroupKey(name) for name in find_identifier_columns(columns) if name != data.label]


def _has_repeats(identifiers: list[str]) -> bool:
    """Return whether some samples share an identifier. One value for most samples is not an identifier."""
    levels = count_levels(identifiers)
    return len(levels) < levels.total() and (len(levels) > 1 or levels.total() <= len(identifiers) / 2)


def _apply_named_groups(data: Dataset, name: str, pattern: str | None) -> Dataset:
    name, cells = get_annotation(data, name, "groups", data.source)
    cells = apply_pattern(cells, pattern, "group_pattern")
    spellings = map_spellings(cells)
    blank_ids = [sample for sample, cell in zip(data.sample_ids, cells, strict=True) if cell not in spellings]
    if blank_ids:
        remedy = "Add values" if pattern is None else f"Make {format_argument('group_pattern')} match them"
        raise InputError(f"The group {name!r} is blank for {format_list(blank_ids)}. {remedy}.")
    groups = np.array([spellings[cell] for cell in cells], dtype=object)
    data = attrs.evolve(data, groups=groups, group_keys=(GroupKey(name, pattern),))
    return data.with_note(f"There are {len(set(groups)):,} groups of {name!r}.")


def _apply_detected_groups(data: Dataset, keys: list[GroupKey]) -> Dataset:
    if not keys:
        return data
    columns = {key: _get_identifiers(data, key) for key in keys}
    codes = _merge_groups(*columns.values())
    # If the keys are nested, the coarsest alone describes the groups.
    keys = [key for key in keys if _merge_groups(columns[key]) == codes][:1] or keys
    names = []
    for row in np.unique(codes, return_index=True)[1].tolist():
        parts = [columns[key][row] for key in keys]
        names.append(" / ".join(parts) if any(parts) else f"(sample {data.sample_ids[row]})")
    columns_text = [repr(key.column) + (f" (pattern {key.pattern})" if key.pattern else "") for key in keys]
    description = " and ".join(columns_text)
    message = (
        f"Samples share values of {description}, which are assumed to identify patients: the {len(codes):,} "
        f"samples form {len(names):,} groups, which no fold splits. {_format_groups_remedy()}"
    )
    data = attrs.evolve(data, groups=np.array(names, dtype=object)[codes], group_keys=tuple(keys))
    # Notes are printed immediately, so this one precedes an error about too few groups.
    note = f"There are {len(names):,} groups of {description}. {format_argument('groups', INDEPENDENT)} disables them."
    return data.with_note(note).with_caution(Caution("automatic-groups", message))


def _get_identifiers(data: Dataset, key: GroupKey) -> list[str]:
    cells = extract_identifiers(get_key_cells(data, key), key.pattern)
    spellings = map_spellings(cells)
    return [spellings.get(cell, "") for cell in cells]


def _merge_groups(*columns: list[str]) -> list[int]:
    """Return codes, in order of appearance, of the finest groups that split no identifier of any column."""
    sample_count = len(columns[0])
    first_rows = []
    for column in columns:
        seen_rows: dict[str, int] = {}
        first_rows += [seen_rows.setdefault(cell, row) if cell else row for row, cell in enumerate(column)]
    rows = np.tile(np.arange(sample_count), len(columns))
    return pd.factorize(find_components(rows, np.array(first_rows), sample_count))[0].tolist()


def _add_split_patients_caution(data: Dataset) -> Dataset:
    """Add a caution if the groups separate the samples of one patient."""
    groups = np.asarray(data.groups).tolist()
    for name in find_patient_columns(data):
        patients = _get_identifiers(data, GroupKey(name))
        if _has_repeats(patients) and _merge_groups(groups, patients) != _merge_groups(groups):
            message = (
                f"{_format_group_key(data.group_keys[0])} separates samples that share a value of {name!r}, so the "
                f"error may be too low. If they are from one patient, pass {format_argument('groups', name)}."
            )
            return data.with_caution(Caution("split-patients", message))
    return data


def _format_group_key(key: GroupKey) -> str:
    """Format the arguments that select ``key``."""
    arguments = [] if key.column == SAMPLE_NAME and key.pattern else [format_argument("groups", key.column)]
    if key.pattern is not None:
        arguments.append(format_argument("group_pattern", key.pattern))
    return " ".join(arguments)


def _format_groups_remedy() -> str:
    return (
        f"To group by another column, pass it as {format_argument('groups')}. "
        f"If the samples are independent, pass {format_argument('groups', INDEPENDENT)}."
    )

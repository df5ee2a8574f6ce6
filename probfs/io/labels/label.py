"""Selection of the label among the annotations, and conversion of its cells to ``y``."""

import re
from collections import Counter
from collections.abc import Sequence

import attrs
import numpy as np

from probfs.data.annotations.classes import MAX_NUMERIC_CLASS_COUNT, is_label_candidate, map_spellings
from probfs.data.annotations.design import find_design_columns, find_survival_columns, resembles_identifiers
from probfs.data.annotations.headings import Role, get_role
from probfs.data.annotations.names import locate_names, normalize_name
from probfs.data.dataset import Dataset
from probfs.io.labels.class_mapping import Classes, find_verbatim_classes, map_classes
from probfs.io.options import compile_pattern
from probfs.runtime.arguments import format_argument
from probfs.runtime.caution import Caution
from probfs.runtime.errors import InputError, format_list

#: The heading that refers to the sample IDs wherever an annotation can be named.
SAMPLE_NAME = "sample name"


def choose_label(data: Dataset, headings: list[str], source: str, *, has_sheet: bool) -> str:
    """Return the only one of ``headings`` that holds classes, or the only column of a sample sheet."""
    columns = data.get_annotation_columns()
    design_columns = find_design_columns(columns)
    eligible_names = [name for name in headings if name not in design_columns]
    if has_sheet and len(headings) == len(eligible_names) == 1:
        return eligible_names[0]
    candidates = [name for name in eligible_names if is_label_candidate(name, columns[name])]
    # If there is another candidate, a column of many small groups holds patients.
    candidates = [name for name in candidates if not resembles_identifiers(name, columns[name])] or candidates
    # A column that was only inferred to be clinical is the label only on request.
    inferred_names = {name for name in data.clinical_names if get_role(name) is None and name[:1] != "_"}
    candidates = [name for name in candidates if name not in inferred_names] or candidates
    # `apply_label` has a more specific message for an empty label column.
    candidates = candidates or [name for name in eligible_names if get_role(name) is Role.LABEL]
    if not candidates:
        design_text = format_list((name for name in headings if name in design_columns), 20)
        cause = f": {design_text} hold patients, batches, follow-up times or events" if design_text else ""
        choices = f" (there are {format_list(headings, 20)})" if headings else ""
        raise InputError(
            f"Found no labels in {source}{cause}. Name their column or row with {format_argument('label')}{choices}, "
            f"pass a sample sheet as {format_argument('labels')}, extract them from the sample names "
            f"({format_list(data.sample_ids, 3)}) with {format_argument('label_pattern')}, or check "
            f"{format_argument('orientation')}."
        )
    label = candidates[0]
    if len(candidates) > 1 or label in inferred_names or get_role(label) is Role.SAMPLE_ANNOTATION:
        raise InputError(
            f"The label in {source} could be {format_list(candidates, 20)}. "
            f"Select one, such as {format_argument('label', label)}."
        )
    return label


def get_annotation(data: Dataset, name: str, parameter: str, source: str) -> tuple[str, list[str]]:
    """Return the heading and the cells of the annotation whose ``name`` was passed as ``parameter``."""
    headings = list(data.annotations)
    (index,) = locate_names([name], headings)
    if index is not None:
        return headings[index], data.annotations.iloc[:, index].tolist()
    if name == SAMPLE_NAME:
        return name, data.sample_ids
    remedy = f"{format_argument(parameter)} with one of {format_list(headings, 20)}"
    if not headings:
        remedy = f"a sample sheet as {format_argument('labels')}"
    raise InputError(f"{source} has no sample annotation named {name!r}. Pass {remedy}.")


def extract_match(regex: re.Pattern[str], cell: str) -> str:
    """Return the first group, or else the whole match, in ``cell``. The result is empty if there is no match."""
    match = regex.search(cell)
    return (match[min(regex.groups, 1)] or "").strip() if match else ""


def apply_pattern(cells: list[str], pattern: str | None, parameter: str) -> list[str]:
    """Apply `extract_match` to each cell, if a ``pattern`` was passed as ``parameter``. It must match some cell."""
    if pattern is None:
        return cells
    regex = compile_pattern(pattern, parameter)
    matches = [extract_match(regex, cell) for cell in cells]
    if not any(matches):
        raise InputError(f"{format_argument(parameter, pattern)} matches none of {format_list(cells)}.")
    return matches


def apply_label(
    data: Dataset,
    label: str,
    cells: list[str],
    classes: Classes,
    known_classes: Sequence[str],
    *,
    keep_all: bool,
) -> tuple[Dataset, list[str]]:
    """Set ``y`` from ``cells``. Also return each remaining sample's class before ``classes`` merged any.

    Samples without a label, or of a class that is not kept, are dropped. With ``keep_all`` they have None.
    """
    spellings = map_spellings(cells, [*known_classes, *find_verbatim_classes(classes, cells)])
    if not spellings and not keep_all:
        raise InputError(f"The label {label!r} is blank for every sample of {data.source}. Add its values.")
    data = _report_case_variants(data, spellings, is_explicit=bool(classes or known_classes))
    present_classes = sorted(set(spellings.values()))
    mapping = {name: name for name in present_classes}
    if classes:
        mapping = map_classes(classes, present_classes, require_all=not keep_all)
    if not mapping:
        return data.with_note(f"No sample has a label under {label!r}{' to keep' if spellings else ''}."), []

    original_labels = [spellings.get(cell, "") for cell in cells]
    y = np.array([mapping.get(name) for name in original_labels], dtype=object)
    notes = [f"The label is {label!r}: {_format_class_sizes(y.tolist())}."]
    verb = "Kept" if keep_all else "Excluded"
    blank_ids = [sample for sample, name in zip(data.sample_ids, original_labels, strict=True) if not name]
    if blank_ids:
        notes.append(f"{verb} {len(blank_ids):,} sample(s) with no label: {format_list(blank_ids)}.")
    missing_codes = sorted(set(cells) - {"", *spellings})
    if missing_codes:
        remedy = f"To keep one, name every class with {format_argument('classes')}."
        notes.append(f"Read as no label: {format_list(missing_codes)}. {remedy}")
    other_labels = [name for name in original_labels if name and name not in mapping]
    if other_labels:
        class_sizes = _format_class_sizes(other_labels)
        notes.append(f"{verb} {len(other_labels):,} sample(s) of other classes: {class_sizes}.")
    data = attrs.evolve(data, y=y, label=label, notes=[*data.notes, *notes])
    if not keep_all and (blank_ids or other_labels):
        data = data.keep_samples([name in mapping for name in original_labels])
    return data, [name for name in original_labels if keep_all or name in mapping]


def _report_case_variants(data: Dataset, spellings: dict[str, str], *, is_explicit: bool) -> Dataset:
    """Add a note on merged spellings and, unless the user named the classes, a caution on unmerged ones."""
    merge_texts = [f"{cell!r} as {name!r}" for cell, name in spellings.items() if cell != name]
    if merge_texts:
        data = data.with_note(
            f"Labels that differ only in case or spaces are one class: {', '.join(merge_texts)}. "
            f"To keep them separate, name every class with {format_argument('classes')}."
        )
    class_names = sorted(set(spellings.values()))
    key_counts = Counter(map(normalize_name, class_names))
    variants = [name for name in class_names if key_counts[normalize_name(name)] > 1]
    if is_explicit or not variants:
        return data
    message = (
        f"The labels {format_list(variants, 10)} differ only in letter case and are kept as separate classes, as "
        f"genotypes are. To merge some, pass {format_argument('classes', ['new=old1+old2'])} and the other classes."
    )
    return data.with_caution(Caution("case-sensitive-labels", message))


def _format_class_sizes(labels: list[str]) -> str:
    sizes = [f"{name} {size:,}" for name, size in sorted(Counter(filter(None, labels)).items())]
    return ", ".join(sizes) if len(sizes) <= MAX_NUMERIC_CLASS_COUNT else f"{len(sizes):,} different values"


def add_censoring_caution(data: Dataset) -> Dataset:
    """Add a caution if the label is a follow-up time or an event, and the data have both."""
    times, events = find_survival_columns({name: cells.tolist() for name, cells in data.annotations.items()})
    if data.label in times and events:
        cause = f"a follow-up time, and {format_list(events)} shows which times are censored"
    elif data.label in events and times:
        cause = f"an event indicator, and the follow-up time is in {format_list(times)}"
    else:
        return data
    message = (
        f"The label {data.label!r} is {cause}. Censoring is ignored, so the result partly reflects how long "
        "each sample was followed. Prefer a label that is known for every sample, such as the status at a "
        "fixed time, left blank for samples censored earlier."
    )
    return data.with_caution(Caution("censoring-ignored", message))

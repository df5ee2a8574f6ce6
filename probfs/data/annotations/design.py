"""Classification of sample annotations as patients, batches, follow-up times and events."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from probfs.data.annotations.cells import MISSING_LABELS, MISSING_NUMBERS, is_numeric_text
from probfs.data.annotations.heading_tokens import (
    classify_clinical_heading,
    is_batch_heading,
    is_event_heading,
    is_follow_up_heading,
    is_id_heading,
    is_patient_heading,
    is_status_heading,
    is_time_heading,
    split_heading,
)
from probfs.data.annotations.headings import Role, get_role
from probfs.data.annotations.names import normalize_name

_UNKNOWN_CODES = {"unknown", "notavailable", "[notavailable]", "notapplicable", "[notapplicable]"}
#: The normalized cells that identify no patient or batch.
MISSING_IDENTIFIERS = MISSING_NUMBERS | _UNKNOWN_CODES

_BOOLEAN = re.compile("[01yntf]|yes|no|true|false")
_CLASS_NAME = re.compile(
    "cases?|controls?|ctrl|healthy.*|normal|patients?|diseased?|tumou?r|cancer|(un)?paired|single"
)
_SURVIVAL_STATE = re.compile(r"(\d:)?(dead|died|death|deceased|alive|living|censored).*")
_EVENT_STATE = re.compile(
    r"[12]|(\d:)?(no|non|not)?[-_]?(event|relapse|recur|progress|metasta|diseasefree).*"
)
_ANATOMY = re.compile(
    r"\b(liver|lung|brain|bone|colon|rect(um|al)|ileum|c(a)?ecum|sigmoid|breast|skin|blood|lymph|node|ovary|"
    r"kidney|stomach|pancreas|oral|tongue|larynx|nasal|gut|stool|f(a)?eces|saliva|vagina(l)?|omentum|"
    r"peritoneum|muscle|cortex|left|right|proximal|distal|primary|metasta\w+|tumou?r|normal)\b"
)
_IDENTIFIER = re.compile(r"[\w.:/#-]{1,40}")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}.*")
# Columns with many small groups that are not individuals.
_NON_IDENTIFIER_TOKENS = frozenset(
    {"well", "position", "row", "column", "col", "channel", "replicate", "rep", "cluster", "order", "date"}
    | {"array", "index", "score", "count", "counts", "genes", "type", "subtype", "mutation"}
)
_TREATMENT_TOKENS = frozenset({"pert", "perturbation", "compound", "drug", "treatment"})
_MIN_INFERRED_GROUP_COUNT = 6
_MAX_INFERRED_GROUP_SIZE = 12
_MAX_TIME_POINT_COUNT = 6


class SurvivalColumns(NamedTuple):
    """The headings of the follow-up times and of the event indicators."""

    times: list[str]
    events: list[str]


def count_levels(cells: Sequence[str]) -> Counter[str]:
    """Return the count of each normalized value that is not a missing-value code."""
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        level = normalize_name(cell)
        if level not in MISSING_IDENTIFIERS:
            counts[level] += count
    return counts


def is_patient_column(heading: str, cells: Sequence[str]) -> bool:
    """Return whether the heading names individuals, and the cells are not classes, as 0 and 1 under ``case`` are."""
    if not is_patient_heading(heading):
        return False
    if is_id_heading(heading):
        return True
    levels = count_levels(cells)
    is_flag = all(map(_BOOLEAN.fullmatch, levels)) and split_heading(heading) != ["donor"]
    return not (is_flag or (len(levels) <= 3 and any(map(_CLASS_NAME.fullmatch, levels))))


def is_batch_column(heading: str, cells: Sequence[str]) -> bool:
    """Return whether the heading names a technical stratum, and the cells are not anatomical sites or study arms."""
    if not is_batch_heading(heading) or resembles_identifiers(heading, cells):
        return False
    tokens = set(split_heading(heading))
    levels = {cell.lower().replace("_", " ") for cell in set(cells)} - MISSING_LABELS
    if "site" in tokens:
        return 2 * sum(bool(_ANATOMY.search(level)) for level in levels) < max(1, len(levels))
    return tokens.isdisjoint({"cohort", "study"}) or not any(map(_CLASS_NAME.fullmatch, levels))


def resembles_identifiers(heading: str, cells: Sequence[str]) -> bool:
    """Return whether an unrecognised column splits the samples into many small groups, as patients do."""
    if get_role(heading) not in (None, Role.ID, Role.SAMPLE_ID):
        return False
    # In a clinical trial, the study ID is the participant's.
    if is_batch_heading(heading) and split_heading(heading) != ["study", "id"]:
        return False
    if classify_clinical_heading(heading) and get_role(heading) is None:
        return False
    if not _NON_IDENTIFIER_TOKENS.isdisjoint(split_heading(heading)):
        return False
    levels = count_levels(cells)
    min_level_count = max(_MIN_INFERRED_GROUP_COUNT, levels.total() / _MAX_INFERRED_GROUP_SIZE)
    if not min_level_count <= len(levels) < levels.total():
        return False
    # One dominant value is a class or a default.
    if max(levels.values()) > max(_MAX_INFERRED_GROUP_SIZE, levels.total() / 10):
        return False
    if is_id_heading(heading):
        return True
    if not all(map(_IDENTIFIER.fullmatch, levels)):
        return False
    if any(_DATE.fullmatch(level) or (is_numeric_text(level) and not level.isdigit()) for level in levels):
        return False
    sizes = np.array(list(levels.values()))
    if all(re.search(r"[a-z].*\d|\d[-_]\d", level) for level in levels):
        return bool(4 * sizes[sizes > 1].sum() >= sizes.sum())
    # Integers and words are usually quantities and classes, whose counts are irregular.
    size, count = Counter(sizes.tolist()).most_common(1)[0]
    return size > 1 and count >= max(0.8 * len(sizes), _MIN_INFERRED_GROUP_COUNT + 2)


def find_identifier_columns(columns: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the unrecognised headings whose cells resemble patients, except those that only recode a treatment."""
    treatments = [columns[name] for name in columns if not _TREATMENT_TOKENS.isdisjoint(split_heading(name))]
    return [
        heading
        for heading, cells in columns.items()
        if resembles_identifiers(heading, cells)
        and not any(_is_recoding(cells, other) for other in treatments)
    ]


def _is_recoding(first: Sequence[str], second: Sequence[str]) -> bool:
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def find_survival_columns(columns: Mapping[str, Sequence[str]]) -> SurvivalColumns:
    """Return the follow-up times and events among ``columns``. ``time`` and ``status`` count only as a pair."""
    times = []
    events = []
    possible_times = []
    possible_events = []
    for heading, cells in columns.items():
        is_follow_up = is_follow_up_heading(heading)
        is_event = is_event_heading(heading)
        if not (is_follow_up or is_event or is_time_heading(heading) or is_status_heading(heading)):
            continue
        levels = count_levels(cells)
        is_numeric = 2 * sum(map(is_numeric_text, levels)) > len(levels)
        is_indicator = 0 < len(levels) <= 3 and all(map(_is_event_value, levels))
        if is_follow_up and is_numeric and not is_indicator:
            times.append(heading)
        elif is_event or (is_follow_up and is_indicator):
            events.append(heading)
        elif is_time_heading(heading) and is_numeric:
            possible_times.append(heading)
        elif is_status_heading(heading) and is_indicator:
            possible_events.append(heading)
    for heading in possible_times:
        levels = count_levels(columns[heading])
        # A few repeated values with a status are the time points of an experiment.
        is_varied = len(levels) > min(_MAX_TIME_POINT_COUNT, levels.total() / 2)
        if events or (possible_events and is_varied):
            times.append(heading)
    return SurvivalColumns(times, events + possible_events if times else events)


def _is_event_value(level: str) -> bool:
    return any(pattern.fullmatch(level) for pattern in (_BOOLEAN, _SURVIVAL_STATE, _EVENT_STATE))


def find_design_columns(columns: Mapping[str, Sequence[str]]) -> set[str]:
    """Return the headings of the patients, batches, follow-up times and events, which are not offered as labels."""
    survival = find_survival_columns(columns)
    strata = [
        heading
        for heading, cells in columns.items()
        if is_patient_column(heading, cells) or is_batch_column(heading, cells)
    ]
    return {*survival.times, *survival.events, *strata}

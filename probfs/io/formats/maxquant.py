"""MaxQuant's protein groups."""

import re
from pathlib import Path

import attrs
import numpy as np

from probfs.data.annotations.names import find_duplicate_names
from probfs.data.dataset import Dataset
from probfs.io.decoding.dialect import Dialect
from probfs.io.decoding.files import Head, read_lines
from probfs.io.formats.format import Format
from probfs.io.layout.arrangement import arrange_table
from probfs.io.layout.orientation import GENES_IN_ROWS
from probfs.io.options import Options
from probfs.io.tables.delimited import parse_delimited
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list

# The prefixes of a sample's columns, the most processed measure first.
_MEASURES = (
    "LFQ intensity",
    "Reporter intensity corrected",
    "Reporter intensity",
    "Ratio H/L normalized",
    "Intensity",
    "iBAQ",
)
# R replaces the spaces in a heading by dots.
_PREFIX_PATTERNS = {name: re.sub(r"\W", ".", name) + r"[ ._](?!peptides$)(?=\S)" for name in _MEASURES}
_ANY_PREFIX = re.compile(f"^({'|'.join(_PREFIX_PATTERNS.values())})", re.IGNORECASE)
_ID_HEADING = re.compile(r'(?im)(^|[\t,;])[ "]*(majority.)?protein.ids[ "]*[\t,;]')
_SIGNATURE = re.compile(r"majority.protein.ids|lfq.intensity|razor...unique", re.IGNORECASE)
_FLAG_HEADING = re.compile(r"reverse|(potential.)?contaminant|only.identified.by.site", re.IGNORECASE)


class MaxQuant(Format):
    """``proteinGroups.txt``: a row for each protein group, and several columns for each sample."""

    name = "maxquant"
    picks_columns = True

    def recognises(self, head: Head) -> bool:
        return bool(_ID_HEADING.search(head.text) and _SIGNATURE.search(head.text))

    def load(self, path: Path, options: Options) -> Dataset:
        table = parse_delimited(_pad_lines(read_lines(path, options.encoding), path), str(path))
        pattern = options.columns
        if pattern is None:
            pattern, note = _choose_measure(table.header, path)
            table = attrs.evolve(table, notes=[*table.notes, note])
        data = arrange_table(table, attrs.evolve(options, columns=pattern, orientation=GENES_IN_ROWS))
        sample_ids = [_ANY_PREFIX.sub("", name) for name in data.sample_ids]
        if find_duplicate_names(sample_ids):
            raise InputError(
                f"{format_argument('columns', pattern)} selects several measures of a sample in {path}: "
                f"{format_list(data.sample_ids)}. Start it with ^ and the name of one measure."
            )
        X = np.where(data.X == 0, np.nan, data.X)
        annotations = data.annotations.set_axis(sample_ids)
        data = attrs.evolve(data, X=X, sample_ids=sample_ids, annotations=annotations)
        data = data.with_note(f"{np.isnan(X).sum():,} values are missing, which MaxQuant writes as 0.")
        flags = data.feature_annotations[list(filter(_FLAG_HEADING.fullmatch, data.feature_annotations))]
        flagged_count = (flags == "+").any(axis=1).sum()
        if flagged_count:
            return data.with_note(f"Kept {flagged_count:,} protein groups marked as {format_list(flags)}.")
        return data


def _choose_measure(header: list[str], path: Path) -> tuple[str, str]:
    """Return the pattern for the columns of the most processed measure, and a note on the choice."""
    patterns = {name: f"(?i)^{prefix}" for name, prefix in _PREFIX_PATTERNS.items()}
    measures = [name for name, pattern in patterns.items() if any(map(re.compile(pattern).match, header))]
    if not measures:
        raise InputError(
            f"{path} has no sample columns that start with {format_list(_MEASURES, 6)}. "
            f"Select the data columns with {format_argument('columns')}."
        )
    note = f"The data are MaxQuant's {measures[0]!r} columns."
    if len(measures) > 1:
        note += f" For another measure, pass for example {format_argument('columns', f'^{measures[-1]} ')}."
    return patterns[measures[0]], note


def _pad_lines(lines: list[str], path: Path) -> list[str]:
    """Restore the trailing empty cells, after the last measurement, that some exports omit."""
    header = next(filter(_ID_HEADING.search, lines), "")
    dialect = Dialect.detect_separator([header])
    headings = dialect.split_cells(header)
    measure_ends = [index + 1 for index, name in enumerate(headings) if _ANY_PREFIX.match(name)]
    min_width = max(measure_ends, default=len(headings))
    rows = (line for line in lines[lines.index(header) + 1 :] if line.endswith(dialect.separator))
    complete_row = next(rows, None)
    # The last column is often empty, so an extra cell means a missing heading, which would shift the samples.
    if complete_row and dialect.count_cells(complete_row) == len(headings) + 1:
        raise InputError(f"{path} has {len(headings):,} headings but longer rows. Name every column.")
    # If any row has a trailing empty cell, the export omits none, and a short row is corrupt.
    if complete_row:
        return lines
    # A short last line without a terminator is truncated, so it is not padded.
    padded_lines = lines.copy()
    for index, width in enumerate(map(dialect.count_cells, lines[:-1])):
        if width >= min_width:
            padded_lines[index] += dialect.separator * (len(headings) - width)
    return padded_lines

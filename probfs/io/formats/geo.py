"""The series matrix of the Gene Expression Omnibus."""

import re
from collections import Counter
from pathlib import Path

from probfs.data.annotations.names import normalize_name, number_duplicate_names
from probfs.data.dataset import Dataset
from probfs.io.assembly import Annotation, build_dataset
from probfs.io.decoding.files import Head
from probfs.io.formats.format import Format
from probfs.io.options import Options
from probfs.io.tables.fixed_layout import FixedLayout, Line, read_numbered_lines, split_headings, unquote_cell
from probfs.runtime.errors import InputError, format_list

_SIGNATURE = re.compile(r'\s*"?!(series|sample)_\w+"?(\t|\n|\Z)', re.IGNORECASE)
_TABLE_BEGIN = "!series_matrix_table_begin"
_TABLE_END = "!series_matrix_table_end"
# The other fields hold protocols, dates and addresses, which must not be chosen as the label.
_SAMPLE_FIELDS = ("title", "source_name", "description", "characteristics")


class SeriesMatrix(Format):
    """Metadata lines on the series and its samples, then a table of probes between two markers."""

    name = "geo"

    def recognises(self, head: Head) -> bool:
        return _SIGNATURE.match(head.text) is not None

    def load(self, path: Path, options: Options) -> Dataset:
        metadata, (header, *rows) = _split_sections(read_numbered_lines(path, options.encoding), path)
        headings = split_headings(header)
        layout = FixedLayout(path, headings, range(1, len(headings)))
        sample_ids = layout.get_sample_ids(header)
        values, (names,) = layout.parse_rows(rows, [0])
        fields = _parse_sample_fields(metadata, sample_ids, path, options)
        annotations = _split_characteristics([field for field in fields if "characteristics" in field[0]])
        annotations += [field for field in fields if "characteristics" not in field[0]]
        notes = [f"{path} is a GEO series matrix, which has probes in rows."]
        return build_dataset(path, values.T, sample_ids, names, annotations=annotations, notes=notes)


def _get_key(line: Line) -> str:
    """Return the lower-case key that starts a metadata line, such as ``!sample_title``, or an empty string."""
    prefix = line.text[:100]
    return unquote_cell(prefix.partition("\t")[0]).lower() if "!" in prefix else ""


def _split_sections(lines: list[Line], path: Path) -> tuple[list[Line], list[Line]]:
    """Return the metadata lines and the table's lines."""
    keys = list(map(_get_key, lines))
    if _TABLE_BEGIN not in keys or _TABLE_END not in keys[keys.index(_TABLE_BEGIN) :]:
        raise InputError(
            f"{path} ends at line {lines[-1].number if lines else 1:,} with no "
            f"{_TABLE_END if _TABLE_BEGIN in keys else _TABLE_BEGIN}, so it is truncated. Download it again."
        )
    begin = keys.index(_TABLE_BEGIN)
    end = keys.index(_TABLE_END, begin)
    if _TABLE_BEGIN in keys[end:]:
        line_number = lines[keys.index(_TABLE_BEGIN, end)].number
        raise InputError(f"{path}, line {line_number:,}: a second table begins. Keep one series in a file.")
    if end - begin < 3:
        file_lines = [line for line in lines if _get_key(line) == "!series_supplementary_file"]
        files = format_list((file for line in file_lines for file in split_headings(line)[1:]), 10)
        raise InputError(
            f"{path}, line {lines[begin].number:,}: the table is empty, as is usual for sequencing studies. "
            f"Download the values from a !Series_supplementary_file ({files or 'see the series page'}) and "
            "read that file, with the labels in a sample sheet."
        )
    return lines[:begin], lines[begin + 1 : end]


def _parse_sample_fields(
    lines: list[Line], sample_ids: list[str], path: Path, options: Options
) -> list[Annotation]:
    """Return the metadata fields that describe the samples, with their cells in the order of ``sample_ids``."""
    line_groups: list[list[Line]] = []
    for line in lines:
        # A line without a key continues the previous one, after a line break in a submitter's text.
        if not line_groups or _get_key(line).startswith("!"):
            line_groups.append([])
        line_groups[-1].append(line)
    lines = [Line(group[0].number, " ".join(line.text for line in group)) for group in line_groups]
    accession_lines = [line for line in lines if _get_key(line) == "!sample_geo_accession"]
    accessions = split_headings(accession_lines[0])[1:] if accession_lines else sample_ids
    columns = {accession: column for column, accession in enumerate(accessions, start=1)}
    unlisted_ids = [sample for sample in sample_ids if sample not in columns]
    if unlisted_ids:
        raise InputError(
            f"{path}: !Sample_geo_accession does not list the table's {format_list(unlisted_ids)}. "
            "Use the same IDs in both lines, or download the series matrix again."
        )
    layout = FixedLayout(path, ["", *accessions], ())
    fields: list[Annotation] = []
    for line in lines:
        section, _, name = _get_key(line).partition("_")
        if section == "!sample" and (name.startswith(_SAMPLE_FIELDS) or options.is_label_or_groups(name)):
            cells = layout.split_cells(line)
            fields.append((name, [unquote_cell(cells[columns[sample]]) for sample in sample_ids]))
    return fields


def _split_characteristics(fields: list[Annotation]) -> list[Annotation]:
    """Return an annotation for each tag. A line can mix tags, since GEO shifts cells up where a sample lacks one."""
    default_tags = number_duplicate_names([name for name, _ in fields])
    columns: dict[tuple[str, str, int], tuple[str, list[str]]] = {}
    occurrences: Counter[tuple[str, str, int]] = Counter()
    for (field, cells), default_tag in zip(fields, default_tags, strict=True):
        for sample, cell in enumerate(cells):
            tag, colon, value = map(str.strip, cell.partition(":"))
            if not (tag and colon):
                value = value or tag
                tag = default_tag
            if cell:
                key = (field, normalize_name(tag))
                occurrences[*key, sample] += 1
                column_key = (*key, occurrences[*key, sample])
                if column_key not in columns:
                    columns[column_key] = (tag, [""] * len(cells))
                columns[column_key][1][sample] = value
    first_channel_tags = {tag_key for field, tag_key, _ in columns if not field.endswith("ch2")}
    return [
        (f"{tag} (ch2)" if field.endswith("ch2") and tag_key in first_channel_tags else tag, cells)
        for (field, tag_key, _), (tag, cells) in columns.items()
    ]

"""ARFF, the tables of Weka and OpenML."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from probfs.data.annotations.cells import parse_numbers
from probfs.data.annotations.headings import Role, get_role
from probfs.data.annotations.names import normalize_name
from probfs.data.dataset import Dataset
from probfs.io.assembly import build_dataset
from probfs.io.decoding.files import Head
from probfs.io.features.clinical import find_numeric_annotations
from probfs.io.formats.format import Format
from probfs.io.limits import check_cell_count
from probfs.io.options import Options
from probfs.io.tables.fixed_layout import FixedLayout, Line, read_numbered_lines
from probfs.io.tables.records import TRUNCATION_REMEDY
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list

_SIGNATURE = re.compile(r"(?:\s*+%.*+)*+\s*+@(relation|attribute)\b", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_DECLARATION = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]++(?:\s++[^\s{{]++)*?)\s*+"
    r"(?:\{(.*)\}|(numeric|real|integer)(?:\s*[\[(].*)?|(string)|date(?:\s.*)?)",
    re.IGNORECASE,
)
_TEXT_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s,}}])%)*+")
_COMMA_SEPARATED_CELL = re.compile(rf"(?:^|,)\s*+((?:[0-9]+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)")
_SPACE_SEPARATED_CELL = re.compile(rf"{_QUOTED}|[^\s,]+")
_SPARSE_CELL = re.compile(r"([0-9]{1,18})\s+(.+)")
_INSTANCE_WEIGHT = re.compile(r",\s*\{[0-9.eE+\- ]+\}$")


class _Attribute(NamedTuple):
    """A declared column. ``levels`` are the values of a nominal attribute."""

    name: str
    is_numeric: bool
    is_string: bool
    levels: tuple[str, ...]


class ARFF(Format):
    """Attribute declarations, then a dense or sparse row for each sample."""

    name = "arff"

    def recognises(self, head: Head) -> bool:
        # Comments may fill the whole head.
        has_extension = ".arff" in head.path.name.lower()
        return (has_extension and head.text.lstrip().startswith("%")) or bool(_SIGNATURE.match(head.text))

    def load(self, path: Path, options: Options) -> Dataset:
        attributes, rows = _parse_header(read_numbered_lines(path, options.encoding), path)
        names = [attribute.name for attribute in attributes]
        features = _find_features(attributes, options)
        if not features:
            raise InputError(f"{path} has no numeric attributes. Code {format_list(names)} as numbers.")
        text_columns = sorted(set(range(len(names))) - set(features))
        check_cell_count(len(rows) * len(names), path)
        default_cells = list(map(_get_default_cell, attributes))
        rows = [Line(row.number, _convert_to_tabs(row, default_cells, path)) for row in rows]
        values, columns = FixedLayout(path, names, features, _unquote_cell).parse_rows(rows, text_columns)
        annotations = []
        numeric_annotations = []
        sample_ids = None
        id_note = "Samples are numbered by row."
        for index, cells in zip(text_columns, columns, strict=True):
            cells = ["" if cell == "?" else cell for cell in cells]
            _check_levels(attributes[index], cells, rows, path)
            if sample_ids is None and _is_id_attribute(attributes[index], cells, options):
                sample_ids = cells
                id_note = f"The sample IDs are {names[index]!r}."
                continue
            annotations.append((names[index], cells))
            if attributes[index].is_numeric:
                numeric_annotations.append((names[index], cells))
        if sample_ids is None and options.samples:
            raise InputError(
                f"{path} has no sample IDs to join a sheet by. Add a string attribute named 'sample', "
                f"or pass one of its attributes as {format_argument('label')}."
            )
        notes = [f"{path} is an ARFF file, which has samples in rows. {id_note}"]
        if annotations:
            notes.append(f"Attributes that are not features: {format_list(dict(annotations), 12)}.")
        return build_dataset(
            path,
            values,
            sample_ids or [str(row + 1) for row in range(len(rows))],
            [names[index] for index in features],
            annotations=annotations,
            clinical_names=find_numeric_annotations(numeric_annotations),
            notes=notes,
        )


def _find_features(attributes: list[_Attribute], options: Options) -> list[int]:
    """Return the numeric attributes and, if they outnumber those, the nominal ones whose levels are numbers."""
    level_counts = Counter(attribute.levels for attribute in attributes)
    numeric_levels = {levels for levels in level_counts if levels and not parse_numbers(levels)[1].any()}
    coded_count = sum(level_counts[levels] for levels in numeric_levels)
    is_mainly_coded = coded_count > sum(attribute.is_numeric for attribute in attributes)
    features = []
    for index, (name, is_numeric, _, levels) in enumerate(attributes):
        if options.is_label_or_groups(name) or not (is_numeric or levels in numeric_levels):
            continue
        # The class is the first or last attribute, and rarely has the same levels as a feature.
        may_be_class = index in (0, len(attributes) - 1) and level_counts[levels] == 1
        is_measurement = get_role(name) is None and (is_numeric or (is_mainly_coded and not may_be_class))
        if is_measurement or normalize_name(name) in options.features:
            features.append(index)
    return features


def _is_id_attribute(attribute: _Attribute, cells: list[str], options: Options) -> bool:
    role = get_role(attribute.name)
    is_candidate = role in (Role.SAMPLE_ID, Role.ID) or (attribute.is_string and role is None)
    is_unique = len(set(cells) - {""}) == len(cells)
    return is_candidate and is_unique and not options.is_label_or_groups(attribute.name)


def _check_levels(attribute: _Attribute, cells: list[str], rows: list[Line], path: Path) -> None:
    """Raise an InputError if a nominal attribute has an undeclared value."""
    declared_levels = {"", *map(normalize_name, attribute.levels)}
    for cell, row in zip(cells, rows, strict=True):
        if attribute.levels and normalize_name(cell) not in declared_levels:
            raise InputError(
                f"{path}, line {row.number:,}: {cell!r} is not among the values declared for {attribute.name!r} "
                f"({format_list(attribute.levels)}). Correct or declare it {TRUNCATION_REMEDY}"
            )


def _parse_header(lines: list[Line], path: Path) -> tuple[list[_Attribute], list[Line]]:
    """Return the attributes, and the data rows without comments."""
    lines = [Line(number, _remove_comment(text)) for number, text in lines]
    lines = [line for line in lines if line.text]
    attributes: list[_Attribute] = []
    for index, (number, text) in enumerate(lines):
        if text.lower() == "@data" and attributes and index + 1 < len(lines):
            return attributes, lines[index + 1 :]
        declaration = _DECLARATION.fullmatch(text)
        if declaration:
            name, levels_text, numeric_type, string_type = declaration.groups()
            levels = tuple(map(_unquote_cell, _split_cells(levels_text))) if levels_text else ()
            attributes.append(_Attribute(_unquote_cell(name), bool(numeric_type), bool(string_type), levels))
        elif not text.lower().startswith(("@relation", "@data")):
            raise InputError(
                f"{path}, line {number:,}: cannot read {text[:60]!r}. Above @data, write '@attribute NAME TYPE' "
                f"with the type numeric, string, date or {{a, b}} {TRUNCATION_REMEDY}"
            )
    raise InputError(f"{path} has no rows after its @attribute and @data lines. Add them {TRUNCATION_REMEDY}")


def _get_default_cell(attribute: _Attribute) -> str:
    """Return the cell that applies if a sparse row omits the attribute."""
    if attribute.levels:
        return "'" + re.sub(r"(['\\])", r"\\\1", attribute.levels[0]).replace("\t", " ") + "'"
    return "0" if attribute.is_numeric else "?"


def _convert_to_tabs(row: Line, default_cells: list[str], path: Path) -> str:
    """Return a dense or sparse row as a dense, tab-separated one."""
    text = (_INSTANCE_WEIGHT.sub("", row.text) if row.text.endswith("}") else row.text).replace("\t", " ")
    if "," in text and not any(character in text for character in "{'\""):
        return text.replace(",", "\t")
    if not text.startswith("{"):
        return "\t".join(_split_cells(text))
    entries = filter(None, map(str.strip, _COMMA_SEPARATED_CELL.findall(text[1:].removesuffix("}"))))
    matches = list(map(_SPARSE_CELL.fullmatch, entries))
    stored_cells = {int(match[1]): match[2] for match in matches if match}
    cells = default_cells.copy()
    is_malformed = not text.endswith("}") or len(stored_cells) < len(matches)
    if is_malformed or max(stored_cells, default=0) >= len(cells):
        raise InputError(
            f"{path}, line {row.number:,}: a sparse row is '{{index value, ...}}', with unique indices below "
            f"{len(cells):,}. Correct it {TRUNCATION_REMEDY}"
        )
    for index, cell in stored_cells.items():
        cells[index] = cell
    return "\t".join(cells)


def _split_cells(text: str) -> list[str]:
    if "," not in text:
        return _SPACE_SEPARATED_CELL.findall(text)
    return _COMMA_SEPARATED_CELL.findall(text) if "'" in text or '"' in text else text.split(",")


def _unquote_cell(cell: str) -> str:
    """Remove the quotes and escapes of a name or value. An escaped line break or tab becomes a space."""
    cell = cell.strip()
    if len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: " " if match[1] in "nrt" else match[1], cell[1:-1]).strip()
    return cell


def _remove_comment(text: str) -> str:
    match = _TEXT_BEFORE_COMMENT.match(text) if "%" in text else None
    return (match[0] if match else text).strip()

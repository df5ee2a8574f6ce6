"""GCT 1.2 and 1.3, the matrices of GenePattern, GSEA, GTEx and LINCS."""

import re
from collections.abc import Iterable
from pathlib import Path

from probfs.data.dataset import Dataset
from probfs.io.assembly import build_dataset
from probfs.io.decoding.files import Head
from probfs.io.formats.format import Format
from probfs.io.options import Options
from probfs.io.tables.fixed_layout import FixedLayout, Line, check_count, read_numbered_lines, split_headings
from probfs.io.tables.records import TRUNCATION_REMEDY
from probfs.runtime.errors import InputError

_VERSION_LINE = re.compile(r'\s*"?# ?1\.[23]"?[ \t]*(\n|\Z)')
_COUNTS_LINE = re.compile(r"(\s*[0-9]{1,18}\s+[0-9]{1,18}\b){1,2}\s*")
_MISSING_ANNOTATIONS = ("-666", "-666.0")


class GCT(Format):
    """A version, the counts, a header, a line for each sample annotation, and a line for each gene."""

    name = "gct"

    def recognises(self, head: Head) -> bool:
        return _VERSION_LINE.match(head.text) is not None

    def load(self, path: Path, options: Options) -> Dataset:
        lines = read_numbered_lines(path, options.encoding)
        if len(lines) < 3 or not _VERSION_LINE.match(lines[0].text):
            raise InputError(
                f"{path} lacks the first three lines of a GCT file: '#1.2' or '#1.3', the counts and the "
                f"header. Add them {TRUNCATION_REMEDY}"
            )
        _, counts_line, header, *rows = lines
        gene_count, sample_count, gene_annotation_count, annotation_count = _parse_counts(counts_line, path)
        headings = split_headings(header)
        start = 1 + gene_annotation_count
        check_count(path, counts_line, sample_count, len(headings[start:]), f"samples after column {start:,}")
        layout = FixedLayout(path, headings, range(start, len(headings)))
        sample_ids = layout.get_sample_ids(header)
        check_count(path, counts_line, gene_count, len(rows[annotation_count:]), "genes")
        values, (names, *columns) = layout.parse_rows(rows[annotation_count:], range(start))
        annotation_rows = [map(layout.unquote, layout.split_cells(row)) for row in rows[:annotation_count]]
        return build_dataset(
            path,
            values.T,
            sample_ids,
            names,
            annotations=[(cells[0], cells[start:]) for cells in map(_clear_missing_codes, annotation_rows)],
            feature_annotations=list(zip(headings[1:start], map(_clear_missing_codes, columns), strict=True)),
            notes=[f"{path} is a GCT file, which has genes in rows."],
        )


def _parse_counts(line: Line, path: Path) -> list[int]:
    """Return the numbers of genes, samples, gene annotations and sample annotations."""
    text = line.text.replace('"', "")
    if not _COUNTS_LINE.fullmatch(text):
        raise InputError(
            f"{path}, line {line.number:,}: expected the counts of genes and samples and, in GCT 1.3, of "
            f"their annotations, but found {text.strip()[:40]!r}. Write them there, separated by tabs."
        )
    # Version 1.2 has one gene annotation, the description.
    return [*map(int, text.split()), 1, 0][:4]


def _clear_missing_codes(cells: Iterable[str]) -> list[str]:
    return ["" if cell in _MISSING_ANNOTATIONS else cell for cell in cells]

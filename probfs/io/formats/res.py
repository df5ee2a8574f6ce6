"""RES, GenePattern's matrix with a detection call after each value."""

import re
from pathlib import Path

from probfs.data.dataset import Dataset
from probfs.io.assembly import build_dataset
from probfs.io.decoding.files import Head
from probfs.io.formats.format import Format
from probfs.io.options import Options
from probfs.io.tables.fixed_layout import FixedLayout, check_count, read_numbered_lines, split_headings
from probfs.io.tables.records import TRUNCATION_REMEDY
from probfs.runtime.errors import InputError

_COUNT = r" *[0-9]{1,18}[ \t]*"
# The standard headings need either IDs two tabs apart or the count line. Other headings need both.
_SIGNATURE = re.compile(
    rf'\s*"?description"? *\t"?accession"? *\t([^\t\n]+\t\t[^\t\n]|.*\n(.*\n)?{_COUNT}\n)'
    rf"|[^\t\n]*\t[^\t\n]*\t[^\t\n]+\t\t.*\n.*\n{_COUNT}\n",
    re.IGNORECASE,
)


class RES(Format):
    """A header, a line that describes the samples, the count of genes, and a line for each gene."""

    name = "res"

    def recognises(self, head: Head) -> bool:
        return _SIGNATURE.match(head.text) is not None

    def load(self, path: Path, options: Options) -> Dataset:
        lines = read_numbered_lines(path, options.encoding)
        # The count is the second nonblank line if the line of descriptions is blank.
        count_lines = [line for line in lines[1:3] if re.fullmatch(_COUNT, line.text)]
        if not count_lines:
            raise InputError(f"{path}, line 3: expected the count of genes. Add it {TRUNCATION_REMEDY}")
        count_line = count_lines[-1]
        rows = lines[lines.index(count_line) + 1 :]
        headings = split_headings(lines[0])
        width = 2 + 2 * len(headings[2::2])
        layout = FixedLayout(path, [*headings, ""][:width], range(2, width, 2))
        sample_ids = layout.get_sample_ids(lines[0])
        call_headings = set(headings[3::2])
        if len(call_headings) > 1 or not call_headings.isdisjoint(sample_ids):
            raise InputError(
                f"{path}, line {lines[0].number:,}: the call columns have headings. Put sample IDs two tabs apart."
            )
        check_count(path, count_line, int(count_line.text), len(rows), "genes")
        values, columns = layout.parse_rows(rows, (0, 1))
        names, descriptions = columns if headings[0].lower() == "accession" else columns[::-1]
        return build_dataset(
            path,
            values.T,
            sample_ids,
            names,
            feature_annotations=[("Description", descriptions)],
            notes=[f"{path} is a RES file, which has genes in rows. Its detection calls are not used."],
        )

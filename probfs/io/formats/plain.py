"""Delimited tables, including the count tables of featureCounts and HTSeq."""

from pathlib import Path

from probfs.data.dataset import Dataset
from probfs.io.decoding.files import Head
from probfs.io.formats.format import Format
from probfs.io.layout.arrangement import arrange_table
from probfs.io.options import Options
from probfs.io.tables.delimited import read_delimited


class PlainTable(Format):
    """CSV, TSV or R's ``write.table``, in either orientation. It accepts any file, so it is tested last."""

    name = "table"
    picks_columns = True

    def recognises(self, head: Head) -> bool:
        return True

    def load(self, path: Path, options: Options) -> Dataset:
        return arrange_table(read_delimited(path, options.encoding), options)

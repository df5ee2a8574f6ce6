"""The formats that `read` recognises."""

from probfs.io.formats.arff import ARFF
from probfs.io.formats.excel import Excel
from probfs.io.formats.format import Format
from probfs.io.formats.gct import GCT
from probfs.io.formats.geo import SeriesMatrix
from probfs.io.formats.h5ad import H5AD
from probfs.io.formats.maxquant import MaxQuant
from probfs.io.formats.plain import PlainTable
from probfs.io.formats.res import RES
from probfs.runtime.validation import check_instance

#: Tested in this order. The last one accepts any file.
FORMATS: list[Format] = [H5AD(), GCT(), RES(), SeriesMatrix(), ARFF(), Excel(), MaxQuant(), PlainTable()]


def register_format(format: Format) -> None:
    """Make `read` and the commands recognise a format.

    Parameters
    ----------
    format : Format
        It takes precedence over the formats that are already registered.
    """
    check_instance("format", format, Format)
    FORMATS.insert(0, format)

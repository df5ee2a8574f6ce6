"""Loading of the ``source`` and ``labels`` arguments of `read`, whatever their type."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import attrs
import pandas as pd

from probfs.data.annotations.cells import format_cells
from probfs.data.dataset import Dataset, SampleSheet
from probfs.io.decoding.files import read_head
from probfs.io.formats.cls import is_cls, read_cls
from probfs.io.formats.excel import Excel, read_sample_sheet
from probfs.io.formats.format import Format
from probfs.io.formats.h5ad import convert_anndata
from probfs.io.formats.registry import FORMATS
from probfs.io.labels.sample_sheet import build_sample_sheet
from probfs.io.layout.arrangement import arrange_table
from probfs.io.options import Options
from probfs.io.tables.delimited import read_delimited
from probfs.io.tables.frame import convert_frame
from probfs.matrix.frames import convert_to_pandas
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike
from probfs.runtime.validation import check_choice


def load_data(source: ArrayLike, format: Format | str | None, options: Options) -> tuple[Dataset, bool]:
    """Return the unlabelled data, and whether ``options.columns`` has been applied to it."""
    source = convert_to_pandas(source)
    if isinstance(source, pd.DataFrame):
        data = arrange_table(convert_frame(source, "the DataFrame"), options)
        return attrs.evolve(data, format="dataframe"), True
    if hasattr(source, "obs_names"):
        return attrs.evolve(convert_anndata(source, options.layer), format="anndata"), False
    if not isinstance(source, str | PathLike):
        raise InputError(f"source must be a path, a DataFrame or an AnnData, not a {type(source).__name__}.")
    if not isinstance(format, Format):
        format = _choose_format(Path(source), format, options.encoding)
    return attrs.evolve(format.load(Path(source), options), format=format.name), format.picks_columns


def load_labels(labels: ArrayLike, encoding: str) -> SampleSheet | list[str]:
    """Return a sample sheet or, if the labels have no IDs, the label of each sample by position."""
    labels = convert_to_pandas(labels)
    if isinstance(labels, str | PathLike):
        head = read_head(Path(labels), encoding)
        if Excel().recognises(head):
            return build_sample_sheet(read_sample_sheet(head.path))
        if is_cls(head.text):
            return read_cls(head.path, encoding)
        return build_sample_sheet(read_delimited(head.path, encoding))
    if isinstance(labels, Mapping | pd.Series):
        series = pd.Series(labels)
        labels = series.rename_axis("sample").to_frame("class" if series.name is None else series.name)
    if isinstance(labels, pd.DataFrame):
        return build_sample_sheet(convert_frame(labels, "the sample sheet"))
    return format_cells(labels)


def _choose_format(path: Path, name: str | None, encoding: str) -> Format:
    if name is not None:
        name = str(name).lower()
        check_choice("format", name, [format.name for format in FORMATS])
        return next(format for format in FORMATS if format.name == name)
    head = read_head(path, encoding)
    if is_cls(head.text):
        raise InputError(f"{path} holds labels only. Pass it as {format_argument('labels')}.")
    return next(format for format in FORMATS if format.recognises(head))

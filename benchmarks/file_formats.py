"""Writers for every format that ``probfs.read`` supports, and the fastest peer readers of each."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from inputs import SHAPES, cache_file, load_input
from scipy.sparse import issparse

#: Added to the values in every format but h5ad, because some formats treat zero as missing.
VALUE_OFFSET = 8


def generate_names(prefix, count):
    return [f"{prefix}{index}" for index in range(count)]


def _format_rows(row_names, values, separator="\t", cell_format="%.4f"):
    template = separator.join(["%s", *[cell_format] * values.shape[1]])
    return [template % (name, *row.tolist()) for name, row in zip(row_names, values, strict=True)]


def _format_table(X, labels, samples, genes):
    row_names = map(",".join, zip(samples, labels, strict=True))
    return [",".join(["sample", "label", *genes]), *_format_rows(row_names, X, ",")]


def _format_arff(X, labels, samples, genes):
    return [
        "@relation study",
        "@attribute id string",
        f"@attribute label {{{','.join(sorted(set(labels)))}}}",
        *(f"@attribute {gene} numeric" for gene in genes),
        "@data",
        *_format_table(X, labels, samples, genes)[1:],
    ]


def _format_gct(X, labels, samples, genes):
    header = ["#1.2", f"{len(genes)}\t{len(samples)}", "\t".join(["Name", "Description", *samples])]
    return header + _format_rows((f"{gene}\tna" for gene in genes), X.T)


def _format_res(X, labels, samples, genes):
    header = ["Description\tAccession\t" + "\t\t".join(samples), "\t" + "\t\t".join(samples), str(len(genes))]
    return header + _format_rows((f"na\t{gene}" for gene in genes), X.T, cell_format="%.4f\tP")


def _format_geo(X, labels, samples, genes):
    return [
        "!Series_title\tA simulated study",
        "\t".join(["!Sample_geo_accession", *samples]),
        "\t".join(["!Sample_characteristics_ch1", *(f"label: {label}" for label in labels)]),
        "!series_matrix_table_begin",
        "\t".join(["ID_REF", *samples]),
        *_format_rows(genes, X.T),
        "!series_matrix_table_end",
    ]


def _format_maxquant(X, labels, samples, genes):
    columns = ["Protein IDs", "Majority protein IDs", *(f"LFQ intensity {sample}" for sample in samples)]
    return ["\t".join(columns), *_format_rows((f"{gene}\t{gene}" for gene in genes), X.T)]


def _write_text(format_lines, path, X, labels, samples, genes):
    path.write_text("\n".join(format_lines(X + VALUE_OFFSET, labels, samples, genes)) + "\n")


def _write_excel(path, X, labels, samples, genes):
    pd.DataFrame(X.T + VALUE_OFFSET, genes, samples).round(4).to_excel(path, index_label="gene")


def _write_h5ad(path, X, labels, samples, genes):
    import anndata

    obs = pd.DataFrame({"label": pd.Categorical(labels)}, samples)
    anndata.AnnData(X if issparse(X) else np.asarray(X), obs, pd.DataFrame(index=genes)).write_h5ad(path)


def _read_text(path, shape, engine, sep="\t", skiprows=1, value_columns=slice(2, None), genes_in_rows=True):
    skiprows = skiprows(shape) if callable(skiprows) else skiprows
    frame = pd.read_csv(path, sep=sep, skiprows=skiprows, header=None, engine=engine, on_bad_lines="skip")
    row_count = shape[1] if genes_in_rows else shape[0]
    X = frame.iloc[:row_count, value_columns].to_numpy(float)
    return X.T if genes_in_rows else X


def _read_excel(path, shape):
    return pd.read_excel(path, index_col=0).to_numpy().T


def _read_h5ad(path, shape):
    import anndata

    return anndata.read_h5ad(path).X


class FileFormat(NamedTuple):
    """``peer_readers`` maps a peer's name to its module and its function of ``(path, shape)``."""

    suffix: str
    write_file: Callable
    peer_readers: dict
    input_names: tuple


def _define_text_format(suffix, format_lines, **layout):
    peer_readers = {
        "read_csv with pyarrow": ("pyarrow", partial(_read_text, engine="pyarrow", **layout)),
        "read_csv": ("pandas", partial(_read_text, engine="c", **layout)),
    }
    # The other inputs would take gigabytes as text.
    return FileFormat(
        suffix, partial(_write_text, format_lines), peer_readers, ("small", "usual", "large", "tall")
    )


FORMATS = {
    "table": _define_text_format("csv", _format_table, sep=",", genes_in_rows=False),
    "arff": _define_text_format(
        "arff", _format_arff, sep=",", skiprows=lambda shape: shape[1] + 4, genes_in_rows=False
    ),
    "gct": _define_text_format("gct", _format_gct, skiprows=3),
    "res": _define_text_format("res", _format_res, skiprows=3, value_columns=slice(2, None, 2)),
    "geo": _define_text_format("geo.txt", _format_geo, skiprows=5, value_columns=slice(1, None)),
    "maxquant": _define_text_format("maxquant.txt", _format_maxquant),
    "excel": FileFormat("xlsx", _write_excel, {"read_excel": ("openpyxl", _read_excel)}, ("small", "usual")),
    "h5ad": FileFormat("h5ad", _write_h5ad, {"read_h5ad": ("anndata", _read_h5ad)}, tuple(SHAPES)),
}


def cache_input_file(input_name, format_name=None):
    """Return the path of an input in a format. The default is "table" where it is available, and else "h5ad"."""
    file_format = FORMATS[format_name or ("table" if input_name in FORMATS["table"].input_names else "h5ad")]

    def write_file(path):
        X, y = load_input(input_name)
        labels = [f"type{code}" for code in y]
        file_format.write_file(
            path, X, labels, generate_names("s", X.shape[0]), generate_names("g", X.shape[1])
        )

    return cache_file(f"{input_name}.{file_format.suffix}", write_file)

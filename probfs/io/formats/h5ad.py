"""AnnData, in memory or in an h5ad file. A file is read by element, since anndata's reader loads every layer."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from probfs.data.annotations.cells import format_cell
from probfs.data.annotations.names import find_duplicate_names, number_duplicate_names
from probfs.data.dataset import Dataset
from probfs.io.assembly import build_dataset
from probfs.io.decoding.files import GZIP_SIGNATURE, Head, read_chunks
from probfs.io.formats.format import Format
from probfs.io.limits import check_cell_count
from probfs.io.options import Options
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import StoredMatrix


class H5AD(Format):
    """An h5ad file. Only the requested matrix is read, with ``obs`` and its ``var``."""

    name = "h5ad"

    def recognises(self, head: Head) -> bool:
        return head.content.startswith(b"\x89HDF")

    def load(self, path: Path, options: Options) -> Dataset:
        with _open_h5ad(path) as file:
            key, note = _choose_matrix(path, options.layer, _list_matrices(file))
            obs = _read_table(file, "obs", path)
            var = _read_table(file, "raw/var" if key == "raw/X" else "var", path)
            X = _read_matrix(file, key, (len(obs), len(var)), path)
        duplicates = find_duplicate_names(_format_column(obs.index)) if options.samples else []
        if duplicates:
            raise InputError(
                f"{path} repeats the sample ID {format_list(duplicates)}, so no sheet can be joined. "
                "Give each sample a unique ID in obs_names."
            )
        return _convert_elements(path, X, obs, var, note)


def convert_anndata(adata: Any, layer: str | None) -> Dataset:
    """Convert an AnnData's ``X``, one of its layers, or ``"raw"`` to a Dataset. The AnnData is unchanged."""
    matrices = {"X": adata.X, **{f"layers/{name}": X for name, X in adata.layers.items() if name}}
    matrices["raw/X"] = None if adata.raw is None else adata.raw.X
    key, note = _choose_matrix("the AnnData", layer, [key for key, X in matrices.items() if X is not None])
    # A backed matrix is still on disk.
    X = matrices[key].to_memory() if hasattr(matrices[key], "to_memory") else matrices[key]
    var = adata.raw.var if key == "raw/X" else adata.var
    return _convert_elements("the AnnData", X, adata.obs, var, note)


def _choose_matrix(source: object, layer: str | None, keys: list[str]) -> tuple[str, str]:
    """Return the key of the requested matrix, and a note on the choice."""
    keys_by_layer = {key.removeprefix("layers/"): key for key in keys if key != "raw/X"}
    if "raw/X" in keys:
        keys_by_layer["raw.X" if "raw" in keys_by_layer else "raw"] = "raw/X"
    key = keys_by_layer.pop(layer or "X", None)
    choices = f"{format_argument('layer')} with one of {format_list(keys_by_layer, 20)}"
    if key is None:
        remedy = f"Pass {choices}" if keys_by_layer else "Save it with its values"
        raise InputError(f"There is no matrix {layer or 'X'!r} in {source}. {remedy}.")
    alternatives = f" For another matrix, pass {choices}." if keys_by_layer else ""
    return key, f"The values are {key!r} of {source}.{alternatives}"


def _convert_elements(
    source: object, X: StoredMatrix, obs: pd.DataFrame, var: pd.DataFrame, note: str
) -> Dataset:
    sample_ids = _format_column(obs.index)
    feature_names = _format_column(var.index)
    X = _convert_to_float(X, source)
    values = X.data if sparse.issparse(X) else X
    if values.size and any(np.isinf(extremum.reduce(values, axis=None)) for extremum in (np.fmin, np.fmax)):
        rows, columns = (abs(X) == np.inf).nonzero()
        raise InputError(
            f"In {source}, sample {sample_ids[rows[0]]!r} has an infinite {feature_names[columns[0]]!r}. "
            "Correct it, or make it NaN if the value is missing."
        )
    notes = [note]
    # Cells of different batches can share a barcode.
    duplicates = find_duplicate_names(sample_ids)
    if duplicates:
        notes.append(f"Samples that share an ID are numbered in order: {format_list(duplicates)}.")
    return build_dataset(
        source,
        X,
        number_duplicate_names(sample_ids),
        feature_names,
        annotations=[(str(heading), _format_column(cells)) for heading, cells in obs.items()],
        feature_annotations=[(str(heading), _format_column(cells)) for heading, cells in var.items()],
        notes=notes,
    )


def _convert_to_float(X: StoredMatrix, source: object) -> StoredMatrix:
    """Convert a matrix to the smallest float type that represents its dtype. A sparse one stays sparse."""
    X = X if sparse.issparse(X) else np.asarray(X)
    if X.dtype.kind not in "fiub" or 0 in X.shape:
        remedy = f"Pass another {format_argument('layer')}."
        raise InputError(f"There are no numbers in {source}: its matrix is {X.shape} {X.dtype}. {remedy}")
    dtype = np.result_type(X.dtype, np.float32)
    if sparse.issparse(X):
        return (sparse.csc_array if X.format == "csc" else sparse.csr_array)(X, dtype=dtype)
    return X.astype(dtype, copy=False)


def _format_column(cells: pd.Series | pd.Index) -> list[str]:
    """Return the cells as text, empty where missing."""
    if pd.api.types.infer_dtype(cells, skipna=False) == "string" and not cells.hasnans:
        return list(map(str.strip, cells.tolist()))
    codes, levels = pd.factorize(cells)
    texts = [
        level.decode(errors="replace") if isinstance(level, bytes) else format_cell(level)
        for level in np.asarray(levels)
    ]
    return np.array([*texts, ""], dtype=object)[codes].tolist()


@contextmanager
def _open_h5ad(path: Path) -> Iterator[Any]:
    """Open a plain or gzipped file with h5py, and convert any error in the block to InputError."""
    try:
        import anndata.io
        import h5py
    except ImportError as error:
        raise InputError(
            f"Reading {path} needs anndata 0.11 or later ({error}). From the checkout of probfs, run: "
            'pip install ".[h5ad]"'
        ) from None
    try:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning))
            source: Any = path
            if stack.enter_context(path.open("rb")).read(2) == GZIP_SIGNATURE:
                # HDF5 needs random access, so the content is decompressed to a temporary file.
                source = stack.enter_context(tempfile.TemporaryFile())
                source.writelines(read_chunks(path))
            file = stack.enter_context(h5py.File(source, "r"))
            if "obs" not in file or "var" not in file:
                raise InputError(
                    f"{path} is HDF5 but not h5ad: it holds {format_list(file)}, and no obs and var. "
                    "Convert it, as scanpy.read_10x_h5(...).write_h5ad(...) does for 10x files."
                )
            yield file
    except InputError:
        raise
    except MemoryError:
        raise InputError(f"{path} does not fit in memory. Keep fewer samples, or store it sparse.") from None
    except Exception as error:  # h5py and anndata raise errors of many types for a corrupt file.
        raise InputError(
            f"{path} is a truncated or corrupt h5ad file, or one from a newer anndata ({error}). "
            "Copy it again, or upgrade anndata."
        ) from None


def _get_element(file: Any, key: str) -> Any:
    """Return an HDF5 group or dataset, or None. Before anndata 0.7, ``raw/X`` was named ``raw.X``."""
    return file.get(key, file.get(key.replace("raw/", "raw.")))


def _list_matrices(file: Any) -> list[str]:
    keys = ["X", *(f"layers/{name}" for name in file.get("layers", ())), "raw/X"]
    elements = {key: _get_element(file, key) for key in keys}
    return [key for key, X in elements.items() if X is not None and X.attrs.get("encoding-type") != "null"]


def _read_table(file: Any, key: str, path: Path) -> pd.DataFrame:
    from anndata.io import read_elem

    element = _get_element(file, key)
    check_cell_count(_get_max_size(element), path)
    if hasattr(element, "keys"):
        return pd.DataFrame(read_elem(element))
    # Before anndata 0.7, a table was a record array, and its categories were in uns.
    table = pd.DataFrame(element[()])
    for name in table.columns[1:]:
        categories = file.get(f"uns/{name}_categories")
        if categories is not None and table[name].dtype.kind in "iu" and table[name].max() < categories.size:
            table[name] = pd.Categorical.from_codes(table[name], pd.Series(categories[()]).astype(object))
    return table.set_index(table.columns[0])


def _read_matrix(file: Any, key: str, expected_shape: tuple[int, int], path: Path) -> StoredMatrix:
    from anndata.io import read_elem

    element = _get_element(file, key)
    is_sparse = hasattr(element, "keys")
    shape = element.attrs.get("shape", element.attrs.get("h5sparse_shape")) if is_sparse else element.shape
    if tuple(shape) != expected_shape:
        raise InputError(
            f"{path}: {key!r} is {' x '.join(map(str, shape))}, but there are {expected_shape[0]:,} samples "
            f"and {expected_shape[1]:,} features. Write the file again with anndata."
        )
    check_cell_count(_get_max_size(element), path)
    X = read_elem(element)
    if sparse.issparse(X):
        # An invalid index would make compiled loops read out of bounds.
        X.check_format(full_check=True)
    return X


def _get_max_size(element: Any) -> int:
    """Return the declared size of the largest array within an element."""
    if hasattr(element, "keys"):
        return max(map(_get_max_size, element.values()), default=0)
    return element.size or 0

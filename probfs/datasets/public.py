"""Loading of a public study from a local directory, from the cache, or by download."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from probfs.data.dataset import Dataset
from probfs.datasets.catalog import STUDIES
from probfs.runtime.errors import InputError
from probfs.runtime.validation import check_choice

BASE_URL = (
    "https://raw.githubusercontent.com/ramhiser/datamicroarray/a95f6f68ed3debf48ee54f198435fa12aa655b16/data/"
)


def load(name: str, folder: str | os.PathLike[str] | None = None) -> Dataset:
    """Load a public microarray study, with its values as published.

    The file ``NAME.RData`` is read from ``$PROBFS_DATA`` or ``$PROBFS_DATA/data/microarray`` if it exists there.
    Otherwise it is downloaded once, to the user's cache directory. Its hash is always verified.

    Parameters
    ----------
    name : str
        A key of `STUDIES`, such as "golub".
    folder : path, optional
        The directory to search instead of ``$PROBFS_DATA``. If it is given, nothing is downloaded.

    Returns
    -------
    Dataset
        ``notes`` contains the attribution. If the paper has a test set, ``annotations["set"]`` is "train" or
        "test". Unnamed samples and features are numbered from 1.

    Raises
    ------
    InputError
        If ``name`` is unknown, or the file is corrupt or unavailable.
    """
    import rdata

    check_choice("The study", name, STUDIES)
    study = STUDIES[name]
    path = _fetch_file(f"{name}.RData", study.sha256, folder)
    contents = rdata.read_rda(path, default_encoding="ascii")[name]
    sample_ids = _get_axis_names(contents["x"], axis=0, default_prefix="")
    feature_names = _get_axis_names(contents["x"], axis=1, default_prefix="V")
    annotations = pd.DataFrame(index=sample_ids)
    if study.n_test:
        annotations["set"] = np.where(np.arange(len(sample_ids)) < study.n_test, "test", "train")
    return Dataset(
        X=np.array(contents["x"], np.float64, order="C"),
        y=np.array([str(label) for label in contents["y"]], object),
        feature_names=feature_names,
        sample_ids=sample_ids,
        annotations=annotations,
        feature_annotations=pd.DataFrame(index=feature_names),
        label="class",
        notes=[study.credit, f"The values are {study.value_scale}."],
        source=name,
    )


def _fetch_file(filename: str, sha256: str, directory: str | os.PathLike[str] | None) -> Path:
    """Return the path of a copy of ``filename`` with the hash ``sha256``. Download only if ``directory`` is None."""
    import pooch

    local_directory = (os.environ.get("PROBFS_DATA") or None) if directory is None else directory
    if local_directory is not None:
        for path in (Path(local_directory, filename), Path(local_directory, "data", "microarray", filename)):
            if os.path.lexists(path):
                _verify_hash(path, sha256)
                return path
    if directory is not None:
        raise InputError(f"{directory} does not contain {filename}. Omit folder to download it.")
    # pooch replaces a corrupt cached copy, and discards a failed download.
    cache_directory = pooch.os_cache("probfs")
    try:
        return Path(pooch.retrieve(BASE_URL + filename, sha256, filename, cache_directory))
    except (OSError, ValueError) as error:
        # pooch raises ValueError for a hash mismatch. Errors from requests are OSErrors, and some are both.
        cause = error if isinstance(error, OSError) else "the response is corrupt (SHA-256 mismatch)"
        raise InputError(
            f"Cannot download {BASE_URL}{filename} to {cache_directory}: {cause}. "
            f"Retry, or set PROBFS_DATA to a directory that contains {filename}."
        ) from None


def _verify_hash(path: Path, sha256: str) -> None:
    import pooch

    try:
        actual_sha256 = pooch.file_hash(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Replace or remove it.") from None
    if actual_sha256 != sha256:
        raise InputError(f"{path} is corrupt (SHA-256 mismatch). Replace it with {BASE_URL}{path.name}")


def _get_axis_names(matrix: Any, axis: int, default_prefix: str) -> list[str]:
    """Return the names along ``axis`` of a matrix from rdata: a DataFrame, an xarray DataArray or an ndarray."""
    if isinstance(matrix, pd.DataFrame):
        return [str(name) for name in matrix.axes[axis]]
    default_names = (f"{default_prefix}{number}" for number in range(1, matrix.shape[axis] + 1))
    return [str(name) for name in getattr(matrix, "indexes", {}).get(f"dim_{axis}", default_names)]

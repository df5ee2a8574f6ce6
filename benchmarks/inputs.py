"""Simulated inputs of typical shapes, with 10 marker features for each class."""

import os
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

#: Holds about 4 GB of generated files. Delete it after changing a generator.
CACHE_DIRECTORY = Path(
    os.environ.get("PROBFS_BENCHMARK_FILES", Path(tempfile.gettempdir(), "probfs-benchmarks"))
)
SHAPES = {
    "small": (40, 500),
    "usual": (100, 10_000),
    "large": (1000, 60_000),
    "wide": (500, 450_000),
    "tall": (20_000, 500),
    "sparse": (100_000, 20_000),
}
_MARKER_COUNT = 10
_CELL_TYPE_COUNT = 8
_SPARSE_DENSITY = 0.03


class Input(NamedTuple):
    X: Any
    y: np.ndarray

    @property
    def nbytes(self):
        arrays = (self.X.data, self.X.indices, self.X.indptr) if sparse.issparse(self.X) else (self.X,)
        return sum(array.nbytes for array in arrays)

    def count_markers(self, columns):
        return np.isin(columns, _choose_markers(self.X.shape[1], self.y.max() + 1)).sum()


@lru_cache(1)
def load_input(name):
    """Return the input with a name in SHAPES. "wide" is a float32 memory map, and "sparse" holds counts."""
    shape = SHAPES[name]
    if name == "wide":
        path = cache_file("wide.npy", lambda path: simulate_dense(*shape, dtype=np.float32, path=path))
        return Input(np.load(path, mmap_mode="r"), np.arange(shape[0]) % 2)
    if name == "sparse":
        path = cache_file(
            "sparse.npz", lambda path: sparse.save_npz(path, simulate_cells(*shape).X, compressed=False)
        )
        return Input(sparse.load_npz(path), np.arange(shape[0]) % _CELL_TYPE_COUNT)
    return simulate_dense(*shape)


def cache_file(filename, write_file):
    """Return the path of a file in CACHE_DIRECTORY. If it does not exist, ``write_file(path)`` creates it."""
    path = CACHE_DIRECTORY / filename
    if not path.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        temporary_path = CACHE_DIRECTORY / f"partial-{filename}"
        write_file(temporary_path)
        temporary_path.rename(path)
    return path


def simulate_dense(sample_count, feature_count, dtype=np.float64, path=None):
    """Return normal values for two classes, in memory or in a memory map at ``path``."""
    rng = np.random.default_rng(0)
    shape = sample_count, feature_count
    X = np.empty(shape, dtype) if path is None else np.lib.format.open_memmap(path, "w+", dtype, shape)
    y = np.arange(sample_count) % 2
    markers = _choose_markers(feature_count, 2)
    for row, label in zip(X, y, strict=True):
        row[:] = rng.standard_normal(feature_count, dtype)
        row[markers[label]] += 1
    return Input(X, y)


def simulate_cells(cell_count, gene_count):
    """Return sparse float32 single-cell counts with log-normal gene expression rates."""
    rng = np.random.default_rng(0)
    y = np.arange(cell_count) % _CELL_TYPE_COUNT
    rates = np.tile(rng.lognormal(0, 1.5, gene_count), (_CELL_TYPE_COUNT, 1))
    rates *= 1.1 * _SPARSE_DENSITY / rates.mean()
    for label, markers in enumerate(_choose_markers(gene_count, _CELL_TYPE_COUNT)):
        rates[label, markers] += 1
    blocks = []
    for labels in np.array_split(y, 1 + cell_count // 2000):
        # A gene's total in a class is Poisson, and each molecule is assigned to a random cell of that class.
        rows = []
        columns = []
        for label in range(_CELL_TYPE_COUNT):
            class_rows = np.flatnonzero(labels == label).astype(np.int32)
            counts = rng.poisson(rates[label] * len(class_rows))
            columns.append(np.repeat(np.arange(gene_count, dtype=np.int32), counts))
            rows.append(rng.choice(class_rows, counts.sum()))
        coordinates = np.concatenate(rows), np.concatenate(columns)
        ones = np.ones(len(coordinates[0]), np.float32)
        blocks.append(sparse.csr_array((ones, coordinates), (len(labels), gene_count)))
    return Input(sparse.vstack(blocks, format="csr"), y)


def _choose_markers(feature_count, class_count):
    """Return the marker columns, with one row for each class."""
    return np.random.default_rng(1).choice(feature_count, (class_count, _MARKER_COUNT), replace=False)

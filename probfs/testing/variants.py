"""Equivalent representations of the same data, for invariance laws."""

import tempfile
from collections.abc import Callable

import numpy as np
from scipy import sparse

from probfs.runtime.types import Array, ArrayLike, Floats, Ints, Mask

#: Functions that change the storage format of an integer-valued matrix, but not its values.
STORAGE_CONVERTERS: dict[str, Callable[[Floats], ArrayLike]] = {
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
    "float32": lambda X: X.astype(np.float32),
    "integer": lambda X: X.astype(np.int64),
    "fortran": np.asfortranarray,
}


def create_storage_variants(counts: Floats) -> dict[str, ArrayLike]:
    """Return ``counts``, which are integers from 0 to 255, in each storage format that an estimator accepts."""
    import pandas as pd

    with tempfile.TemporaryFile() as file:
        file.write(counts.tobytes())
        file.flush()
        memory_map = np.memmap(file, counts.dtype, "r", shape=counts.shape)
    return {name: convert(counts) for name, convert in STORAGE_CONVERTERS.items()} | {
        "uint8": counts.astype(np.uint8),
        "csr_matrix of float32": sparse.csr_matrix(counts, dtype=np.float32),
        "memory map": memory_map,
        "DataFrame": pd.DataFrame(counts.astype(int)).add_prefix("x"),
    }


def convert_to_counts(X: Floats) -> Floats:
    """Map standardised values to integers below 256, of which about half are zero."""
    return np.floor(40 * X.clip(0, 6))


def convert_to_class_names(y: Ints) -> Array:
    """Map the codes of up to four classes to names whose sorted order is the reverse of that of the codes."""
    return np.array(["normal", "CML", "AML", "ALL"])[y]


def compute_comembership(codes: Array) -> Mask:
    """Return whether each pair of samples shares a cell. The result does not depend on the numbering of cells."""
    return codes[:, None] == codes[None]

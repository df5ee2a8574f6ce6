"""Type aliases of the arrays that pass between layers."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

#: A numpy array or a scipy CSR or CSC array, never a lazy view. scipy ships no types.
StoredMatrix: TypeAlias = Any
#: Whatever scikit-learn accepts as ``X`` or ``y``: arrays, lists, DataFrames and Series.
ArrayLike: TypeAlias = Any
Seed: TypeAlias = int | np.random.Generator | None

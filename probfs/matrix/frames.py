"""Conversion of other libraries' DataFrames to pandas."""

import narwhals as nw

from probfs.runtime.errors import InputError
from probfs.runtime.types import ArrayLike


def convert_to_pandas(X: ArrayLike) -> ArrayLike:
    """Return a polars, pyarrow or similar table as a pandas DataFrame; anything else unchanged."""
    if hasattr(X, "column_names") and hasattr(X, "to_pandas"):  # narwhals takes no pyarrow RecordBatch.
        return X.to_pandas()
    if nw.dependencies.is_polars_lazyframe(X):
        X = X.collect()
    if hasattr(X, "iloc") or not nw.dependencies.is_into_dataframe(X):
        return X
    import pandas as pd

    try:
        frame = nw.from_native(X, eager_only=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"X has more than one column of the same name. Keep one of each. {error}") from None
    # to_pandas would need pyarrow, which polars does not install.
    return pd.DataFrame({column.name: column.to_numpy() for column in frame.iter_columns()})

"""Size limits on input files."""

from probfs.runtime.errors import InputError

# The cells of a dense matrix, or the stored values of a sparse one: 16 GB as float64.
_MAX_CELL_COUNT = 2_000_000_000
# The decompressed size of a text file or a workbook.
_MAX_BYTE_COUNT = 16 * 2**30
# Tables that are nearly all zeros have a ratio of about 100.
_MAX_COMPRESSION_RATIO = 400
# Up to this decompressed size, any compression ratio is accepted.
_MAX_UNCHECKED_BYTE_COUNT = 2**28


def check_cell_count(cell_count: int, source: object) -> None:
    """Raise an InputError if a matrix would exceed the limit. Call this before allocating it."""
    if cell_count > _MAX_CELL_COUNT:
        raise InputError(
            f"{source} has {cell_count:,} cells, and the limit is {_MAX_CELL_COUNT:,}. "
            "Keep fewer samples or features, or save it as a sparse h5ad file."
        )


def check_byte_count(decompressed_size: int, stored_size: int, source: object) -> None:
    """Raise an InputError if the decompressed size or the compression ratio exceeds its limit."""
    if decompressed_size > _MAX_BYTE_COUNT:
        raise InputError(
            f"{source} holds over {_MAX_BYTE_COUNT / 2**30:g} GiB, which is the limit. "
            "Keep fewer samples or features, or save it as an h5ad file."
        )
    if decompressed_size > max(_MAX_UNCHECKED_BYTE_COUNT, _MAX_COMPRESSION_RATIO * stored_size):
        raise InputError(
            f"{source} expands to over {_MAX_COMPRESSION_RATIO} times its size, which is the limit. "
            "If it is a valid table, decompress it first."
        )

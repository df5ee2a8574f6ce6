"""Reading of plain and gzipped files as bytes or lines."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from probfs.io.limits import check_byte_count
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError

GZIP_SIGNATURE = b"\x1f\x8b"
_BUFFER_SIZE = 2**18
_HEAD_SIZE = 2**16


@attrs.frozen
class Head:
    r"""The decompressed start of a file, by which its format is recognised.

    Attributes
    ----------
    path : Path
    content : bytes
        The first 64 KiB.
    text : str
        ``content`` decoded, with ``\n`` line terminators, no byte-order mark, and invalid bytes replaced.
    """

    path: Path
    content: bytes
    text: str


class _BoundedGzipFile(gzip.GzipFile):
    """A gzip stream that enforces the size limits during decompression."""

    fileobj: io.BufferedReader

    def read1(self, size: int = -1) -> bytes:
        chunk = super().read1(size)
        check_byte_count(self.tell(), self.fileobj.tell(), self.name)
        return chunk


def read_lines(path: Path, encoding: str) -> list[str]:
    """Return the lines without terminators or a byte-order mark. The last is empty after a final terminator."""
    lines = [""]
    with _open_file(path, encoding) as stream:
        text = io.TextIOWrapper(stream, encoding)
        # Splitting chunks of whole lines is twice as fast as iterating over the lines.
        for chunk in iter(lambda: text.read(_BUFFER_SIZE) + text.readline(), ""):
            if "\0" in chunk:  # The scanner uses this character as its line terminator.
                line_number = len(lines) + chunk.count("\n", 0, chunk.index("\0"))
                raise UnicodeError(f"line {line_number:,} holds a zero byte")
            lines[-1:] = chunk.split("\n")
    lines[0] = lines[0].removeprefix("\ufeff")
    return lines


def read_head(path: Path, encoding: str) -> Head:
    """Return the start of a file."""
    # The size limit of a text file does not apply to every format.
    with _open_file(path, encoding, checks_size=False) as stream:
        content = stream.read(_HEAD_SIZE)
        text = io.StringIO(content.decode(encoding, "replace"), newline=None).read()
    return Head(path, content, text.removeprefix("\ufeff"))


def read_chunks(path: Path) -> Iterator[bytes]:
    """Yield the decompressed content in chunks."""
    with _open_file(path) as stream:
        yield from iter(stream.read1, b"")


@contextmanager
def _open_file(path: Path, encoding: str = "utf-8", *, checks_size: bool = True) -> Iterator[Any]:
    """Open a plain or gzipped file, and convert the block's I/O and decoding errors to InputError."""
    try:
        with io.BufferedReader(io.FileIO(path), _BUFFER_SIZE) as file:
            if checks_size:
                check_byte_count(path.stat().st_size, path.stat().st_size, path)
            yield _BoundedGzipFile(fileobj=file) if file.peek().startswith(GZIP_SIGNATURE) else file
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is a truncated or corrupt gzip file. Download or copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Pass a readable file.") from None
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{path} is not {encoding} text ({getattr(error, 'reason', error)}). Pass its encoding, such as "
            f"{format_argument('encoding', 'cp1252')} or {format_argument('encoding', 'utf-16')}, or save it "
            "as UTF-8. If it is an archive or another binary file, extract it or save the table as CSV."
        ) from None

"""Writing of result files: all or none, and never over existing ones."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from probfs.runtime.arguments import format_argument
from probfs.runtime.atomic_write import publish_file
from probfs.runtime.errors import InputError, format_list

_RESULT_NAMES = ("features.csv", "predictions.csv", "result.json", "panel.json", "report.html")
_FORMULA_START = re.compile(r"\s*[=+@-]|[\t\r]")
# A spreadsheet does not evaluate a signed number, or a bare sign such as a receptor status.
_SIGNED_NUMBER = re.compile(r"[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)?")


def find_unused_path(stem: str) -> Path:
    """Return the first of ``stem``, ``stem-2``, ... that does not exist in the working directory."""
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))


def check_output_directory(directory: Path, names: Iterable[str] = ()) -> None:
    """Raise an InputError unless results can be written to ``directory``. Nothing is created.

    It need not exist, and may hold unrelated files, but neither ``names`` nor the results of ``select``.
    """
    try:
        parent = next(path for path in [directory, *directory.parents] if path.is_symlink() or path.exists())
    except OSError as error:
        raise _build_write_error(directory, error.strerror) from None
    if not parent.is_dir():
        raise _build_write_error(directory, f"{parent} is a file, not a directory")
    if not os.access(parent, os.W_OK | os.X_OK):
        raise _build_write_error(directory, f"no permission to write in {parent}")
    all_names = dict.fromkeys([*_RESULT_NAMES, *names])
    existing_names = [name for name in all_names if os.path.lexists(directory / name)]
    if existing_names:
        raise _build_write_error(directory, f"it already holds results ({format_list(existing_names)})")


def write_results(directory: Path, files: Mapping[str, str | bytes]) -> None:
    """Write each named content to ``directory``, with text as UTF-8. An error or Ctrl-C undoes every change."""
    check_output_directory(directory, files)
    try:
        with ExitStack() as rollback:
            for path in (*reversed(directory.parents), directory):
                if not path.exists():
                    rollback.callback(_remove_empty_directory, path)
                    path.mkdir(exist_ok=True)
            # Staging ensures that even a killed process leaves no partial file.
            with TemporaryDirectory(dir=directory, prefix=".partial-") as staging:
                for name, content in files.items():
                    Path(staging, name).write_bytes(content.encode() if isinstance(content, str) else content)
                _publish_files(Path(staging), directory, files, rollback)
            rollback.pop_all()
    except OSError as error:
        raise _build_write_error(directory, error.strerror) from None


def format_csv(frame: pd.DataFrame) -> str:
    """Format a table as CSV without its index. Text that a spreadsheet would evaluate gets a leading apostrophe."""
    output = frame.rename(columns=_escape_formula)
    for index, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            output.isetitem(index, pd.array(list(map(_escape_formula, frame.iloc[:, index])), dtype=object))
    return output.to_csv(index=False, lineterminator="\n")


def _escape_formula(cell: object) -> object:
    is_formula = isinstance(cell, str) and _FORMULA_START.match(cell) and not _SIGNED_NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _publish_files(staging: Path, directory: Path, names: Iterable[str], rollback: ExitStack) -> None:
    published_paths: list[Path] = []
    rollback.callback(_remove_files, published_paths)
    for name in names:
        # Recorded before it is created, so that a Ctrl-C between the two steps still removes it.
        published_paths.append(directory / name)
        try:
            publish_file(staging / name, directory / name)
        except FileExistsError:  # Another process created this file after the check, so it is kept.
            published_paths.pop()
            raise


def _remove_files(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def _remove_empty_directory(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()


def _build_write_error(directory: Path, cause: str | None) -> InputError:
    remedy = f"Pass another {format_argument('output_directory')}."
    return InputError(f"Cannot write results to {directory}: {cause}. {remedy}")

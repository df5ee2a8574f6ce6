"""Console output: messages, warnings, tables and progress bars."""

import logging
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from probfs.runtime.caution import Caution, CautionWarning

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_message(message: object, *, stderr: bool = False, style: str | None = None) -> None:
    """Print one message without wrapping it."""
    Console(stderr=stderr, soft_wrap=True).print(_escape_text(message), style=style)


def print_notes(notes: Iterable[str]) -> None:
    """Print the reader's notes on how a file was parsed."""
    for note in notes:
        print_message(note, style="dim")


def print_cautions(cautions: Iterable[Caution], *, stderr: bool = False) -> None:
    """Print each caution with the text that the report and ``result.json`` have."""
    for caution in cautions:
        print_message(f"Warning: {caution}", stderr=stderr, style="yellow")


def print_table(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print a table. Long cells are wrapped, never truncated."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(_escape_text(heading), overflow="fold")
    for row in rows:
        table.add_row(*(_escape_text(f"{cell:.3g}" if isinstance(cell, float) else cell) for cell in row))
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(table)


def format_preprocessing(value_kind: str, steps: Iterable[object]) -> str:
    """Format the detected kind of values and the preprocessing steps."""
    return f"The values look like {value_kind}. Preprocessing: {', '.join(map(str, steps)) or 'none'}."


def track_with_progress_bar(steps: Iterable[Any], description: str, total: int) -> Iterable[Any]:
    """Iterate over ``steps`` with a progress bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    return track(steps, description, total, console=console, transient=True, disable=not console.is_terminal)


@contextmanager
def record_cautions() -> Iterator[list[Caution]]:
    """Convert the block's warnings to cautions, except each `CautionWarning`, which its result already lists."""
    cautions: list[Caution] = []
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("ignore", CautionWarning)
        yield cautions
    # Folds finish in any order, and repeat a message with different numbers.
    distinct_cautions: dict[str, Caution] = {}
    for message, category in sorted((str(record.message), record.category.__name__) for record in records):
        distinct_cautions.setdefault(_remove_digits(message), Caution(category, message))
    cautions.extend(distinct_cautions.values())


def install_console_handler() -> None:
    """Send warnings and the package's log records to standard error."""
    handler = _ConsoleHandler()
    warnings.showwarning = handler.show_warning
    logger = logging.getLogger("probfs")
    logger.handlers = [handler]
    logger.propagate = False
    logger.setLevel(logging.INFO)


class _ConsoleHandler(logging.Handler):
    """Prints each log record and warning once, however many folds emit it."""

    def __init__(self) -> None:
        super().__init__()
        self._printed_keys: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        self._print_once(record.getMessage(), record.getMessage(), "dim")

    def show_warning(self, message: object, *_: object, **__: object) -> None:
        self._print_once(_remove_digits(message), f"Warning: {message}", "yellow")

    def _print_once(self, key: str, message: str, style: str) -> None:
        if key not in self._printed_keys:
            self._printed_keys.add(key)
            print_message(message, stderr=True, style=style)


def _escape_text(text: object) -> Text:
    """Keep user text from being interpreted as rich markup or as a terminal escape sequence."""
    return Text(_CONTROL_CHARACTER.sub("?", str(text)))


def _remove_digits(message: object) -> str:
    return re.sub(r"\d", "", str(message))

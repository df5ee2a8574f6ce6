"""Progress of long loops: not displayed by the Python API, and displayed as progress bars by the CLI."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")

#: Wraps ``(steps, description, total)`` in an iterable of the same steps that displays the progress.
ProgressDisplay: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]

_display: ContextVar[ProgressDisplay | None] = ContextVar("progress_display", default=None)


@contextmanager
def show_progress(display: ProgressDisplay | None) -> Iterator[None]:
    """Send the progress of the loops inside the block to ``display``."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def track_progress(steps: Iterable[T], description: str, total: int) -> Iterable[T]:
    """Return ``steps``, wrapped in the current progress display if there is one."""
    display = _display.get()
    return steps if display is None else display(steps, description, total)

"""The error for input that a user can correct, and the formatting of its messages."""

from collections.abc import Iterable


class InputError(ValueError):
    """Data or settings that cannot be used. The message names the cause and the remedy."""


def format_list(items: Iterable[object], max_count: int = 5) -> str:
    """Quote the first ``max_count`` items for a message: ``'a', 'b' and 3 more``."""
    names = [repr(str(item)) for item in items]
    text = ", ".join(names[:max_count])
    return text if len(names) <= max_count else f"{text} and {len(names) - max_count:,} more"

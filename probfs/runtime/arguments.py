"""How a message names an argument: as a Python parameter, or as the flag of the running command."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

#: Maps ``(name, value)`` to the text of an argument, or to None to keep the Python form.
ArgumentFormatter: TypeAlias = Callable[[str, object], str | None]

_formatter: ContextVar[ArgumentFormatter] = ContextVar("argument_formatter", default=lambda name, value: None)


@contextmanager
def use_argument_formatter(formatter: ArgumentFormatter) -> Iterator[None]:
    """Format the arguments in the block's messages with ``formatter``."""
    token = _formatter.set(formatter)
    try:
        yield
    finally:
        _formatter.reset(token)


def format_argument(name: str, value: object = None) -> str:
    """Format the Python parameter ``name``, with its ``value`` if one is given, for a message.

    Call this while the message is built, never at import. No finished message is searched for parameter names,
    so the user's text in it is never rewritten.
    """
    return _formatter.get()(name, value) or (f"`{name}`" if value is None else f"{name}={value!r}")


def format_parameter(name: str) -> str:
    """Return the flag of the parameter ``name`` in a command, and else ``name``, as the subject of a message."""
    return _formatter.get()(name, None) or name

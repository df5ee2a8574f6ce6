"""The decorator for compiled loops."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from threading import Lock
from typing import Any, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

# These flags allow sums to be vectorised. Full fastmath would also assume that no NaN or infinity occurs,
# and divide inexactly, so that equal ratios of different counts would differ.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}

# Kernels that other kernels cannot call yet, with their Python functions. Registering one imports numba.
_unregistered_kernels: list[tuple[Callable[..., Any], Callable[..., Any]]] = []
_registration_lock = Lock()


def jit(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a serial loop that releases the GIL, so that threads can distribute it over column blocks.

    numba is imported on the first call. Its cache is not invalidated by an edit to a kernel in another file: delete
    ``__pycache__`` after one. ``parallel=True`` is never used, since it aborts under joblib's threads and forks.
    """
    dispatcher: Callable[P, R] | None = None

    @wraps(function)
    def run_kernel(*args: P.args, **kwargs: P.kwargs) -> R:
        nonlocal dispatcher
        if dispatcher is None:
            dispatcher = _create_dispatcher(function, uses_cache=True)
        first_dispatcher = dispatcher
        try:
            return first_dispatcher(*args, **kwargs)
        except Exception:
            # Kernels raise nothing, so this is a corrupt cache file or a failed write, before any side effect.
            # A real typing error occurs again below.
            if not hasattr(first_dispatcher, "recompile"):
                raise
            with suppress(Exception):
                # Discards the cache's index, so that the next process can write a new one.
                first_dispatcher.recompile()
            dispatcher = _create_dispatcher(function, uses_cache=False)
        return dispatcher(*args, **kwargs)

    _unregistered_kernels.append((run_kernel, function))
    return run_kernel


def _create_dispatcher(function: Callable[P, R], *, uses_cache: bool) -> Callable[P, R]:
    numba = _import_numba()
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # Compiled arithmetic does not warn either.
    with _registration_lock:
        while _unregistered_kernels:
            _register_callee(*_unregistered_kernels.pop())
    if uses_cache:
        with suppress(RuntimeError):  # No directory is writable.
            return numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    return numba.njit(nogil=True, **_OPTIONS)(function)


def _register_callee(kernel: Callable[..., Any], function: Callable[..., Any]) -> None:
    from numba.extending import overload

    # Inlining lets the compiler cancel the reference counting around a call.
    options = _OPTIONS | {"forceinline": True}
    overload(kernel, jit_options=options, strict=False)(lambda *args, **kwargs: function)


@cache
def _import_numba() -> Any:
    """Import numba, and log each compilation to explain the delay. A cache hit sends no event."""
    import numba
    from numba.core import event

    class CompileListener(event.Listener):
        def on_start(self, _: object) -> None:
            logging.getLogger("probfs").info("Compiling for this machine. This happens once for each method.")

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", CompileListener())
    return numba

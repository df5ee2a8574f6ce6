"""One budget of threads, so that nested parallel steps never oversubscribe the cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from threading import Lock
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from probfs.runtime.arguments import format_parameter
from probfs.runtime.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_MIN_THREADED_BLAS_SIZE = 2**22

_thread_budget: ContextVar[int | None] = ContextVar("thread_budget", default=None)
_count_cores = cache(joblib.cpu_count)


@cache
def _get_controller(user_api: str) -> ThreadpoolController:
    """Return a controller of one API, since restoring a limit resets every library of its controller."""
    return ThreadpoolController().select(user_api=user_api)


class _SerialBlasLimit:
    """A reference-counted limit of one BLAS thread. The setting is per process, so threads must share it."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._exit_stack = ExitStack()
        self._reference_count = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._reference_count:
                self._exit_stack.enter_context(_get_controller("blas").limit(limits=1))
            self._reference_count += 1

    def __exit__(self, *exception_info: object) -> None:
        with self._lock:
            self._reference_count -= 1
            if not self._reference_count:
                self._exit_stack.close()


_SERIAL_BLAS_LIMIT = _SerialBlasLimit()


def use_serial_blas() -> AbstractContextManager[None]:
    """Limit BLAS to the calling thread inside a ``with`` block."""
    return _SERIAL_BLAS_LIMIT


def get_thread_count(n_jobs: int | None = None) -> int:
    """Resolve ``n_jobs`` to a thread count within the current budget.

    None takes the whole budget: every core at the top level, and one inside a parallel worker.
    Negative numbers count back from the number of cores, as in joblib.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(
            f"{format_parameter('n_jobs')} must be a thread count, or -1 for all cores, not {n_jobs!r}."
        )
    budget = _thread_budget.get()
    if budget is None:
        budget = 1 if joblib.parallel.get_active_backend()[0].nesting_level else _count_cores()
    if n_jobs is None:
        return budget
    return min(budget, n_jobs if n_jobs > 0 else max(1, _count_cores() + 1 + n_jobs))


@contextmanager
def _set_budget(thread_count: int) -> Iterator[None]:
    token = _thread_budget.set(thread_count)
    try:
        yield
    finally:
        _thread_budget.reset(token)


def limit_threads(n_jobs: int | None) -> AbstractContextManager[None]:
    """Limit the code inside a ``with`` block to ``n_jobs`` threads."""
    return _set_budget(get_thread_count(n_jobs))


@contextmanager
def limit_worker_threads(thread_count: int) -> Iterator[None]:
    """Limit one of several parallel fits to ``thread_count``, including scikit-learn's own parallel loops."""
    openmp = _get_controller("openmp")
    with _set_budget(thread_count), joblib.parallel_config("sequential"), openmp.limit(limits=thread_count):
        yield


def limit_blas_threads(value_count: int) -> AbstractContextManager[None]:
    """Allow BLAS threads only for a matrix with a large ``value_count``, and only if the budget exceeds one.

    BLAS threads busy-wait, so on a loaded machine each small product would take milliseconds.
    """
    is_serial = value_count < _MIN_THREADED_BLAS_SIZE or get_thread_count() == 1
    return use_serial_blas() if is_serial else nullcontext()


def map_threads(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """Return ``[function(item) for item in items]``, computed on the threads of the current budget."""
    worker_count = min(get_thread_count(), len(items))
    # BLAS rounding depends on its thread count, so it gets one thread for any worker_count.
    with use_serial_blas() if len(items) > 1 else nullcontext():
        if worker_count <= 1:
            return [function(item) for item in items]
        # joblib's threads poll every 10 ms, which is longer than most of these jobs take.
        with ThreadPoolExecutor(worker_count, initializer=_thread_budget.set, initargs=(1,)) as pool:
            return list(pool.map(function, items))

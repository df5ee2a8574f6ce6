"""Independent fits, such as folds and subsamples, on this machine's threads or on the caller's joblib backend."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import joblib
import sklearn
from sklearn.utils.parallel import Parallel, delayed

from probfs.runtime.cluster import run_on_cluster
from probfs.runtime.progress import show_progress, track_progress
from probfs.runtime.threads import get_thread_count, limit_worker_threads, use_serial_blas

S = TypeVar("S")


def run_parallel(
    calls: Sequence[Callable[[S], Any]], shared: S, description: str, n_jobs: int | None
) -> Iterable[Any]:
    """Yield the result of each ``call(shared)``, in order, under the caller's scikit-learn configuration.

    Without a ``joblib.parallel_config``, ``n_jobs`` calls run concurrently on threads.
    """
    return track_progress(_dispatch_calls(calls, shared, n_jobs), description, len(calls))


def _dispatch_calls(calls: Sequence[Callable[[S], Any]], shared: S, n_jobs: int | None) -> Iterable[Any]:
    backend, configured_job_count = joblib.parallel.get_active_backend(prefer="threads")
    if hasattr(backend, "client"):
        jobs = [partial(_run_with_config, call, sklearn.get_config()) for call in calls]
        return run_on_cluster(jobs, shared, backend)
    threads_per_worker = 1
    if getattr(backend, "supports_sharedmem", False):
        thread_count = get_thread_count((configured_job_count or 1) if n_jobs is None else n_jobs)
        n_jobs = min(thread_count, len(calls))
        if n_jobs <= 1:
            return (_run_call(call, shared) for call in calls)
        threads_per_worker = thread_count // n_jobs
    return_as = "generator" if backend.supports_return_generator else "list"
    parallel = Parallel(n_jobs, prefer="threads", return_as=return_as)
    return parallel(delayed(_run_as_worker)(call, threads_per_worker, shared) for call in calls)


def _run_with_config(call: Callable[[S], Any], config: dict[str, Any], shared: S) -> Any:
    with sklearn.config_context(**config):
        return _run_as_worker(call, 1, shared)


def _run_as_worker(call: Callable[[S], Any], thread_limit: int, shared: S) -> Any:
    with limit_worker_threads(thread_limit):
        return _run_call(call, shared)


def _run_call(call: Callable[[S], Any], shared: S) -> Any:
    # One BLAS thread also keeps rounding, and so results, the same at any n_jobs.
    with show_progress(None), use_serial_blas():
        return call(shared)

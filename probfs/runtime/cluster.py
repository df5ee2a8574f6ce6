"""Jobs on the cluster of joblib's Dask backend.

Jobs are submitted directly to the Dask client, since joblib's dispatcher would resend the data with every job,
lose scattered data when a worker exits, and block indefinitely on a job that crashes its workers.
"""

import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import attrs

_POLL_SECONDS = 2


def run_on_cluster(jobs: Sequence[Callable[[Any], Any]], shared: Any, backend: Any) -> Iterator[Any]:
    """Yield the result of each ``job(shared)``, in order. Each worker fetches ``shared`` once."""
    client = backend.client
    options = {"pure": False} | backend.submit_kwargs
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # Unlike scattered data, a task's result can be recomputed from the scheduler's copy.
        shared_future = client.submit(_Constant(shared), **options)
    futures = deque(client.map(_run_job, list(map(_Constant, jobs)), shared=shared_future, **options))
    try:
        with backend.retrieval_context():
            while futures:
                while not futures[0].done():
                    # Raises if the last worker has exited and no other connects.
                    backend.effective_n_jobs(-1)
                    with suppress(TimeoutError):
                        futures[0].exception(timeout=_POLL_SECONDS)
                yield futures.popleft().result()
    finally:
        client.cancel([shared_future, *futures])


@attrs.frozen(eq=False, repr=False)
class _Constant:
    """A callable that returns ``value``. Dask would traverse a plain argument for keys and futures."""

    value: Any

    def __call__(self) -> Any:
        return self.value


def _run_job(job: _Constant, shared: Any) -> Any:
    return job()(shared)

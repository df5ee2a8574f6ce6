from threading import Barrier, get_ident

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from probfs import InputError
from probfs.runtime import threads
from probfs.runtime.threads import get_thread_count, limit_threads, map_threads, use_serial_blas


@pytest.fixture(autouse=True)
def _patch_core_count(monkeypatch):
    monkeypatch.setattr(threads, "_count_cores", lambda: 4)


def get_blas_thread_counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.mark.parametrize(("n_jobs", "count"), [(None, 4), (3, 3), (9, 4), (-1, 4), (-2, 3), (-9, 1)])
def test_n_jobs_follows_joblib(n_jobs, count):
    assert get_thread_count(n_jobs) == count


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_invalid_n_jobs_is_rejected(n_jobs):
    with pytest.raises(InputError, match="n_jobs"):
        get_thread_count(n_jobs)


def test_a_limit_only_tightens_and_ends_with_its_block():
    with limit_threads(2), limit_threads(-1):
        assert get_thread_count() == 2
    with pytest.raises(KeyError), limit_threads(1):
        raise KeyError
    assert get_thread_count() == 4


def test_map_threads_is_concurrent_ordered_and_gives_each_worker_one_thread():
    barrier = Barrier(2, timeout=30)

    def describe_worker(item):
        barrier.wait()
        return item, get_thread_count()

    assert map_threads(describe_worker, "ab") == [("a", 1), ("b", 1)]


def test_a_budget_of_one_uses_the_calling_thread():
    with limit_threads(1):
        assert map_threads(lambda _: get_ident(), "ab") == [get_ident()] * 2


def test_a_joblib_worker_has_one_thread():
    assert joblib.Parallel(2, backend="threading")(joblib.delayed(get_thread_count)() for _ in "ab") == [1, 1]


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        map_threads(lambda x: 1 / x, [1, 0])


def test_blas_is_serial_until_the_last_of_two_overlapping_maps_ends():
    if not get_blas_thread_counts():
        pytest.skip("This BLAS has no thread control.")
    with threadpool_limits(2, "blas"):
        original_counts = get_blas_thread_counts()
        assert map_threads(lambda _: get_blas_thread_counts(), "ab") == [{1}, {1}]
        first_limit = use_serial_blas()
        first_limit.__enter__()
        with use_serial_blas():
            first_limit.__exit__(None, None, None)
            assert get_blas_thread_counts() == {1}
        assert get_blas_thread_counts() == original_counts

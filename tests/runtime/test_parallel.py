import os

import joblib
import pytest
import sklearn
from threadpoolctl import threadpool_info

import probfs
from probfs.runtime.parallel import run_parallel
from probfs.runtime.threads import get_thread_count


def get_working_memory(_):
    return sklearn.get_config()["working_memory"]


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_get_the_callers_configuration(monkeypatch, backend):
    monkeypatch.setattr("probfs.runtime.threads._count_cores", lambda: 2)
    with joblib.parallel_config(backend), sklearn.config_context(working_memory=7):
        assert list(run_parallel([get_working_memory] * 3, None, "", 2)) == [7] * 3


@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_multiprocessing_backend_gives_the_serial_result():
    data = probfs.simulate(40, 50)
    expected = probfs.evaluate(data.X, data.y, size=2, n_repeats=1).to_dict()
    with joblib.parallel_config("multiprocessing"):
        assert probfs.evaluate(data.X, data.y, size=2, n_repeats=1, n_jobs=2).to_dict() == expected


def describe_worker_threads(_):
    nested = list(run_parallel([lambda _: (os.getpid(), get_thread_count(-1))] * 2, None, "", -1))
    libraries = {library["num_threads"] for library in threadpool_info()}
    return nested == [(os.getpid(), 1)] * 2, joblib.effective_n_jobs(-1), libraries


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_stay_within_the_thread_budget(monkeypatch, backend):
    monkeypatch.setattr("probfs.runtime.threads._count_cores", lambda: 2)
    with joblib.parallel_config(backend):
        assert list(run_parallel([describe_worker_threads] * 3, None, "", 2)) == [(True, 1, {1})] * 3

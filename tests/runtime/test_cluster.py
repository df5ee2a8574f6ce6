"""Dask, on a cluster of two worker processes on loopback."""

import os

import joblib
import numpy as np
import pytest

import probfs
from probfs.runtime.parallel import run_parallel
from probfs.runtime.threads import get_thread_count

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def data():
    return probfs.simulate(n_samples=60, n_features=300)


@pytest.fixture
def dask_client(cluster):
    with distributed.Client(cluster) as client, joblib.parallel_config("dask"):
        client.wait_for_workers(2)
        yield client


def test_cluster_results_equal_local_results(data, dask_client):
    def run_analyses():
        result = probfs.evaluate(data.X, data.y, selector=probfs.PanelFilter(n_features=4), n_permutations=2)
        stable = probfs.StabilitySelection(selector=probfs.AnovaFilter(n_features=5), n_subsamples=8)
        table = probfs.compare(data.X, data.y, [probfs.AnovaFilter(), stable], sizes=[2, 4]).table
        scores = stable.fit(data.X, data.y).scores_.tolist()
        return result.to_dict(), result.panel.to_json(), scores, table.drop(columns="seconds").to_dict()

    with distributed.get_task_stream(dask_client) as stream:
        remote = run_analyses()
    with joblib.parallel_config("sequential"):
        assert remote == run_analyses()
    assert len({task["worker"] for task in stream.data}) == 2
    assert len(stream.data) >= 18 + 30 + 8


def test_each_worker_gets_the_data_once_and_one_thread(dask_client, tmp_path):
    class LoadCounter:
        def __setstate__(self, state):
            vars(self).update(state)
            with (tmp_path / str(os.getpid())).open("a") as file:
                file.write("x")

    def describe_worker(shared):
        distributed.Event("never").wait(0.1)
        return os.getpid(), get_thread_count(-1), joblib.effective_n_jobs(-1), shared.values.sum()

    shared = LoadCounter()
    shared.values = np.ones(2 * 10**6)
    results = set(run_parallel([describe_worker] * 24, shared, "", None))
    assert [result[1:] for result in results] == [(1, 1, 2e6)] * 2
    assert [(tmp_path / str(result[0])).read_text() for result in results] == ["x", "x"]


@pytest.mark.parametrize("failure_count", [1, 2])
def test_results_survive_worker_crashes(data, dask_client, tmp_path, failure_count):
    class CrashingFilter(probfs.AnovaFilter):
        def score_features(self, X, y):
            calls = tmp_path / "calls"
            with calls.open("a") as file:
                file.write("x")
            for failure_index in range(failure_count):
                if (
                    calls.stat().st_size > 20 * (failure_index + 1)
                    and not (tmp_path / f"crashed {failure_index}").exists()
                ):
                    (tmp_path / f"crashed {failure_index}").touch()
                    os._exit(1)
            return super().score_features(X, y)

    remote = probfs.evaluate(data.X, data.y, selector=CrashingFilter(n_features=8))
    with joblib.parallel_config("sequential"):
        local = probfs.evaluate(data.X, data.y, selector=probfs.AnovaFilter(n_features=8))
    assert len(list(tmp_path.glob("crashed *"))) == failure_count
    assert remote.predictions.equals(local.predictions)
    assert remote.panel.features == local.panel.features


def test_a_cluster_without_workers_raises_a_timeout_error():
    settings = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(**settings) as empty_cluster,
        distributed.Client(empty_cluster) as client,
        joblib.parallel_config("dask", client=client, wait_for_workers_timeout=0.2),
        pytest.raises(TimeoutError, match="no worker"),
    ):
        list(run_parallel([repr], None, "", None))

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# No deadline: a first call compiles, and no test asserts a time.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The directory of real studies and files."""
    directory = Path(os.environ.get("PROBFS_DATA", Path(__file__).parents[2] / "shared")).resolve()
    if not (directory / "data").is_dir():
        abort_test = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        abort_test(f"No real data in {directory}: set PROBFS_DATA.")
    return directory


@pytest.fixture(scope="module")
def cluster():
    """Two Dask workers on loopback, which are restarted if they crash."""
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0}
    with distributed.LocalCluster(dashboard_address="127.0.0.1:0", **settings) as cluster:
        yield cluster

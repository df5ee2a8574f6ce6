import os
import socket
import sys
from pathlib import Path

import pytest

import probfs

USER_MODULE = """
import os
import probfs

class VarianceFilter(probfs.ScoreFilter):
    def score_features(self, X, y):
        assert os.getpid() != {pid}, "ran locally"
        return X.var(axis=0)

class CrashingFilter(probfs.ScoreFilter):
    def score_features(self, X, y):
        os._exit(1)
"""


@pytest.fixture
def study_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = probfs.simulate(40, 50)
    data.to_frame().assign(type=data.y).rename_axis("sample").to_csv("study.csv")
    (tmp_path / "remote_filter.py").write_text(USER_MODULE.format(pid=os.getpid()))
    return tmp_path


def test_cluster_run_writes_the_same_files_as_a_local_run(run_cli, study_directory, cluster):
    assert run_cli("select", "study.csv", "--out", "local").exit_code == 0
    process = run_cli("select", "study.csv", "--out", "remote", "--scheduler", cluster.scheduler_address)
    assert process.exit_code == 0, process.stderr
    for name in "features.csv", "panel.json", "result.json":
        assert Path("local", name).read_text() == Path("remote", name).read_text()


def test_user_module_is_uploaded_to_the_workers(run_cli, study_directory, cluster):
    flags = "--selector", "remote_filter:VarianceFilter", "--selector", "anova"
    process = run_cli("compare", "study.csv", *flags, "--scheduler", cluster.scheduler_address)
    assert process.exit_code == 0, process.stderr


def test_fold_that_kills_its_workers_fails_the_run(run_cli, study_directory, cluster):
    flags = "--selector", "remote_filter:CrashingFilter", "--scheduler", cluster.scheduler_address
    cluster.scheduler.allowed_failures = 0
    process = run_cli("select", "study.csv", "--out", "out", *flags)
    assert process.exit_code == 1
    assert "killed every worker" in process.stderr
    assert not (study_directory / "out").exists()


def test_unreachable_scheduler_and_missing_dask_are_reported(run_cli, study_directory, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("probfs.cli.cluster._CONNECT_TIMEOUT_SECONDS", 0.2)
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        flags = "--out", "out", "--scheduler", f"tcp://127.0.0.1:{non_listening_socket.getsockname()[1]}"
        assert "Cannot connect to a Dask scheduler" in run_cli("select", "study.csv", *flags).stderr
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "[dask]" in run_cli("select", "study.csv", *flags).stderr

import errno
import os
import pickle
import subprocess
import sys

import numba
import numpy as np
import pytest

from probfs.runtime.jit import _create_dispatcher, jit


@jit
def compute_inverse(x):
    return 1 / x


@jit
def count_unbounded_inverses(values):
    count = 0
    for value in values:
        count += not np.isfinite(compute_inverse(value))
    return count


def test_kernels_call_each_other_and_keep_nan_and_infinity(monkeypatch, tmp_path):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))  # A stale cache would hide new options.
    assert count_unbounded_inverses(np.array([1, 0, np.nan, np.inf])) == 2
    assert len(list(tmp_path.rglob("*.nbi"))) == 1


def test_a_kernel_releases_the_gil():
    assert _create_dispatcher(compute_inverse.__wrapped__, uses_cache=False).targetoptions["nogil"]


def run_in_new_process(script, **environment):
    process = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_corrupt_cache_file_is_replaced(monkeypatch, tmp_path, suffix):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    jit(compute_inverse.__wrapped__)(2.0)
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(b"corrupt")
    assert [jit(compute_inverse.__wrapped__)(2.0) for _ in range(2)] == [0.5, 0.5]
    assert path.read_bytes() != b"corrupt"


def test_a_failed_cache_write_runs_the_kernel_once(monkeypatch, tmp_path):
    def increment_first(values):
        values[0] += 1

    def fail_to_write(*args):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(os, "replace", fail_to_write)
    values = np.zeros(1)
    jit(increment_first)(values)
    assert values[0] == 1


def test_disabling_the_compiler_gives_the_same_selections():
    script = """
import inspect, numpy as np, probfs, scipy.sparse, tempfile, pathlib
with tempfile.TemporaryDirectory() as directory:
    path = pathlib.Path(directory, "data.csv")
    data = probfs.simulate(24, 20, effect=2)
    data.to_frame().rename_axis("sample").to_csv(path)
    X = probfs.read(path).X
for X in X, scipy.sparse.csr_array(np.maximum(X - X.mean(axis=0), 0)):
    for name in probfs.__all__:
        cls = getattr(probfs, name)
        if inspect.isclass(cls) and issubclass(cls, probfs.Selector) and not inspect.isabstract(cls):
            print(name, cls(n_features=2).fit(X, data.y).selected_)
"""
    assert run_in_new_process(script, NUMBA_DISABLE_JIT="1") == run_in_new_process(script)


def test_a_kernel_pickles_by_name():
    assert pickle.loads(pickle.dumps(compute_inverse)) is compute_inverse


def test_a_kernel_that_cannot_be_cached_still_runs():
    sourceless_function = eval("lambda x: 1 / x")
    assert jit(sourceless_function)(0.0) == np.inf


def test_heavy_libraries_load_only_when_used():
    script = """
import sys, probfs
print([name for name in ("numba", "pandas", "matplotlib") if name in sys.modules])
probfs.MixtureQuantizer()
print("numba" in sys.modules)
"""
    assert run_in_new_process(script).split() == ["[]", "False"]

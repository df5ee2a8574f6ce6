"""The overhead of an empty numba cache, relative to the duration of ``import sklearn.linear_model``."""

import pickle
import tempfile
from functools import partial

from harness import format_duration, format_ratio, print_header, print_row
from runner import measure_program

_TIMEOUT = 180
_IMPORT_SCRIPT = """
import time
start_time = time.perf_counter()
import sklearn.linear_model
print(time.perf_counter() - start_time)
"""
_FIT_TWICE_SCRIPT = """
import pickle, sys, time, numpy as np
estimator = pickle.loads(bytes.fromhex(sys.argv[1]))
y = np.arange(40) % 2
X = np.random.default_rng(0).normal(size=(40, 500)) + y[:, None] * (np.arange(500) < 10)
durations = []
for _ in range(2):
    start_time = time.perf_counter()
    estimator.fit(X, y)
    durations.append(time.perf_counter() - start_time)
print(*durations)
"""


def _get_last_line(_, output):
    return output.splitlines()[-1]


def _measure_demo_twice(environment):
    arguments = ["-m", "probfs", "demo", "--out", "out"]
    return [
        measure_program(arguments, _TIMEOUT, environment=environment, retry_if_compiled=False)
        for _ in range(2)
    ]


def _measure_fit_twice(method, environment):
    arguments = ["-c", _FIT_TWICE_SCRIPT, pickle.dumps(method.estimator).hex()]
    measurement = measure_program(arguments, _TIMEOUT, _get_last_line, environment)
    if measurement.status != "done":
        return [measurement] * 2
    return [measurement._replace(seconds=float(text)) for text in measurement.note.split()]


def report_cold_starts(methods, includes_demo):
    """Print the durations of the first and second run of each method. Return the number of failures."""
    imports = [measure_program(["-c", _IMPORT_SCRIPT], _TIMEOUT, _get_last_line) for _ in range(3)]
    import_seconds = min(float(measurement.note) for measurement in imports)
    overhead_column = f"Overhead, in imports of {format_duration(import_seconds)}"
    print_header("Run", "First", "Second", overhead_column, title="Empty compile cache")
    runs = {"probfs demo": _measure_demo_twice} if includes_demo else {}
    runs |= {f"{method.name}.fit": partial(_measure_fit_twice, method) for method in methods}
    failure_count = 0
    for name, measure_twice in runs.items():
        with tempfile.TemporaryDirectory() as cache_directory:
            first, second = measure_twice({"NUMBA_CACHE_DIR": cache_directory})
        failures = [measurement for measurement in (first, second) if measurement.status != "done"]
        overhead = (
            failures[0].note if failures else format_ratio((first.seconds - second.seconds) / import_seconds)
        )
        print_row(name, first.format_time(), second.format_time(), overhead)
        failure_count += bool(failures)
    return failure_count

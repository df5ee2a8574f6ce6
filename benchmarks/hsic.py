"""Time HSICLasso against pyHSICLasso, and run the nonlinear test: python benchmarks/hsic.py [STUDY ...]"""

import sys
import warnings
from functools import partial
from operator import itemgetter
from pathlib import Path

import numpy as np
from harness import (
    format_megabytes,
    format_timings,
    load_study,
    print_header,
    print_row,
    time_call,
    trace_peak_bytes,
)
from peers import rank_by_hsic_lasso

import probfs

sys.path.append(str(Path(__file__).parents[1]))
from tests.embedded.nonlinear import simulate_nonlinear_study

PANEL_SIZE = 50
# The selectors' defaults were tuned on seeds below 100.
SEEDS = range(1000, 1100)


def benchmark_study(study_name):
    X, y = load_study(study_name)
    selector = probfs.HSICLasso(width=1, n_features=PANEL_SIZE)
    seconds, _ = time_call(lambda: selector.fit(X, y))
    peer_results = [time_call(partial(rank_by_hsic_lasso, X, y, PANEL_SIZE, n_jobs)) for n_jobs in (1, -1)]
    peer_seconds, peer_order = min(peer_results, key=itemgetter(0))
    overlap = f"{np.isin(peer_order, selector.order_[:PANEL_SIZE]).sum()} of {len(peer_order)}"
    memory = format_megabytes(trace_peak_bytes(lambda: selector.fit(X, y)))
    print_row(study_name, *format_timings(seconds, peer_seconds), memory, overlap)


def count_recoveries(selector):
    """Count the seeds at which the three true features are ranked first."""
    return sum(set(selector.fit(*simulate_nonlinear_study(seed)).order_[:3]) == {0, 1, 2} for seed in SEEDS)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header("Study", "HSICLasso", "pyHSICLasso, B=0", "Ratio", "Extra MB", "The peer's genes among ours")
    for name in sys.argv[1:] or ["golub", "alon", "khan", "singh"]:
        benchmark_study(name)
    print_header("Selector", "Seeds with the three true features first", title="Nonlinear test")
    for selector in (
        probfs.FeatureVectorMachine(),
        probfs.HSICLasso(),
        probfs.HSICLasso(width=1),
        probfs.LassoSelector(),
    ):
        print_row(selector, f"{count_recoveries(selector)} of {len(SEEDS)}")

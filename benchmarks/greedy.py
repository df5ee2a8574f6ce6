"""Time the greedy filters against mrmrs and fast-select: python benchmarks/greedy.py [STUDY ...]"""

import sys
from functools import partial

import peers
from harness import (
    format_megabytes,
    format_timings,
    load_study,
    print_header,
    print_row,
    time_call,
    trace_peak_bytes,
)

import probfs

PANEL_SIZE = 50


def benchmark_study(study_name):
    X, y = load_study(study_name)
    frame = peers.convert_to_polars(X)
    levels = probfs.QuantileQuantizer()(X).codes.astype(int, order="C")
    mrmrs_seconds, _ = time_call(lambda: peers.rank_by_mrmr(frame, y, PANEL_SIZE))
    peers.rank_by_discrete_mrmr(levels[:, :20], y, 2)  # Triggers compilation.
    fast_select_seconds, _ = time_call(lambda: peers.rank_by_discrete_mrmr(levels, y, PANEL_SIZE))
    for selector, matrix, peer_name, peer_seconds in [
        (probfs.PanelFilter(), X, "mrmrs", mrmrs_seconds),
        (probfs.MRMRFilter(), X, "mrmrs", mrmrs_seconds),
        (probfs.MRMRFilter(quantizer=probfs.LevelQuantizer()), levels, "fast-select", fast_select_seconds),
    ]:
        label = repr(selector)
        call = partial(selector.set_params(n_features=PANEL_SIZE).fit, matrix, y)
        seconds, _ = time_call(call)
        memory = format_megabytes(trace_peak_bytes(call), matrix.nbytes)
        print_row(study_name, label, peer_name, *format_timings(seconds, peer_seconds), memory)


if __name__ == "__main__":
    print_header("Study", "Task", "Peer library", "Ours", "Peer", "Ratio", "Extra MB / input MB")
    for name in sys.argv[1:] or ["golub", "singh", "khan"]:
        benchmark_study(name)

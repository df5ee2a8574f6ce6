"""Time ``probfs.read`` against ``pandas.read_csv``: python benchmarks/reading.py [N_SAMPLES ...]"""

import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from harness import (
    format_timings,
    print_header,
    print_row,
    time_call,
    trace_peak_bytes,
)

import probfs

GENE_COUNT = 20_000


def simulate_table(sample_count, value_kind):
    rng = np.random.default_rng(0)
    shape = sample_count, GENE_COUNT
    values = (
        rng.negative_binomial(1, 0.01, shape) if value_kind == "counts" else rng.normal(8, 2, shape).round(4)
    )
    if value_kind == "5% missing":
        values[rng.random(shape) < 0.05] = np.nan
    frame = pd.DataFrame(values).rename(index="s{}".format, columns="g{}".format)
    return frame.rename_axis(index="sample", columns="gene")


def benchmark_file(path, *labels):
    seconds, dataset = time_call(lambda: probfs.read(path))
    peer_seconds, _ = time_call(lambda: pd.read_csv(path, index_col=0))
    peak_bytes = trace_peak_bytes(lambda: probfs.read(path))
    costs_per_cell = (f"{cost / dataset.X.size:.0f}" for cost in (1e9 * seconds, peak_bytes))
    print_row(*labels, *format_timings(seconds, peer_seconds), *costs_per_cell)


def main():
    print_header(
        "Values", "Samples", "In rows", "read", "read_csv", "Ratio", "ns per cell", "Peak bytes per cell"
    )
    sample_counts = map(int, sys.argv[1:] or [100, 300, 1000])
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for value_kind, sample_count in product(("decimals", "counts", "5% missing"), sample_counts):
            frame = simulate_table(sample_count, value_kind)
            for row_kind, oriented_frame in (("genes", frame.T), ("samples", frame)):
                oriented_frame.to_csv(path, na_rep="NA")
                benchmark_file(path, value_kind, sample_count, row_kind)


if __name__ == "__main__":
    main()

"""Shared benchmark utilities: study loading, timing, memory tracing and Markdown tables."""

import os
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

import probfs

# adelie would otherwise bind the importing process, and all its children, to one core.
os.environ.setdefault("OMP_PROC_BIND", "false")
DATA_DIRECTORY = Path(os.environ.setdefault("PROBFS_DATA", str(Path(__file__).parents[2] / "shared")))
OMICS_STUDIES = [
    "alzheimer_csf",
    "asthma_rnaseq",
    "cervical_mirna",
    "cirrhosis_microbiome",
    "covid_proteomics",
    "crc_metabolomics",
    "crc_microbiome",
    "ssi_cytof",
]


def load_study(name):
    """Return the matrix and class codes of a study. For crc_microbiome, only the largest cohort is used."""
    if name not in OMICS_STUDIES:
        dataset = probfs.datasets.load(name)
        return dataset.X, np.unique(dataset.y, return_inverse=True)[1]
    arrays = np.load(DATA_DIRECTORY / "data" / "cohorts" / f"{name}.npz")
    rows = slice(None)
    if name == "crc_microbiome":
        rows = arrays["cohort"] == pd.Series(arrays["cohort"]).mode()[0]
    return arrays["X"][rows], np.unique(arrays["y"][rows], return_inverse=True)[1]


def time_call(function, min_seconds=1.0):
    """Call ``function`` repeatedly for ``min_seconds``. Return its shortest duration and its result."""
    durations = []
    while not durations or sum(durations) < min_seconds * (5 if len(durations) < 3 else 1):
        start_time = time.perf_counter()
        result = function()
        durations.append(time.perf_counter() - start_time)
    return min(durations), result


def trace_peak_bytes(function):
    """Return the peak size of the allocations that ``function`` makes."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def format_megabytes(*byte_counts):
    return " / ".join(f"{count / 1e6:,.{0 if count >= 1e8 else 1}f}" for count in byte_counts)


def format_duration(seconds):
    if seconds >= 100:
        return f"{seconds:,.0f} s"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def format_ratio(ratio):
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.{1 if ratio >= 0.1 else 2}f}x"


def format_timings(seconds, peer_seconds):
    """Return three table cells: our duration, the peer's duration, and the speedup."""
    return format_duration(seconds), format_duration(peer_seconds), format_ratio(peer_seconds / seconds)


def print_row(*cells):
    print("| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |", flush=True)


def print_header(*columns, title=None):
    if title:
        print(f"\n## {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))

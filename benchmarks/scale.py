"""Measure memory and time on large inputs, against their targets: python benchmarks/scale.py [SECTION ...]

Extra memory is the peak of traced allocations, which excludes the pages of a memory map.
"""

import argparse
import os
import warnings
from functools import partial
from itertools import product

from api_cases import bind_setup, set_up_classifier, set_up_evaluate, set_up_peer_selector, set_up_selector
from command_cases import bind_select
from harness import format_megabytes, format_ratio, print_header, print_row
from inputs import load_input, simulate_dense
from methods import DEFAULT_SELECTOR, F_CLASSIF, METHODS, T_TEST
from runner import measure_call, prepare_parent_process
from threadpoolctl import threadpool_limits

import probfs
from probfs.runtime.threads import get_thread_count, limit_threads

_TIMEOUT = 300
# The base shapes of the growth section. For a filter, fixed costs and CPU caches require a larger one.
_FILTER_BASE_SHAPE = (400, 10_000)
_DEFAULT_BASE_SHAPE = (200, 2000)
_PARALLEL_CASES = [
    *product(("PanelFilter", "AnovaFilter", "LassoSelector"), ("small", "usual")),
    ("ThreeStageFilter", "small"),
    ("PanelFilter", "large"),
    ("PanelFilter", "tall"),
]


def _format_verdict(meets_target, *measurements):
    """Describe the first incomplete run or, if there is none, the result of ``meets_target()``."""
    for measurement in measurements:
        if measurement.status != "done":
            return f"{measurement.format_time()} {measurement.note}"
    return "met" if meets_target() else "**MISSED**"


def _report_memory(label, input_name, setup, method, max_ratio):
    input_bytes = load_input(input_name).nbytes
    measurement = bind_setup(input_name, setup, method, memory_mode="trace")(_TIMEOUT)
    ratio = measurement.peak_bytes / input_bytes
    print_row(
        label,
        measurement.format_time(),
        f"{format_megabytes(measurement.peak_bytes, input_bytes)} MB, {ratio:.2f}x",
        f"at most {max_ratio:g}x",
        _format_verdict(lambda: ratio <= max_ratio, measurement),
        measurement.note if measurement.status == "done" else "",
    )


def _report_sparse_speedup(method, peer_selector):
    measurement = bind_setup("sparse", set_up_selector, method)(_TIMEOUT)
    peer_measurement = bind_setup("sparse", set_up_peer_selector, peer_selector, method.size)(_TIMEOUT)
    speedup = peer_measurement.seconds / measurement.seconds if measurement.seconds else 0
    print_row(
        method.name,
        measurement.format_time(),
        f"{peer_selector.name} {peer_measurement.format_time()}, {format_ratio(speedup)}",
        "at least 2x",
        _format_verdict(lambda: speedup >= 2, measurement, peer_measurement),
        f"{measurement.note} / {peer_measurement.note}",
    )


def report_sparse_counts(methods):
    title = "100,000 x 20,000 sparse counts, 30 genes"
    print_header("Run", "Time", "Result", "Target", "Verdict", "Check", title=title)
    for method in methods:
        if method.name in ("ThreeStageFilter", "PanelFilter", "MRMRFilter"):
            _report_memory(f"{method.name}, extra memory", "sparse", set_up_selector, method, 2)
    for method, peer_selector in ((METHODS["AnovaFilter"], F_CLASSIF), (DEFAULT_SELECTOR, T_TEST)):
        if method in methods:
            _report_sparse_speedup(method, peer_selector)
    if DEFAULT_SELECTOR in methods:
        measurement = bind_select("sparse")(3 * _TIMEOUT)
        memory = f"{format_megabytes(measurement.peak_bytes)} MB resident"
        verdict = _format_verdict(lambda: measurement.peak_bytes <= 4e9, measurement)
        print_row(
            "probfs select on h5ad", measurement.format_time(), memory, "4,000 MB", verdict, measurement.note
        )


def report_memory_map(methods):
    title = "500 x 450,000 float32 memory map"
    print_header("Run", "Time", "Extra / input", "Target", "Verdict", "Check", title=title)
    for method in methods:
        if isinstance(method.estimator, probfs.Filter):
            _report_memory(method.name, "wide", set_up_selector, method, 0.25)
    if DEFAULT_SELECTOR in methods:
        # evaluate runs one fold on each core, and each fold has the memory target of one filter.
        _report_memory("evaluate", "wide", set_up_evaluate, DEFAULT_SELECTOR, 0.25 * get_thread_count())


def _set_up_on_cores(data, core_count, setup):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:core_count])
    threadpool_limits(core_count)
    call, describe_result = setup(data)

    def call_with_thread_limit():
        with limit_threads(core_count):
            return call()

    return call_with_thread_limit, describe_result


def _measure_fit(method, shape):
    """Measure on one core, because a second core would speed up only the larger shapes."""

    def set_up_fit(data):
        return (
            set_up_selector(data, method)
            if method.is_selector
            else set_up_classifier(data, method.clone_estimator())
        )

    return measure_call(lambda: _set_up_on_cores(simulate_dense(*shape), 1, set_up_fit), _TIMEOUT, "trace")


def _report_method_growth(method):
    # MarkovBlanketFilter is quadratic in the feature count, and rejects wide inputs.
    is_linear = isinstance(method.estimator, probfs.Filter) and method.name != "MarkovBlanketFilter"
    sample_count, feature_count = _FILTER_BASE_SHAPE if is_linear else _DEFAULT_BASE_SHAPE
    base = _measure_fit(method, (sample_count, feature_count))
    larger_shapes = [(10 * sample_count, feature_count), (sample_count, 10 * feature_count)]
    measurements = [_measure_fit(method, shape) for shape in larger_shapes]
    ratios = [
        getattr(measurement, field) / getattr(base, field)
        if base.status == measurement.status == "done"
        else None
        for measurement in measurements
        for field in ("seconds", "peak_bytes")
    ]
    verdict = _format_verdict(lambda: max(ratios) <= 12, base, *measurements)
    print_row(
        method.name,
        f"{sample_count} x {feature_count:,}",
        base.format_time(),
        format_megabytes(base.peak_bytes),
        *(f"{ratio:.1f}x" if ratio else "" for ratio in ratios),
        verdict if is_linear or not all(ratios) else "",
    )


def report_growth(methods):
    columns = (f"10x {axis}: {cost}" for axis in ("samples", "features") for cost in ("time", "memory"))
    print_header(
        "Method", "From", "Time", "Extra MB", *columns, "Target for a filter: 12x", title="Growth on one core"
    )
    for method in methods:
        _report_method_growth(method)


def _report_core_speedup(label, input_name, setup):
    serial, parallel = (
        measure_call(
            partial(_set_up_on_cores, load_input(input_name), core_count, setup), _TIMEOUT, repeat_seconds=5
        )
        for core_count in (1, 2)
    )
    cells = []
    for field in ("first_call_seconds", "seconds"):
        serial_seconds = getattr(serial, field)
        parallel_seconds = getattr(parallel, field)
        cells.append(serial._replace(seconds=serial_seconds).format_time())
        cells.append(parallel._replace(seconds=parallel_seconds).format_time())
        cells.append(f"{serial_seconds / parallel_seconds:.2f}x" if parallel_seconds else "")
    verdict = _format_verdict(lambda: serial.seconds >= 1.7 * parallel.seconds, serial, parallel)
    print_row(label, input_name, *cells, verdict)


def _set_up_mixture(data):
    return partial(probfs.GaussianMixture1D.fit, data.X), lambda _: ""


def report_parallel_scaling(methods):
    columns = (
        f"{call}: {value}" for call in ("First", "Repeated") for value in ("one core", "two", "speedup")
    )
    print_header("Run", "Input", *columns, "Target: 1.7x, repeated", title="Two cores against one")
    for method_name, input_name in _PARALLEL_CASES:
        method = METHODS[method_name]
        if method in methods:
            _report_core_speedup(
                f"evaluate, {method_name}", input_name, partial(set_up_evaluate, method=method)
            )
    if METHODS["MixtureOverlapFilter"] in methods:
        for input_name in ("usual", "large", "tall"):
            _report_core_speedup("GaussianMixture1D.fit", input_name, _set_up_mixture)


SECTIONS = {
    "cells": report_sparse_counts,
    "mapped": report_memory_map,
    "growth": report_growth,
    "cores": report_parallel_scaling,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    method_help = (
        "class names; PanelFilter includes select and evaluate, MixtureOverlapFilter GaussianMixture1D"
    )
    parser.add_argument(
        "--method", nargs="+", choices=METHODS, default=METHODS, metavar="NAME", help=method_help
    )
    options = parser.parse_args()
    unknown_sections = set(options.sections) - set(SECTIONS)
    if unknown_sections:
        parser.error(f"unknown section {', '.join(unknown_sections)}; choose from {', '.join(SECTIONS)}")
    prepare_parent_process()
    for section in options.sections or SECTIONS:
        SECTIONS[section]([METHODS[name] for name in options.method])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main()

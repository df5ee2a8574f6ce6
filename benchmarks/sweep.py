"""Time every selector, classifier, path, format and command against its fastest peer: python benchmarks/sweep.py

A ratio is the peer's duration over ours, with all cores and a warm numba cache. A call shorter than a second is
repeated, and its minimum is reported. ">" marks a timeout, and "est." an extrapolated duration. Memory is a call's
additional memory, or a command's peak resident memory. The exit code is 1 if any probfs run fails.
"""

import argparse
import sys
import time
import warnings
from itertools import product

from api_cases import (
    build_class_case,
    build_evaluate_case,
    build_path_case,
    build_pipeline_case,
    build_read_case,
)
from cases import NEGLIGIBLE_SECONDS, TARGET_SPEEDUP, run_case
from cold_start import report_cold_starts
from command_cases import COMMAND_INPUTS, build_command_case, build_select_case
from file_formats import FORMATS
from harness import format_duration, format_megabytes, print_header, print_row
from inputs import SHAPES, load_input
from methods import DEFAULT_SELECTOR, METHODS
from path_peers import PATH_PEERS
from runner import FAST_CALL_SECONDS, prepare_parent_process

_INTERFACES = ["class", "pipeline", "evaluate", "select", "path", "read", "command", "first"]
_DEFAULT_INPUTS = ["small", "usual", "wide", "tall", "sparse"]
_SMALL_INPUTS = ("small", "usual")
_COLUMNS = [
    "Interface",
    "Method",
    "Input",
    "Ours",
    "Fastest peer",
    "Ratio",
    "MB, ours / input",
    "Check, ours / peer",
]


def generate_cases(input_name, includes_slow_cases):
    for build_case, method in product((build_class_case, build_pipeline_case), METHODS.values()):
        yield build_case(method, input_name)
    for build_case, method in product((build_evaluate_case, build_select_case), METHODS.values()):
        if includes_slow_cases or input_name in _SMALL_INPUTS or method is DEFAULT_SELECTOR:
            yield build_case(method, input_name)
    for function_name in PATH_PEERS:
        yield build_path_case(function_name, input_name)
    for format_name, file_format in FORMATS.items():
        if input_name in file_format.input_names:
            yield build_read_case(format_name, input_name)
    for command, input_names in COMMAND_INPUTS.items():
        if input_name in input_names:
            yield build_command_case(command, input_name)


def get_timeout_factor(case):
    """Return the timeout of a case as a multiple of the timeout of one fit."""
    if case.interface in ("evaluate", "select"):
        return 2 if case.input_name in _SMALL_INPUTS else 24
    return 24 if case.interface == "command" else 1


def is_known_slow(case, results):
    """Return whether the same method was already slow on the same input through another interface."""
    if case.method_name == DEFAULT_SELECTOR.name:
        return False
    measurements = [
        result.measurement
        for result in results
        if result.case.method_name == case.method_name and result.case.input_name == case.input_name
    ]
    if case.interface == "pipeline":
        return any(measurement.seconds > FAST_CALL_SECONDS for measurement in measurements)
    return any(measurement.status == "timeout" for measurement in measurements)


def print_result(result):
    case, measurement, _ = result
    _, peer_measurement = result.fastest_peer_result
    memory = (
        format_megabytes(measurement.peak_bytes, load_input(case.input_name).nbytes)
        if measurement.seconds
        else ""
    )
    notes = " / ".join(item.note for item in (measurement, peer_measurement) if item and item.note)
    print_row(
        *case.key, measurement.format_time(), result.format_peer(), result.format_speedup(), memory, notes
    )


def print_results(title, results):
    print_header(*_COLUMNS, title=title)
    for result in results:
        print_result(result)


def print_pivot_table(interface, results):
    """Print the durations and speedups of one interface, by method and input."""
    cells = {}
    for result in results:
        if result.case.interface == interface:
            texts = result.measurement.format_time(), result.format_speedup()
            cells[result.case.method_name, result.case.input_name] = ", ".join(filter(None, texts))
    if not cells:
        return
    method_names, input_names = (list(dict.fromkeys(axis)) for axis in zip(*cells, strict=True))
    print_header("Method", *input_names, title=f"Our time and the ratio: {interface}")
    for method_name in method_names:
        print_row(method_name, *(cells.get((method_name, input_name), "") for input_name in input_names))


def print_summary(results):
    for interface in _INTERFACES:
        print_pivot_table(interface, results)
    errors = [result for result in results if result.measurement.status == "error"]
    if errors:
        print_results("ERRORS", errors)
    timeouts = [
        result for result in results if result.measurement.status == "timeout" and not result.misses_target
    ]
    if timeouts:
        print_results("Timed out", timeouts)
    misses = sorted((result for result in results if result.misses_target), key=lambda result: result.speedup)
    print_results(
        f"Over {format_duration(NEGLIGIBLE_SECONDS)} and under {TARGET_SPEEDUP}x, worst first", misses
    )


def run_cases(cases, options):
    prepare_parent_process()
    print_header(*_COLUMNS, title="Cases")
    results = []
    peer_cache = {}
    for case in cases:
        if not options.method and is_known_slow(case, results):
            print_row(*case.key, "skipped", "", "", "", "slow in an earlier case; --method runs it")
            continue
        results.append(
            run_case(case, options.cap * get_timeout_factor(case), options.min_peer_timeout, peer_cache)
        )
        print_result(results[-1])
    return results


def parse_arguments():
    names = {name: name for name in [*METHODS, *PATH_PEERS, *FORMATS, *COMMAND_INPUTS]}
    names |= {method.short_name: method.name for method in METHODS.values()}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    method_help = (
        "a class or its short name, a path, a format or a command; includes cases skipped by default"
    )
    parser.add_argument("--method", nargs="+", choices=names, default=[], metavar="NAME", help=method_help)
    parser.add_argument("--input", nargs="+", choices=SHAPES, default=_DEFAULT_INPUTS)
    parser.add_argument("--interface", nargs="+", choices=_INTERFACES, default=_INTERFACES)
    parser.add_argument("--cap", type=float, default=5, help="the timeout of one probfs fit, in seconds")
    parser.add_argument("--min-peer-timeout", type=float, default=0.3, help="in seconds")
    parser.add_argument("--list", action="store_true", help="list the cases without running them")
    options = parser.parse_args()
    options.method = [names[name] for name in options.method]
    return options


def main():
    options = parse_arguments()
    start_time = time.perf_counter()

    def is_requested(name):
        return not options.method or name in options.method

    cases = [
        case
        for input_name in options.input
        for case in generate_cases(input_name, includes_slow_cases=bool(options.method))
        if case.interface in options.interface and is_requested(case.method_name)
    ]
    if options.list:
        for case in cases:
            print(*case.key)
        return 0
    results = run_cases(cases, options) if cases else []
    failure_count = sum(result.measurement.status == "error" for result in results)
    methods = [method for method in METHODS.values() if is_requested(method.name)]
    if "first" in options.interface and "small" in options.input and (methods or is_requested("demo")):
        failure_count += report_cold_starts(methods, includes_demo=is_requested("demo"))
    print_summary(results)
    print(
        f"\n{len(results)} cases in {format_duration(time.perf_counter() - start_time)}; {failure_count} failed."
    )
    return int(failure_count > 0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.exit(main())

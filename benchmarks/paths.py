"""Time the path functions against scikit-learn, adelie and celer: python benchmarks/paths.py [STUDY ...]

Each peer is timed at its largest tolerance whose objectives are within 1e-6 var(y) of the best found.
"""

import sys
import warnings
from itertools import product

import numpy as np
from harness import (
    format_duration,
    format_ratio,
    load_study,
    print_header,
    print_row,
    time_call,
)
from path_peers import PATH_PEERS, compute_objectives

import probfs

TOLERANCES = [10.0**-power for power in range(4, 15)]


def benchmark_study(study_name, function_name):
    X, codes = load_study(study_name)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    y = (codes == 0).astype(float)
    is_logistic = function_name == "logistic_path"
    compute_path = getattr(probfs, function_name)
    alphas = compute_path(X, y).alphas
    preparers = {name: prepare_solver for name, (_, prepare_solver) in PATH_PEERS[function_name].items()}

    peer_objectives = {}
    for peer_name, tol in product(preparers, TOLERANCES):
        solve, extract_coefs = preparers[peer_name](X, y, alphas, is_logistic, tol)
        peer_objectives[peer_name, tol] = compute_objectives(
            X, y, alphas, *extract_coefs(solve()), is_logistic
        )
    best_objectives = np.min(list(peer_objectives.values()), axis=0)

    peer_seconds = {}
    for (peer_name, tol), objectives in peer_objectives.items():
        if peer_name not in peer_seconds and (objectives - best_objectives).max() <= 1e-6 * y.var():
            solve, _ = preparers[peer_name](X, y, alphas, is_logistic, tol)
            peer_seconds[peer_name], _ = time_call(solve)

    seconds, path = time_call(lambda: compute_path(X, y, alphas=alphas))
    objectives = compute_objectives(X, y, alphas, path.coefs, path.intercepts, is_logistic)
    print_row(
        study_name,
        function_name,
        format_duration(seconds),
        ", ".join(
            f"{name} {format_duration(peer_seconds[name])}"
            for name in sorted(peer_seconds, key=peer_seconds.get)
        ),
        format_ratio(min(peer_seconds.values()) / seconds),
        f"{(objectives - best_objectives).max() / y.var():.0e}",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header("Study", "Task", "Ours", "Peers", "Ratio", "Our excess objective / var(y)")
    for names in product(sys.argv[1:] or ["golub", "alon", "singh"], PATH_PEERS):
        benchmark_study(*names)

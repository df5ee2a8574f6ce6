"""Time evaluate against a nested GridSearchCV on the same folds: python benchmarks/evaluate.py [STUDY ...]"""

import sys
import warnings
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
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import probfs


def run_evaluate(X, y, **parameters):
    classifier = make_pipeline(StandardScaler(), probfs.LogisticClassifier(class_weight="balanced"))
    return probfs.evaluate(X, y, selector=probfs.AnovaFilter(), classifier=classifier, n_jobs=1, **parameters)


def run_nested_search(X, y, result):
    """Return the balanced error of a grid search with the sizes and outer folds of ``result``."""
    pipeline = peers.build_pipeline(peers.rank_by_anova, 1, LogisticRegression(class_weight="balanced"))
    return peers.compute_nested_error(pipeline, X, y, result.curve.index, result.folds)


def benchmark_study(study_name):
    X, y = load_study(study_name)
    seconds, result = time_call(lambda: run_evaluate(X, y))
    peer_seconds, peer_error = time_call(lambda: run_nested_search(X, y, result))
    peak_bytes = [trace_peak_bytes(partial(run_evaluate, X, y, n_repeats=count)) for count in (1, 3, 10)]
    print_row(
        study_name,
        *format_timings(seconds, peer_seconds),
        f"{result.balanced_error:.3f} / {peer_error:.3f}",
        format_megabytes(*peak_bytes),
        format_megabytes(X.nbytes),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header(
        "Study",
        "Ours",
        "Peer",
        "Ratio",
        "Balanced error, ours / peer",
        "Extra MB at 5 / 15 / 50 folds",
        "Input MB",
    )
    with threadpool_limits(1):
        for name in sys.argv[1:] or ["golub"]:
            benchmark_study(name)

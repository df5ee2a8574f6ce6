"""Time the Gaussian mixture and the filters against scikit-learn: python benchmarks/filters.py [STUDY ...]"""

import sys
import warnings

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
from peers import fit_mixtures
from sklearn.feature_selection import SelectKBest, f_classif, mutual_info_classif

import probfs

VARIANCE_FLOOR = 1e-3


def benchmark_study(study_name):
    X, y = load_study(study_name)
    # At unit variance, scikit-learn's absolute variance floor equals the relative one of probfs.
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    mixture_seconds, peer_mixtures = time_call(lambda: list(fit_mixtures(Z, reg_covar=VARIANCE_FLOOR)))
    information_seconds, _ = time_call(lambda: mutual_info_classif(X, y, random_state=0))
    anova_seconds, _ = time_call(lambda: SelectKBest(f_classif).fit(X, y))
    peer_scores = [mixture.score(column[:, None]) for mixture, column in zip(peer_mixtures, Z.T, strict=True)]
    scores = probfs.GaussianMixture1D.fit(Z, variance_floor=VARIANCE_FLOOR).logpdf(Z).mean(axis=0)
    score_difference = f"{np.median(scores) - np.median(peer_scores):+.4f}"
    for label, call, peer_seconds, note in [
        ("GaussianMixture1D.fit", lambda: probfs.GaussianMixture1D.fit(Z), mixture_seconds, score_difference),
        ("InformationGainFilter", lambda: probfs.InformationGainFilter().fit(X, y), information_seconds, ""),
        ("ThreeStageFilter", lambda: probfs.ThreeStageFilter().fit(X, y), information_seconds, ""),
        ("AnovaFilter", lambda: probfs.AnovaFilter().fit(X, y), anova_seconds, ""),
    ]:
        seconds, _ = time_call(call)
        memory = format_megabytes(trace_peak_bytes(call), X.nbytes)
        print_row(study_name, label, *format_timings(seconds, peer_seconds), memory, note)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header(
        "Study", "Task", "Ours", "Peer", "Ratio", "Extra MB / input MB", "Median log-likelihood, ours - peer"
    )
    for name in sys.argv[1:] or ["golub", "alon", "khan", "singh"]:
        benchmark_study(name)

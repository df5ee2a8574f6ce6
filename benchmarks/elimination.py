"""Time recursive elimination against scikit-learn's RFE: python benchmarks/elimination.py [STUDY ...]

Both remove one standardised gene per step. RFE is timed at its default tolerance, which is faster than tol=1e-8.
"""

import sys

from harness import (
    format_duration,
    format_megabytes,
    format_timings,
    load_study,
    print_header,
    print_row,
    time_call,
    trace_peak_bytes,
)
from sklearn.feature_selection import RFE
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import probfs

PANEL_SIZE = 16


def benchmark_study(study_name):
    X, y = load_study(study_name)
    Z = scale(X)
    selector = probfs.RecursiveElimination(n_features=PANEL_SIZE, step=1)
    selector.fit(Z, y)  # Triggers compilation.
    seconds, _ = time_call(lambda: selector.fit(Z, y))
    default_step_seconds, _ = time_call(lambda: probfs.RecursiveElimination(n_features=PANEL_SIZE).fit(Z, y))
    peer_seconds, _ = time_call(lambda: RFE(SVC(kernel="linear"), n_features_to_select=PANEL_SIZE).fit(Z, y))
    peak_bytes = trace_peak_bytes(lambda: selector.fit(Z, y))
    subset = Z[:, :200]
    reference = RFE(SVC(kernel="linear", tol=1e-8), n_features_to_select=PANEL_SIZE).fit(subset, y)
    common_count = (selector.fit(subset, y).get_support() & reference.support_).sum()
    print_row(
        study_name,
        "{} x {:,}".format(*X.shape),
        *format_timings(seconds, peer_seconds),
        format_duration(default_step_seconds),
        format_megabytes(peak_bytes, Z.nbytes),
        f"{common_count} of {PANEL_SIZE}",
    )


if __name__ == "__main__":
    print_header(
        "Study",
        "Shape",
        "Ours, step=1",
        "RFE",
        "Ratio",
        "Ours, default step",
        "Extra MB / input MB",
        "Genes in common with RFE at tol=1e-8, of the first 200",
    )
    for name in sys.argv[1:] or ["golub", "shipp", "pomeroy", "gravier", "alon"]:
        benchmark_study(name)

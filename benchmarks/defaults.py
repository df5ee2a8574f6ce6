"""Cross-validate ``fit_panel(X, y, preprocessing="auto")`` on published values, against recorded peer results.

python benchmarks/defaults.py                 # the peers' folds
python benchmarks/defaults.py --seed 1        # other folds
python benchmarks/defaults.py --size one-se   # another size rule
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from harness import DATA_DIRECTORY, OMICS_STUDIES, load_study, print_header, print_row
from joblib import Parallel, delayed
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

import probfs

COLUMNS = ["Balanced error", "AUC", "Features", "Refused", "Held out"]


def score_fold(X, y, train, test, size):
    with warnings.catch_warnings(action="ignore", category=probfs.CautionWarning):
        panel = probfs.fit_panel(X[train], y[train], preprocessing="auto", size=size, n_jobs=1)
    # Samples that fail quality control are also scored, so that it cannot lower the error.
    table = panel.predict_table(X[test], quality_control=False)
    probabilities = table.filter(like="p_").to_numpy()
    return (
        1 - balanced_accuracy_score(y[test], table["predicted"]),
        np.mean([roc_auc_score(y[test] == code, column) for code, column in enumerate(probabilities.T)]),
        len(panel),
        np.count_nonzero(table["status"] != "ok"),
        len(test),
    )


def score_study(study_name, seed, size):
    X, y = load_study(study_name)
    splits = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=seed).split(X, y)
    return summarize_scores([score_fold(X, y, train, test, size) for train, test in splits])


def summarize_scores(scores):
    """Return the mean error, AUC and size, and the totals of the two sample counts."""
    scores = np.array(scores)
    return [*scores[:, :3].mean(axis=0), *scores[:, 3:].sum(axis=0)]


def print_scores(label, error, auc, size, *counts):
    print_row(label, f"{error:.3f}", f"{auc:.3f}", f"{size:.1f}", *(f"{count:,.0f}" for count in counts))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", default="auto", type=lambda text: int(text) if text.isdecimal() else text)
    options = parser.parse_args()
    for title, names in {"Omics studies": OMICS_STUDIES, "Raw microarrays": probfs.datasets.STUDIES}.items():
        results = Parallel(-1)(delayed(score_study)(name, options.seed, options.size) for name in names)
        print_header("Study", *COLUMNS, title=title)
        for name, scores in zip(names, results, strict=True):
            print_scores(name, *scores)
        print_scores("All", *summarize_scores(results))
    if options.seed == 0:
        print_header("Method", *COLUMNS[:3], title="Peers on the omics studies, with expert preprocessing")
        peer_scores = pd.read_csv(DATA_DIRECTORY / "data" / "peer_defaults.csv").drop(columns="study")
        for method_name, scores in peer_scores.groupby("method").mean().iterrows():
            print_scores(method_name, *scores)


if __name__ == "__main__":
    main()

"""Measure the held-out balanced error by panel size on the eight microarray studies, against six peers.

python benchmarks/panels.py            # the peers' recorded results, on their folds
python benchmarks/panels.py --seed 1   # other folds, for which the peers are run
"""

import argparse
import warnings

import numpy as np
import pandas as pd
import peers
from harness import DATA_DIRECTORY, load_study, print_header, print_row
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

import probfs

SIZES = [2, 4, 8, 16, 32, 64]
DEFAULT_SELECTORS = [
    "PanelFilter",
    "MRMRFilter",
    "JMIFilter",
    "CMIMFilter",
    "LassoSelector",
    "ThreeStageFilter",
    "AnovaFilter",
]


def rank_by_svm_rfe(X, y):
    """Halve the features until 128 remain, then eliminate one per step."""
    Z = scale(X)
    remaining = np.arange(X.shape[1])
    while len(remaining) > 128:
        weights = peers.compute_squared_weights(SVC(kernel="linear"), Z[:, remaining], y)
        remaining = remaining[np.argsort(-weights)[: max(128, len(remaining) // 2)]]
    rfe = RFE(SVC(kernel="linear"), n_features_to_select=1).fit(Z[:, remaining], y)
    return remaining[np.argsort(rfe.ranking_)]


def rank_by_screened_hsic_lasso(X, y):
    candidates = peers.rank_by_anova(X, y, 2000)
    selected = candidates[peers.rank_by_hsic_lasso(X[:, candidates], y + 1, SIZES[-1])]
    return list(dict.fromkeys([*selected, *candidates]))


#: The ranking function of each peer, by its name in peer_panels.csv.
PEER_RANKERS = {
    "anova_f": lambda X, y: peers.rank_by_anova(X, y, X.shape[1]),
    "mrmr": lambda X, y: peers.rank_by_mrmr(peers.convert_to_polars(X), y, SIZES[-1]),
    "svm_rfe": rank_by_svm_rfe,
    "forest": lambda X, y: np.argsort(
        -RandomForestClassifier(300, random_state=0).fit(X, y).feature_importances_
    ),
    "lasso": lambda X, y: np.lexsort((-f_classif(X, y)[0], peers.compute_lars_entry_steps(X, y))),
    "hsic_lasso": rank_by_screened_hsic_lasso,
}


def compute_error_curve(study_name, selector_name, seed):
    """Return the mean balanced error at each of SIZES."""
    warnings.simplefilter("ignore")
    X, y = load_study(study_name)
    if X.max() > 1000:
        X = np.log2(np.maximum(X, max(1, np.percentile(X[X > 0], 20))))
    fold_errors = []
    for train, test in RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=seed).split(X, y):
        Z = X[:, np.ptp(X[train], axis=0) > 0]
        if selector_name in PEER_RANKERS:
            order = PEER_RANKERS[selector_name](Z[train], y[train])
        else:
            order = getattr(probfs, selector_name)(n_features=SIZES[-1]).fit(Z[train], y[train]).order_
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
        panels = (Z[:, order[:size]] for size in SIZES)
        predictions = (model.fit(panel[train], y[train]).predict(panel[test]) for panel in panels)
        fold_errors.append([1 - balanced_accuracy_score(y[test], predicted) for predicted in predictions])
    return np.mean(fold_errors, axis=0)


def print_errors(labels, errors):
    print_row(*labels, *(f"{error:.3f}" for error in errors))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "selectors", nargs="*", default=DEFAULT_SELECTORS, help="the names of probfs selector classes"
    )
    options = parser.parse_args()
    peer_names = list(PEER_RANKERS)
    selector_names = options.selectors + (peer_names if options.seed else [])
    index = pd.MultiIndex.from_product(
        [list(probfs.datasets.STUDIES), selector_names], names=["study", "selector"]
    )
    curves = Parallel(-1)(delayed(compute_error_curve)(*names, options.seed) for names in index)
    table = pd.DataFrame(curves, index, SIZES)
    if not options.seed:
        recorded_errors = pd.read_csv(DATA_DIRECTORY / "data" / "peer_panels.csv", index_col=[0, 1])
        table = pd.concat([table, recorded_errors.set_axis(SIZES, axis=1)])
    means = table.groupby("selector", sort=False).mean()
    print_header("Mean of the studies", *SIZES)
    print_errors(["Best peer at that size"], means.loc[peer_names].min())
    for selector_name, errors in means.iterrows():
        print_errors([selector_name], errors)
    print_header("Study", "Selector", *SIZES, title="By study")
    for study_name in probfs.datasets.STUDIES:
        print_errors([study_name, selector_names[0]], table.loc[study_name, selector_names[0]])
        print_errors(["", "best peer"], table.loc[study_name].loc[peer_names].min())


if __name__ == "__main__":
    main()

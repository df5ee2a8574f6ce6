"""Time forward selection of 5 of 200 genes against scikit-learn: python benchmarks/sequential.py [STUDY ...]"""

import sys
import warnings
from functools import partial

from harness import (
    format_timings,
    load_study,
    print_header,
    print_row,
    time_call,
)
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

import probfs

CLASSIFIER_PAIRS = {
    "Gaussian, pooled": (probfs.GaussianClassifier(covariance="pooled"), LinearDiscriminantAnalysis()),
    "Gaussian, independent": (probfs.GaussianClassifier(shrinkage=1.0), GaussianNB()),
    "3 neighbours": (probfs.NearestNeighborsClassifier(), KNeighborsClassifier(3)),
}


def benchmark_study(study_name):
    X, y = load_study(study_name)
    X = scale(probfs.AnovaFilter(n_features=200).fit_transform(X, y))
    cv = StratifiedKFold(5)
    for label, (classifier, peer_classifier) in CLASSIFIER_PAIRS.items():
        selector = probfs.SequentialSelector(estimator=classifier, n_features=5, scoring="error", cv=cv)
        peer_selector = SequentialFeatureSelector(peer_classifier, n_features_to_select=5, cv=cv)
        seconds, _ = time_call(partial(selector.fit, X, y))
        peer_seconds, _ = time_call(partial(peer_selector.fit, X, y))
        print_row(study_name, label, *format_timings(seconds, peer_seconds))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print_header("Study", "Classifier", "Ours", "Peer", "Ratio")
    for name in sys.argv[1:] or ["golub", "alon", "singh"]:
        benchmark_study(name)

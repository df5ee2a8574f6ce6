"""Every public selector and classifier, with its peers in other libraries."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import peers
from path_peers import convert_to_column_major
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.svm import SVC, LinearSVC

import probfs
from probfs.cli import catalog

PANEL_SIZE = 30
_CANDIDATE_COUNT = 300


class PeerSelector(NamedTuple):
    """A ranking function. ``convert_input`` produces the type of X that it needs, and is timed only in a Pipeline."""

    name: str
    rank_features: Callable
    module: str = "sklearn"
    convert_input: Callable = lambda X: X

    def __call__(self, X, y, k):
        return self.rank_features(self.convert_input(X), y, k)


class PeerClassifier(NamedTuple):
    name: str
    estimator: Any


class Method(NamedTuple):
    """A probfs estimator. ``cli_argument`` is its equivalent as a value of ``--selector`` or ``--classifier``."""

    estimator: Any
    cli_argument: str
    peers: list
    size: int = PANEL_SIZE

    @property
    def name(self):
        return type(self.estimator).__name__

    @property
    def short_name(self):
        return self.cli_argument.partition("(")[0]

    @property
    def is_selector(self):
        return isinstance(self.estimator, probfs.Selector)

    def clone_estimator(self):
        return clone(self.estimator)


def _define_selector(short_name, *peer_selectors, size=PANEL_SIZE):
    estimator = getattr(probfs, catalog.SELECTORS[short_name])(n_features=size)
    return Method(estimator, f"{short_name}(n_features={size})", list(peer_selectors), size)


def _define_classifier(short_name, estimators):
    peer_classifiers = [PeerClassifier(name, estimator) for name, estimator in estimators.items()]
    return Method(getattr(probfs, catalog.CLASSIFIERS[short_name])(), short_name, peer_classifiers)


F_CLASSIF = PeerSelector("f_classif", peers.rank_by_anova)
T_TEST = PeerSelector("scanpy's t-test", peers.rank_by_t_test, "scanpy", peers.convert_to_anndata)
_MRMRS = PeerSelector("mrmrs", peers.rank_by_mrmr, "mrmrs", peers.convert_to_polars)
# No peer implements the Markov blanket filter, JMI or CMIM. This one also uses pairwise mutual information.
_FAST_SELECT = PeerSelector(
    "fast-select's mRMR", peers.rank_by_discrete_mrmr, "fast_select", peers.binarize_columns
)
_SCREENED_MRMRS = PeerSelector(
    "f_classif, then mrmrs", partial(peers.rank_by_screened_mrmr, candidate_count=_CANDIDATE_COUNT), "mrmrs"
)
_INFORMATION = PeerSelector("mutual_info_classif", peers.rank_by_information)
_HSIC = PeerSelector("pyHSICLasso", peers.rank_by_hsic_lasso, "pyHSICLasso")
_SVMS = {"SVC": SVC(kernel="linear"), "LinearSVC": LinearSVC(loss="hinge", random_state=0)}

_SELECTORS = [
    _define_selector("panel", T_TEST, _MRMRS),
    _define_selector("anova", F_CLASSIF, T_TEST),
    _define_selector("signal-to-noise", F_CLASSIF, T_TEST),
    _define_selector("correlation", PeerSelector("r_regression", peers.rank_by_correlation), F_CLASSIF),
    _define_selector(
        "overlap", PeerSelector("GaussianMixture loop", peers.rank_by_mixture_separation, "sklearn.mixture")
    ),
    _define_selector("gain", _INFORMATION),
    _define_selector("three-stage", _INFORMATION),
    _define_selector("blanket", _FAST_SELECT),
    _define_selector("mrmr", _MRMRS),
    _define_selector("jmi", _FAST_SELECT),
    _define_selector("cmim", _FAST_SELECT),
    Method(
        probfs.FilterChain(
            n_features=PANEL_SIZE,
            stages=[probfs.AnovaFilter(n_features=_CANDIDATE_COUNT), probfs.MRMRFilter()],
        ),
        f"chain(n_features={PANEL_SIZE}, stages=[anova(n_features={_CANDIDATE_COUNT}), mrmr])",
        [_SCREENED_MRMRS],
    ),
    _define_selector(
        "lasso",
        PeerSelector("lars_path", peers.rank_by_lars),
        PeerSelector("adelie", peers.rank_by_logistic_entry, "adelie", convert_to_column_major),
    ),
    _define_selector(
        "svm-weights",
        *(PeerSelector(name, partial(peers.rank_by_svm_weights, svm=svm)) for name, svm in _SVMS.items()),
    ),
    _define_selector("fvm", _HSIC),
    _define_selector("hsic-lasso", _HSIC),
    _define_selector(
        "rfe",
        *(
            PeerSelector(f"{name} loop", partial(peers.rank_by_elimination, svm=svm))
            for name, svm in _SVMS.items()
        ),
    ),
    _define_selector(
        "sequential", PeerSelector("SequentialFeatureSelector", peers.rank_by_forward_search), size=5
    ),
    _define_selector("stability", PeerSelector("lars_path loop", peers.rank_by_lars_stability)),
]

_CLASSIFIERS = [
    _define_classifier("logistic", {"LogisticRegression": LogisticRegression()}),
    _define_classifier(
        "gaussian", {"shrunk QDA": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage="auto")}
    ),
    _define_classifier("knn", {"KNeighborsClassifier": KNeighborsClassifier(3)}),
    _define_classifier("voting", {"NearestCentroid": NearestCentroid()}),
    # The benchmark calls predict_proba, for which an SVM needs calibration.
    _define_classifier(
        "svm",
        {f"calibrated {name}": CalibratedClassifierCV(svm, ensemble=False) for name, svm in _SVMS.items()},
    ),
]

METHODS = {method.name: method for method in _SELECTORS + _CLASSIFIERS}
DEFAULT_SELECTOR = METHODS["PanelFilter"]


def pair_method(method):
    """Return (selector, classifier): a selector with the default classifier, or a classifier with AnovaFilter."""
    return (method, METHODS["LogisticClassifier"]) if method.is_selector else (METHODS["AnovaFilter"], method)


def list_peer_pairs(method):
    """Return each (PeerSelector, PeerClassifier) that corresponds to ``pair_method(method)``."""
    selector, classifier = pair_method(method)
    return list(product(selector.peers if method.is_selector else [F_CLASSIF], classifier.peers))

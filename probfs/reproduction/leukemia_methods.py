"""The methods of the leukemia papers. No setting here may be tuned on the test samples."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.base import clone

from probfs.filters.signal_to_noise import SignalToNoiseFilter
from probfs.filters.three_stage import ThreeStageFilter
from probfs.models.gaussian import GaussianClassifier
from probfs.models.holdout import fit_predict
from probfs.models.logistic import LogisticClassifier
from probfs.models.neighbors import NearestNeighborsClassifier
from probfs.models.svm import SupportVectorClassifier
from probfs.models.voting import WeightedVotingClassifier
from probfs.preprocessing.standardizer import fit_scale_step
from probfs.reproduction.error_curves import NO_CALL, Predictions
from probfs.runtime.types import Floats, Ints
from probfs.wrappers.elimination import RecursiveElimination
from probfs.wrappers.sequential import SequentialSelector

VOTING = "signal to noise"
ELIMINATION = "SVM elimination"
FORWARD = "forward search"
GAIN = "gain"
BLANKET = "gain + blanket"
OVERLAP_GAIN = f"overlap + {GAIN}"
OVERLAP_BLANKET = f"overlap + {BLANKET}"

CLASSIFIERS = {
    "kNN": NearestNeighborsClassifier(metric="correlation"),
    "Gaussian": GaussianClassifier(),
    "logistic": LogisticClassifier(),
}
# Strengths descend and sizes ascend, so that the simplest model is always first.
PENALTY_STRENGTHS = {
    "L1, all genes": 2.0 ** np.arange(3, -3, -1),
    "L2, all genes": 10.0 ** np.arange(4, -2, -1),
}
_FILTER_SIZES = range(1, 101)
_WRAPPER_SIZES = range(1, 11)
_SVM = SupportVectorClassifier(C=100)


def compute_log_intensities(X: Floats) -> Floats:
    """Compute the input of Golub's methods: log10 of the intensities, clipped as by Dudoit."""
    return np.log10(np.clip(X, 100, 16000))


def run_all_methods(X: Floats, y: Ints, X_new: Floats) -> Predictions:
    """Fit every method on the raw intensities ``X``, and predict ``X_new``."""
    yield from _run_voting(compute_log_intensities(X), y, compute_log_intensities(X_new))
    scale = fit_scale_step(X)
    Z = scale.apply(X)
    Z_new = scale.apply(X_new)

    def predict_by_size(
        method: str, order: Ints, name: str, sizes: Iterable[int] = _FILTER_SIZES
    ) -> Predictions:
        # The correlation distance compares unstandardised profiles.
        train, test = (X, X_new) if name == "kNN" else (Z, Z_new)
        classifier = _SVM if name == "SVM" else CLASSIFIERS[name]
        for size in sizes:
            columns = order[:size]
            yield (method, name, size), _predict_codes(classifier, train[:, columns], y, test[:, columns])

    gain_order, blanket_order = _rank_by_gain_and_blanket(X, y, None)
    for name in CLASSIFIERS:
        yield from predict_by_size(BLANKET, blanket_order, name)
    yield from predict_by_size(GAIN, gain_order, "logistic")
    overlap_orders = _rank_by_gain_and_blanket(X, y, X.shape[1] // 2)
    for method, order in zip((OVERLAP_GAIN, OVERLAP_BLANKET), overlap_orders, strict=True):
        yield from predict_by_size(method, order, "logistic")

    search = SequentialSelector(n_features=_WRAPPER_SIZES[-1]).fit(Z[:, gain_order], y)
    yield from predict_by_size(FORWARD, gain_order[search.order_], "logistic", _WRAPPER_SIZES)
    elimination_order = _rank_by_elimination(Z, y)
    yield from predict_by_size(ELIMINATION, elimination_order, "logistic", _WRAPPER_SIZES)
    yield from predict_by_size(ELIMINATION, elimination_order, "SVM", (8, 16, X.shape[1]))
    yield from _run_penalized_models(Z, y, Z_new)


def _run_voting(X: Floats, y: Ints, X_new: Floats) -> Predictions:
    support = SignalToNoiseFilter(n_features=50, per_class=True).fit(X, y).get_support()
    codes = WeightedVotingClassifier().fit(X[:, support], y).predict_or_abstain(X_new[:, support])
    yield (VOTING, "weighted voting", 50), np.array([NO_CALL if code is None else code for code in codes])


def _rank_by_gain_and_blanket(X: Floats, y: Ints, n_overlap: int | None) -> tuple[Ints, Ints]:
    """Return the blanket filter's input genes in order of gain, and in the order of that filter."""
    chain = ThreeStageFilter(n_overlap=n_overlap).fit(X, y)
    return chain.inputs_[-2][chain.stages_[-2].order_[: chain.n_gain]], chain.order_


def _rank_by_elimination(X: Floats, y: Ints) -> Ints:
    """Rank on Guyon's schedule: reduce to the largest power of two, then halve at each step."""
    weights = clone(_SVM).fit(X, y).coef_[0]
    order = np.argsort(-(weights**2), kind="stable")
    top_genes, other_genes = np.split(order, [2 ** (len(order).bit_length() - 1)])
    selector = RecursiveElimination(estimator=_SVM, step=0.5).fit(X[:, top_genes], y)
    return np.append(top_genes[selector.order_], other_genes)


def _run_penalized_models(X: Floats, y: Ints, X_new: Floats) -> Predictions:
    penalties: tuple[Any, ...] = ("l1", "l2")
    for penalty, (method, strengths) in zip(penalties, PENALTY_STRENGTHS.items(), strict=True):
        for strength in strengths:
            gaussian = GaussianClassifier(penalty=penalty, strength=strength)
            logistic = LogisticClassifier(penalty=penalty, C=1 / strength)
            yield (method, "Gaussian", strength), _predict_codes(gaussian, X, y, X_new)
            yield (method, "logistic", strength), _predict_codes(logistic, X, y, X_new)


def _predict_codes(classifier: Any, X: Floats, y: Ints, X_new: Floats) -> Ints:
    return fit_predict(classifier, X, y, X_new, np.arange(y.max() + 1)).codes

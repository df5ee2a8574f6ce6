"""The cases of the Python API: an estimator, a Pipeline, ``evaluate``, the path functions and ``read``.

A ``set_up_*`` function takes an Input and returns ``(call, describe_result)`` for `runner.measure_call`.
"""

from contextlib import suppress
from functools import cache, partial

import joblib
import numpy as np
import peers
from cases import Case, Peer
from file_formats import FORMATS, VALUE_OFFSET, cache_input_file
from inputs import load_input
from methods import list_peer_pairs, pair_method
from path_peers import PATH_PEERS, compute_objectives
from runner import measure_call
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import probfs

# In seconds, for one inner split of a grid search and for a complete nested search.
_MIN_SPLIT_TIMEOUT = 0.3
_MIN_SEARCH_TIMEOUT = 30


def bind_setup(input_name, setup, *arguments, memory_mode=None):
    """Return ``measure(timeout)`` for ``setup(input, *arguments)``."""
    return lambda timeout: measure_call(
        partial(setup, load_input(input_name), *arguments), timeout, memory_mode
    )


def _build_case(interface, method_name, input_name, case_peers, setup, *arguments):
    measure = bind_setup(input_name, setup, *arguments, memory_mode="auto")
    return Case(interface, method_name, input_name, measure, case_peers)


def _warm_up_peer(data, fit):
    """Run a peer's imports and compilation on a small submatrix, so that its timeout includes neither."""
    with suppress(Exception):  # The measured call reports any failure.
        fit(data.X[:40, :12].copy(), data.y[:40])


def _describe_ranking(data, size, order):
    return f"{data.count_markers(order[:size])} markers"


def set_up_selector(data, method):
    selector = method.clone_estimator()
    return lambda: selector.fit(*data).order_, partial(_describe_ranking, data, method.size)


def set_up_peer_selector(data, peer_selector, size):
    _warm_up_peer(data, partial(peer_selector, k=2))
    X = peer_selector.convert_input(data.X)
    return lambda: peer_selector.rank_features(X, data.y, size), partial(_describe_ranking, data, size)


def set_up_classifier(data, classifier):
    """Fit the first 80% of the samples, and predict probabilities for the rest."""
    train_count = len(data.y) * 4 // 5
    X_train = data.X[:train_count]
    X_test = data.X[train_count:]
    y_train, y_test = np.split(data.y, [train_count])
    return (
        lambda: classifier.fit(X_train, y_train).predict_proba(X_test),
        lambda probabilities: f"error {np.mean(probabilities.argmax(axis=1) != y_test):.3f}",
    )


def _set_up_peer_classifier(data, classifier):
    _warm_up_peer(data, clone(classifier).fit)
    return set_up_classifier(data, classifier)


def build_class_case(method, input_name):
    if method.is_selector:
        case_peers = [
            Peer(peer.name, bind_setup(input_name, set_up_peer_selector, peer, method.size), peer.module)
            for peer in method.peers
        ]
        return _build_case("class", method.name, input_name, case_peers, set_up_selector, method)
    case_peers = [
        Peer(peer.name, bind_setup(input_name, _set_up_peer_classifier, peer.estimator))
        for peer in method.peers
    ]
    return _build_case(
        "class", method.name, input_name, case_peers, set_up_classifier, method.clone_estimator()
    )


def _build_peer_pipeline(data, size, peer_selector, peer_classifier):
    _warm_up_peer(data, peers.build_pipeline(peer_selector, 2, clone(peer_classifier.estimator)).fit)
    return peers.build_pipeline(peer_selector, size, peer_classifier.estimator)


def build_pipeline_case(method, input_name):
    def set_up_peer(data, peer_selector, peer_classifier):
        return set_up_classifier(
            data, _build_peer_pipeline(data, method.size, peer_selector, peer_classifier)
        )

    case_peers = [
        Peer(
            f"{selector.name} + {classifier.name}",
            bind_setup(input_name, set_up_peer, selector, classifier),
            selector.module,
        )
        for selector, classifier in list_peer_pairs(method)
    ]
    selector, classifier = (member.clone_estimator() for member in pair_method(method))
    pipeline = make_pipeline(selector, probfs.Standardizer(), classifier)
    return _build_case("pipeline", method.name, input_name, case_peers, set_up_classifier, pipeline)


def set_up_evaluate(data, method):
    selector, classifier = (member.clone_estimator() for member in pair_method(method))
    classifier = make_pipeline(probfs.Standardizer(), classifier)
    return (
        lambda: probfs.evaluate(*data, selector=selector, classifier=classifier, n_jobs=-1),
        lambda result: f"error {result.balanced_error:.3f}",
    )


@cache
def _compute_resampling_plan(input_name, size):
    """Return the outer folds, the inner fold count and the panel sizes that ``evaluate`` uses for an input."""
    y = load_input(input_name).y
    X = np.random.default_rng(0).random((len(y), size))
    result = probfs.evaluate(
        X, y, selector=probfs.AnovaFilter(), classifier=probfs.GaussianClassifier(), size=size, n_jobs=1
    )
    return [tuple(fold) for fold in result.folds], 5 if len(y) <= 5000 else 3, result.curve.index.tolist()


def _build_complete_search_peer(method, input_name, peer_selector, peer_classifier):
    def set_up_search(data):
        folds, inner_fold_count, sizes = _compute_resampling_plan(input_name, method.size)
        pipeline = _build_peer_pipeline(data, method.size, peer_selector, peer_classifier)
        call = partial(peers.compute_nested_error, pipeline, *data, sizes, folds, inner_fold_count, n_jobs=-1)
        return call, "error {:.3f}".format

    def measure_run(timeout):
        return bind_setup(input_name, set_up_search)(max(timeout, _MIN_SEARCH_TIMEOUT))

    name = f"complete GridSearchCV of {peer_selector.name} + {peer_classifier.name}"
    return Peer(name, measure_run, peer_selector.module)


def build_estimated_search_peer(method, input_name, peer_selector, peer_classifier):
    """Return a nested GridSearchCV whose duration is extrapolated from one inner split on one core.

    The estimate favours the peer: it omits the refits, and assumes perfect parallel scaling.
    """

    def set_up_split(data, train, inner_fold_count, sizes):
        threadpool_limits(1)
        split = [train[rows] for rows in next(StratifiedKFold(inner_fold_count).split(train, data.y[train]))]
        pipeline = _build_peer_pipeline(data, method.size, peer_selector, peer_classifier)
        search = peers.build_size_search(pipeline, sizes, [split], refit=False)
        return lambda: search.fit(*data), lambda _: ""

    def measure_run(timeout):
        folds, inner_fold_count, sizes = _compute_resampling_plan(input_name, method.size)
        splits_per_core = len(folds) * inner_fold_count / joblib.cpu_count()
        measure_split = bind_setup(input_name, set_up_split, folds[0][0], inner_fold_count, sizes)
        measurement = measure_split(max(timeout / splits_per_core, _MIN_SPLIT_TIMEOUT))
        return measurement._replace(seconds=measurement.seconds * splits_per_core)

    name = f"GridSearchCV of {peer_selector.name} + {peer_classifier.name}"
    return Peer(name, measure_run, peer_selector.module, "estimated from one inner split")


def build_evaluate_case(method, input_name):
    # Only this search is fast enough to run completely. It validates both the error and the estimated durations.
    is_complete = method.name == "LogisticClassifier" and input_name in ("small", "usual")
    build_peer = _build_complete_search_peer if is_complete else build_estimated_search_peer
    case_peers = [build_peer(method, input_name, *pair) for pair in list_peer_pairs(method)]
    return _build_case("evaluate", method.name, input_name, case_peers, set_up_evaluate, method)


def build_path_case(function_name, input_name):
    """Solve 100 alphas down to 1% of the maximum, at default tolerances. The note is the final objective."""
    is_logistic = function_name == "logistic_path"

    def prepare_probfs(X, y, alphas, _):
        solve = partial(getattr(probfs, function_name), X, y, alphas=alphas)
        return solve, lambda path: (path.coefs, path.intercepts)

    def set_up_path(data, prepare_solver):
        X = data.X
        y = (data.y == 0).astype(float)
        alphas = float(abs((y - y.mean()).astype(X.dtype) @ X).max()) / len(y) * np.geomspace(1, 0.01, 100)
        solve, extract_coefs = prepare_solver(X, y, alphas, is_logistic)

        def describe_result(result):
            coefs, intercepts = extract_coefs(result)
            objectives = compute_objectives(X, y, alphas[-1:], coefs[-1:], intercepts[-1:], is_logistic)
            return f"objective {objectives[0]:.6g}"

        return solve, describe_result

    case_peers = [
        Peer(f"{name} for {function_name}", bind_setup(input_name, set_up_path, prepare_solver), module)
        for name, (module, prepare_solver) in PATH_PEERS[function_name].items()
    ]
    return _build_case("path", function_name, input_name, case_peers, set_up_path, prepare_probfs)


def build_read_case(format_name, input_name):
    def set_up_reader(data, read_file):
        def check_values(X):
            actual = peers.convert_to_dense(X[-3:])
            expected = peers.convert_to_dense(data.X[-3:]) + (0 if format_name == "h5ad" else VALUE_OFFSET)
            if X.shape != data.X.shape or abs(actual - expected).max() > 1e-4:
                raise ValueError("the values read differ from the values written")
            return "same values"

        return partial(read_file, cache_input_file(input_name, format_name), data.X.shape), check_values

    case_peers = [
        Peer(f"{name} on {format_name}", bind_setup(input_name, set_up_reader, read_file), module)
        for name, (module, read_file) in FORMATS[format_name].peer_readers.items()
    ]
    return _build_case(
        "read", format_name, input_name, case_peers, set_up_reader, lambda path, _: probfs.read(path).X
    )

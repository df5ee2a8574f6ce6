"""Feature selection with other libraries. This module imports optional ones lazily, and never imports probfs.

A ``rank_by_*`` function takes ``(X, y, k)`` and returns the indices of the best ``k`` columns or more, best first.
"""

import contextlib
import io

import numpy as np
from path_peers import convert_to_adelie, require_dense
from scipy.sparse import issparse
from sklearn import feature_selection
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import lars_path
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler


def convert_to_dense(X):
    return X.toarray() if issparse(X) else X


def convert_to_anndata(X):
    import anndata
    from scipy.sparse import csr_matrix

    return anndata.AnnData(csr_matrix(X) if issparse(X) else np.asarray(X))


def convert_to_polars(X):
    import polars

    return polars.DataFrame(np.asarray(require_dense(X)))


def binarize_columns(X):
    return (require_dense(X) > X.mean(axis=0)).astype(np.int8)


def _standardize_columns(X):
    if issparse(X):
        return StandardScaler(with_mean=False).fit_transform(X)
    Z = X - X.mean(axis=0)
    Z /= np.maximum(np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z)), 1e-30)
    return Z


def _find_top_indices(scores, k):
    return np.argsort(-scores)[:k]


def _list_positive_labels(y):
    """Return the positive class of each one-vs-rest problem. Two classes need only one problem."""
    return range(y.max() + 1 if y.max() > 1 else 1)


def rank_by_anova(X, y, k):
    return _find_top_indices(feature_selection.f_classif(X, y)[0], k)


def rank_by_correlation(X, y, k):
    return _find_top_indices(abs(feature_selection.r_regression(X, y)), k)


def rank_by_information(X, y, k):
    return _find_top_indices(feature_selection.mutual_info_classif(X, y, random_state=0), k)


def fit_mixtures(X, **parameters):
    """Return a generator of two-component Gaussian mixtures, one for each column."""
    from sklearn.mixture import GaussianMixture

    return (
        GaussianMixture(2, random_state=0, **parameters).fit(column[:, None]) for column in require_dense(X).T
    )


def rank_by_mixture_separation(X, y, k):
    separations = [
        np.ptp(mixture.means_) / np.sqrt(mixture.covariances_).sum() for mixture in fit_mixtures(X)
    ]
    return _find_top_indices(np.array(separations), k)


def rank_by_t_test(data, y, k):
    """Interleave the one-vs-rest rankings of the classes."""
    import pandas as pd
    import scanpy

    data.obs["label"] = pd.Categorical(y).rename_categories(str)
    scanpy.tl.rank_genes_groups(data, "label", method="t-test", n_genes=k)
    return pd.unique(np.array(data.uns["rank_genes_groups"]["names"].tolist(), int).ravel())


def rank_by_mrmr(frame, y, k):
    import mrmrs
    import polars

    features = mrmrs.mrmr(frame, polars.Series("y", y), k, "classification")
    return np.array([int(feature.name.removeprefix("column_")) for feature in features])


def rank_by_screened_mrmr(X, y, k, candidate_count):
    candidates = rank_by_anova(X, y, candidate_count)
    return candidates[rank_by_mrmr(convert_to_polars(convert_to_dense(X[:, candidates])), y, k)]


def rank_by_discrete_mrmr(levels, y, k):
    import fast_select

    return fast_select.mRMR(k).fit(levels, y).top_features_


def rank_by_hsic_lasso(X, y, k, n_jobs=1):
    """Use the exact estimator up to 500 samples and the block estimator above, as HSICLasso does."""
    from pyHSICLasso import HSICLasso

    model = HSICLasso()
    with contextlib.redirect_stdout(io.StringIO()):
        model.input(np.asarray(require_dense(X)), y)
        model.classification(k, B=0 if len(y) <= 500 else 20, M=1, n_jobs=n_jobs)
    return np.array(model.get_index())


def compute_lars_entry_steps(X, y, max_step_count=500):
    """Return the first step at which each feature enters a one-vs-rest lasso path, or infinity."""
    Z = _standardize_columns(require_dense(X))
    entry_steps = np.full(X.shape[1], np.inf)
    for label in _list_positive_labels(y):
        target = ((y == label) - np.mean(y == label)).astype(Z.dtype)
        is_active = lars_path(Z, target, method="lasso", max_iter=max_step_count)[2] != 0
        entry_steps = np.minimum(
            entry_steps, np.where(is_active.any(axis=1), is_active.argmax(axis=1), np.inf)
        )
    return entry_steps


def rank_by_lars(X, y, k):
    return _find_top_indices(-compute_lars_entry_steps(X, y, k), k)


def rank_by_lars_stability(X, y, k):
    """Use the defaults of StabilitySelection: 50 half-samples, each selecting sqrt(n_features / 2) features."""
    rng = np.random.default_rng(0)
    step_count = int((X.shape[1] / 2) ** 0.5)
    selection_counts = np.zeros(X.shape[1])
    for _ in range(50):
        rows = rng.permutation(len(y))[::2]
        selection_counts += np.isfinite(compute_lars_entry_steps(require_dense(X)[rows], y[rows], step_count))
    return _find_top_indices(selection_counts, k)


def rank_by_logistic_entry(X, y, k):
    """Rank a column-major ``X`` by entry into adelie's one-vs-rest paths, which share the ``k`` features equally.

    adelie's multinomial path does not converge on the sparse input.
    """
    import adelie

    Z = adelie.matrix.standardize(convert_to_adelie(X))
    entry_alphas = np.zeros(X.shape[1])
    labels = _list_positive_labels(y)
    for label in labels:
        family = adelie.glm.binomial((y == label).astype(X.dtype))
        state = adelie.grpnet(
            Z, family, progress_bar=False, exit_cond=lambda state: state.active_set_size * len(labels) >= k
        )
        steps, features = state.betas.nonzero()
        np.maximum.at(entry_alphas, features, np.asarray(state.lmdas)[steps])
    return _find_top_indices(entry_alphas, k)


def compute_squared_weights(svm, Z, y):
    return (convert_to_dense(svm.fit(Z, y).coef_) ** 2).sum(axis=0)


def rank_by_svm_weights(X, y, k, svm):
    return _find_top_indices(compute_squared_weights(svm, _standardize_columns(X), y), k)


def rank_by_elimination(X, y, k, svm):
    """Remove 10% of the remaining features per step, as probfs does. RFE's step is a fraction of all features."""
    Z = _standardize_columns(X)
    remaining = np.arange(X.shape[1])
    while len(remaining) > k:
        weights = compute_squared_weights(svm, Z[:, remaining], y)
        remaining = remaining[_find_top_indices(weights, max(k, int(0.9 * len(remaining))))]
    return remaining


def rank_by_forward_search(X, y, k):
    selector = feature_selection.SequentialFeatureSelector(
        LinearDiscriminantAnalysis(), n_features_to_select=k, scoring="neg_log_loss"
    )
    return selector.fit(require_dense(X), y).get_support(indices=True)


class TopKSelector(TransformerMixin, BaseEstimator):
    """A Pipeline step that selects the first ``k`` columns of a ranking function."""

    def __init__(self, rank_features=rank_by_anova, k=10):
        self.rank_features = rank_features
        self.k = k

    def fit(self, X, y):
        self.columns_ = self.rank_features(X, y, self.k)[: self.k]
        return self

    def transform(self, X):
        return convert_to_dense(X[:, self.columns_])


def build_pipeline(rank_features, k, classifier):
    return Pipeline(
        [("select", TopKSelector(rank_features, k)), ("scale", StandardScaler()), ("classify", classifier)]
    )


def build_size_search(pipeline, sizes, cv, **parameters):
    """Return a grid search for the ``k`` of `build_pipeline` that minimises the log loss."""
    grid = {"select__k": list(sizes)}
    return GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=cv, error_score="raise", **parameters)


def compute_nested_error(pipeline, X, y, sizes, folds, inner_fold_count=5, n_jobs=None):
    """Return the balanced error of `build_size_search` on the outer ``folds``."""
    search = build_size_search(
        pipeline, sizes, StratifiedKFold(inner_fold_count, shuffle=True, random_state=0)
    )
    return 1 - cross_val_score(search, X, y, cv=folds, scoring="balanced_accuracy", n_jobs=n_jobs).mean()

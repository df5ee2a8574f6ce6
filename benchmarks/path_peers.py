"""Lasso paths from other libraries.

A ``prepare_*`` function returns ``(solve, extract_coefs)``. Only ``solve()`` is timed, and ``extract_coefs``
converts its result to ``(coefs, intercepts)``.
"""

import numpy as np
from scipy.sparse import issparse
from sklearn.linear_model import lars_path


def compute_objectives(X, y, alphas, coefs, intercepts, is_logistic):
    active_columns = np.flatnonzero(coefs.any(axis=0))
    scores = (X[:, active_columns] @ coefs[:, active_columns].T).T + np.reshape(intercepts, (-1, 1))
    losses = np.logaddexp(0, scores) - y * scores if is_logistic else (y - scores) ** 2 / 2
    return losses.mean(axis=1) + alphas * abs(coefs).sum(axis=1)


def require_dense(X):
    if issparse(X):
        raise TypeError("sparse X is not supported")
    return X


def convert_to_column_major(X):
    return X.tocsc() if issparse(X) else np.asfortranarray(X)


def convert_to_adelie(X):
    """Wrap a column-major ``X`` in adelie's matrix type."""
    import adelie
    from scipy.sparse import csc_matrix

    return adelie.matrix.sparse(csc_matrix(X)) if issparse(X) else adelie.matrix.dense(X)


def _center_columns(X):
    """Return a column-major ``X``, centred unless it is sparse, and the column means."""
    means = np.asarray(X.mean(axis=0)).ravel()
    return (X.tocsc() if issparse(X) else np.subtract(X, means, order="F")), means


def prepare_adelie(X, y, alphas, is_logistic, tol=1e-7):
    import adelie

    design = convert_to_adelie(convert_to_column_major(X))
    family = (adelie.glm.binomial if is_logistic else adelie.glm.gaussian)(y.astype(X.dtype))
    parameters = {"early_exit": False, "progress_bar": False, "tol": tol, "irls_tol": max(tol, 1e-7)}
    return (
        lambda: adelie.grpnet(design, family, lmda_path=alphas, **parameters),
        lambda state: (state.betas.toarray(), state.intercepts),
    )


def prepare_celer(X, y, alphas, is_logistic, tol=1e-6):
    import celer

    design, means = _center_columns(X)
    target = (y - y.mean()).astype(X.dtype)
    offsets = {"X_offset": means, "X_scale": np.ones_like(means)} if issparse(X) else {}
    return (
        lambda: celer.celer_path(design, target, "lasso", alphas=alphas, tol=tol, **offsets),
        lambda path: (path[1].T, y.mean() - means @ path[1]),
    )


def prepare_lars(X, y, alphas, is_logistic, tol=None):
    design, means = _center_columns(require_dense(X))
    target = (y - y.mean()).astype(X.dtype)

    def interpolate_coefs(path):
        knot_alphas, _, knot_coefs = path
        coefs = np.zeros((len(alphas), X.shape[1]))
        for column in np.flatnonzero(knot_coefs.any(axis=1)):
            coefs[:, column] = np.interp(-alphas, -knot_alphas, knot_coefs[column])
        return coefs, y.mean() - coefs @ means

    parameters = {"alpha_min": alphas[-1], "method": "lasso", "max_iter": 10 * min(X.shape)}
    return lambda: lars_path(design, target, **parameters), interpolate_coefs


#: For each probfs path function, the module and ``prepare_*`` function of each peer.
PATH_PEERS = {
    "lasso_path": {
        "adelie": ("adelie", prepare_adelie),
        "lars_path": ("sklearn", prepare_lars),
        "celer": ("celer", prepare_celer),
    },
    "logistic_path": {"adelie": ("adelie", prepare_adelie)},
}

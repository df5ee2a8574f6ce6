"""The pandas and scikit-learn equivalent of each command: python peer_commands.py COMMAND [PATH ...]

Each function imports only what it needs. Unlike the probfs commands, none writes a report.
"""

import sys

import numpy as np
import pandas as pd


def read_study(path):
    if path.endswith(".h5ad"):
        import anndata

        data = anndata.read_h5ad(path)
        return data.X, data.obs["label"].cat.codes.to_numpy()
    frame = pd.read_csv(path, index_col=0)
    labels = frame.pop("label")
    return frame.to_numpy(), pd.factorize(labels)[0]


def run_inspect(path):
    X, y = read_study(path)
    print(X.shape, np.bincount(y), X.min(), X.max())


def run_startup(path):
    """Perform the imports and reading that precede the grid search in the equivalent of ``select``."""
    import peers  # noqa: F401

    read_study(path)


def run_predict(model_path, path):
    import joblib

    model = joblib.load(model_path)
    X, _ = read_study(path)
    pd.DataFrame(model.predict_proba(X)).to_csv("predictions.csv")


def run_compare(path):
    import peers
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import RepeatedStratifiedKFold

    X, y = read_study(path)
    sizes = [2, 4, 8, 16, 32, 64]
    errors = []
    for train, test in RepeatedStratifiedKFold(n_repeats=3, random_state=0).split(X, y):
        for rank_features in (peers.rank_by_anova, peers.rank_by_lars):
            panel = X[:, rank_features(X[train], y[train], sizes[-1])]
            for size in sizes:
                model = peers.build_pipeline(peers.rank_by_anova, size, LogisticRegression())[1:]
                predicted = model.fit(panel[train, :size], y[train]).predict(panel[test, :size])
                errors.append((rank_features.__name__, size, 1 - balanced_accuracy_score(y[test], predicted)))
    pd.DataFrame(errors).groupby([0, 1]).mean().to_csv("comparison.csv")


def run_demo():
    import peers
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import RepeatedStratifiedKFold

    X = np.random.default_rng(0).normal(size=(160, 2000))
    y = np.arange(160) % 2
    X[:, :6] += 1.5 * y[:, None]
    pipeline = peers.build_pipeline(peers.rank_by_anova, 1, LogisticRegression())
    sizes = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]
    folds = RepeatedStratifiedKFold(n_repeats=3, random_state=0)
    print(peers.compute_nested_error(pipeline, X[:100], y[:100], sizes, folds, n_jobs=-1))
    print(peers.build_size_search(pipeline, sizes, 5).fit(X[:100], y[:100]).predict(X[100:]))


COMMANDS = {
    "inspect": run_inspect,
    "startup": run_startup,
    "predict": run_predict,
    "compare": run_compare,
    "demo": run_demo,
}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])

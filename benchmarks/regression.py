"""Record the outputs on the shared studies, or compare them with a record, to check a refactoring.

python benchmarks/regression.py record FILE    # before the change
python benchmarks/regression.py compare FILE   # after it; exits with 1 if any output differs
"""

import argparse
import hashlib
import inspect
import json
import sys
import warnings
from pathlib import Path

import numpy as np
from harness import DATA_DIRECTORY, OMICS_STUDIES, load_study
from scipy import sparse
from sklearn.base import ClassifierMixin

import probfs

RANKED_COUNT = 16
# Solvers stop at a tolerance, so equivalent code may differ by this much.
TOLERANCE = 1e-3


def list_classes(base):
    members = (getattr(probfs, name) for name in probfs.__all__)
    return [
        cls
        for cls in members
        if inspect.isclass(cls) and issubclass(cls, base) and not inspect.isabstract(cls)
    ]


def generate_matrices():
    """Yield wide, multiclass, tall and sparse inputs, which use different solvers."""
    for name in "golub", "khan":
        X, y = load_study(name)
        yield name, probfs.Standardizer().fit_transform(X), y
    tall = probfs.simulate(6000, 100, effect=0.5)
    yield "tall", tall.X - tall.X.mean(axis=0), tall.y
    counts = probfs.simulate(600, 2000, n_classes=3)
    yield "sparse", sparse.csr_array(np.maximum(counts.X - counts.X.mean(axis=0) - 1, 0)), counts.y


def generate_outputs():
    for name, X, y in generate_matrices():
        for cls in list_classes(probfs.Selector):
            size = 2 if cls is probfs.SequentialSelector else RANKED_COUNT
            yield f"{name}: {cls.__name__}", cls(n_features=size).fit(X, y).selected_.tolist()
        for cls in list_classes(ClassifierMixin):
            yield f"{name}: {cls.__name__}", cls().fit(X[1::2], y[1::2]).predict_proba(X[:20:2]).tolist()
        codes = np.unique(y, return_inverse=True)[1]
        for path in probfs.lasso_path(X, codes.astype(float)), probfs.logistic_path(X, y):
            norms = np.abs(path.coefs[::10]).reshape(10, -1).sum(axis=1)
            yield f"{name}: path of {path.coefs.ndim} axes to {path.alphas[-1]:.4g}", norms.tolist()
    for name in [*OMICS_STUDIES, *probfs.datasets.STUDIES]:
        result = probfs.evaluate(*load_study(name), preprocessing="auto", n_repeats=1)
        yield f"{name}: evaluate", result.to_dict()
        panel_fields = json.loads(result.panel.to_json())
        yield (
            f"{name}: panel.json",
            {key: panel_fields[key] for key in panel_fields.keys() - {"checksum", "source"}},
        )
    for path in sorted(DATA_DIRECTORY.glob("files/*/*")):
        try:
            dataset = probfs.read(path)
        except probfs.InputError:
            continue
        values = np.asarray(dataset.X.toarray() if sparse.issparse(dataset.X) else dataset.X, np.float64)
        digest = hashlib.sha256(values.tobytes() + repr([dataset.sample_ids, dataset.feature_names]).encode())
        yield f"{path.name}: read", digest.hexdigest()


def is_equivalent(expected, actual):
    if isinstance(expected, dict) and isinstance(actual, dict):
        keys = expected.keys() - {"message", "n_iter"}
        return keys <= actual.keys() and all(is_equivalent(expected[key], actual[key]) for key in keys)
    if isinstance(expected, list) and isinstance(actual, list):
        return len(expected) == len(actual) and all(map(is_equivalent, expected, actual))
    if isinstance(expected, float) and isinstance(actual, float):
        return abs(expected - actual) <= TOLERANCE * max(1, abs(expected))
    return expected == actual


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    outputs = dict(generate_outputs())
    if options.action == "record":
        with options.file.open("x") as file:
            json.dump(outputs, file)
        sys.exit()
    record = json.loads(options.file.read_text())
    changed_keys = [key for key in record if not is_equivalent(record[key], outputs.get(key))]
    print(f"{len(changed_keys)} of {len(record)} outputs differ.", *changed_keys, sep="\n")
    sys.exit(bool(changed_keys))

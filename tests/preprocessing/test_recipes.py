import numpy as np
import pytest
from scipy import sparse

import probfs
from probfs.preprocessing.recipes import build_recipe
from probfs.preprocessing.value_kind import detect_value_kind
from tests.preprocessing.matrices import MATRICES

DENSE_NAMES = [name for name, (X, _) in MATRICES.items() if not sparse.issparse(X) and name != "zeros"]


def list_auto_transformers(X):
    return [type(transformer) for transformer in build_recipe("auto", X, detect_value_kind(X))]


@pytest.mark.parametrize("name", DENSE_NAMES)
@pytest.mark.parametrize("bounds", [(30, 80), (100, 3000), (-2, 2)], ids=str)
def test_one_clinical_column_does_not_change_auto_recipe(name, bounds):
    X, _ = MATRICES[name]
    column = np.random.default_rng(1).uniform(*bounds, len(X))
    assert list_auto_transformers(np.c_[X, column]) == list_auto_transformers(X)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("proteins with missing values", [probfs.GeneralizedLog, probfs.NonDetectImputer]), ("scores", [])],
)
def test_imputer_is_appended_only_for_missing_values(name, expected):
    X, _ = MATRICES[name]
    assert list_auto_transformers(X) == expected


def test_rejects_unknown_recipe_name():
    with pytest.raises(probfs.InputError, match="must be one of 'auto'"):
        build_recipe("quantile", *MATRICES["scores"])

"""Features that are recodings of the label."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from probfs import read
from probfs.io.features.recoding import find_recodings


@pytest.mark.parametrize("transpose", [False, True])
def test_recodings_are_excluded_and_a_strong_marker_is_kept(write_file, transpose):
    rng = np.random.default_rng(0)
    codes = np.arange(30) % 3
    genes = pd.DataFrame(rng.normal(size=(30, 20))).add_prefix("g").rename("s{}".format)
    genes["g0"] += 1000 * codes
    annotations = {"arm": 7.5 - codes, "is_b": np.where(np.arange(30) == 4, np.nan, codes == 1)}
    annotations |= {
        name: rng.normal(size=30) for name in ("_tau", "CRP (mg/L)", "Age at diagnosis", "OS_months")
    }
    table = genes.assign(**annotations, diagnosis=np.array(list("abc"))[codes])
    data = read(write_file((table.T if transpose else table).to_csv()), label="diagnosis")
    assert data.feature_names == list(genes)
    assert set(data.annotations) == {*annotations, "diagnosis"}


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array, sparse.csc_array])
def test_recodings_of_classes_and_of_a_quantity_are_found(convert):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.1, size=(600, 50)).astype(float)
    dose = rng.uniform(size=600)
    X[:, 3] = dose > 0.9
    X[:, 7] = np.log(dose)
    X[:, 9] = dose + rng.normal(0, 0.01, 600)
    assert find_recodings(convert(X), (dose > 0.9).astype(str), np.arange(600)) == [3]
    assert find_recodings(convert(X), dose.astype(str), np.arange(600)) == [3, 7]


def test_low_counts_that_match_the_label_by_chance_are_kept():
    X = np.random.default_rng(0).poisson(0.5, size=(6, 5000)).astype(float)
    assert (X.T == [0, 0, 0, 1, 1, 1]).all(axis=1).any()
    assert find_recodings(X, np.array(list("aaabbb")), np.arange(6)) == []

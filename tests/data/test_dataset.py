"""Subsets and conversions of a Dataset."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from probfs import Dataset, InputError
from probfs.matrix.blocks import to_dense

VALUES = np.array([[0.0, 1, 2], [3, 0, 5]])


@pytest.fixture(params=[np.asarray, csr_array])
def data(request):
    return Dataset(
        X=request.param(VALUES),
        y=np.array(["a", "b"], object),
        sample_ids=["s1", "s2"],
        feature_names=["g1", "g2", "g3"],
        annotations=pd.DataFrame({"sex": ["f", "m"]}, ["s1", "s2"]),
        feature_annotations=pd.DataFrame({"chr": list("123"), "symbol": list("ABC")}, ["g1", "g2", "g3"]),
        source="study.csv",
    )


def test_subsets_keep_names_labels_and_annotations_aligned(data):
    subset = data.keep_samples([1, 0]).keep_features([True, False, True])
    assert_array_equal(subset.to_frame().loc[["s2", "s1"], ["g1", "g3"]], [[3, 5], [0, 2]])
    assert list(subset.y) == ["b", "a"]
    assert list(subset.annotations["sex"]) == ["m", "f"]
    assert subset.descriptions().to_dict() == {"g1": "A", "g3": "C"}


def test_columns_are_selected_by_name(data):
    assert data.columns(data.feature_names) is data.X
    assert_array_equal(to_dense(data.columns(["G3", "g1"])), VALUES[:, [2, 0]])
    with pytest.raises(InputError, match="lacks 1 of the 2 features needed: 'g4'"):
        data.columns(["g1", "g4"])


def test_empty_cell_does_not_replace_an_annotation(data):
    annotated = data.with_annotations(pd.DataFrame({"sex": ["", "x"]}))
    assert list(annotated.annotations["sex"]) == ["f", "x"]

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import VarianceThreshold
from sklearn.preprocessing import MinMaxScaler

import probfs
from probfs import DudoitPreprocessor, Imputer, LogCPM, LogIntensity, MissingRateFilter, Standardizer
from probfs.preprocessing.pipeline import FittedPipeline
from probfs.preprocessing.sklearn_adapter import create_learners
from tests.preprocessing.matrices import simulate_counts


@pytest.mark.parametrize(
    ("transformers", "reads_whole_sample"),
    [
        ([], False),
        ([LogIntensity(), MissingRateFilter(max_missing=0.1), Imputer(), Standardizer()], False),
        ([Imputer(), VarianceThreshold(2), Standardizer()], False),
        ([MissingRateFilter(max_missing=0.15), LogCPM(min_cpm=50), Imputer(), Standardizer()], True),
        ([Imputer(), LogCPM(min_cpm=50), LogCPM(min_cpm=2e4)], True),
        ([DudoitPreprocessor(), Imputer()], True),
        ([MissingRateFilter(max_missing=0.1), MinMaxScaler(), Imputer()], True),
    ],
)
def test_restricted_pipeline_computes_same_columns(transformers, reads_whole_sample):
    X_train = simulate_counts(0, missing_rate=0.1)
    learners = create_learners(transformers, lambda X: probfs.TrainingSet(X, np.arange(21.0)), seed=0)
    pipeline, transformed = FittedPipeline.fit_transform(learners, X_train)
    assert_array_equal(X_train, simulate_counts(0, missing_rate=0.1))
    assert_array_equal(pipeline.apply(X_train), transformed)

    X_test = simulate_counts(1, missing_rate=0.1)
    expected = pipeline.apply(X_test)
    columns = np.array([6, 0, 3])
    restricted = pipeline.select_outputs(columns)
    assert_array_equal(restricted.outputs, pipeline.outputs[columns])
    assert (len(restricted.inputs) > len(columns)) == restricted.reads_whole_sample == reads_whole_sample
    assert_allclose(restricted.apply(X_test[:, restricted.inputs]), expected[:, columns])
    restricted_twice = restricted.select_outputs(np.array([2]))
    assert_allclose(restricted_twice.apply(X_test[:, restricted_twice.inputs]), expected[:, [3]])

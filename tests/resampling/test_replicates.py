import numpy as np
import pytest

from probfs.resampling.replicates import find_replicates


@pytest.fixture
def X():
    """20 samples in two classes, which four features separate strongly."""
    values = np.random.default_rng(0).normal(size=(20, 300))
    values[:, :4] += 6 * (np.arange(20)[:, None] % 2 == np.arange(4) % 2)
    return values


def test_samples_of_one_class_are_not_replicates(X):
    assert len(set(find_replicates(X))) == len(X)


@pytest.mark.parametrize("correlation", [0.5, 0.9])
@pytest.mark.parametrize("set_size", [2, 5, 15])
def test_finds_replicate_sets(X, correlation, set_size):
    patients = np.arange(len(X)).repeat(set_size)
    noise = np.random.default_rng(1).normal(size=(len(patients), X.shape[1]))
    codes = find_replicates(np.exp(X[patients] + np.sqrt(1 / correlation - 1) * noise))
    assert codes.tolist() == patients.tolist()

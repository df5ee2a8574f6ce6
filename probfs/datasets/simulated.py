"""A simulated study with known informative features."""

import numpy as np
import pandas as pd

from probfs.data.dataset import Dataset
from probfs.runtime.types import Seed
from probfs.runtime.validation import check_count, check_number

# The within-class correlation of a redundant feature with its informative source.
_REDUNDANT_CORRELATION = 0.9


def simulate(
    n_samples: int = 80,
    n_features: int = 2000,
    *,
    n_informative: int = 6,
    n_redundant: int = 12,
    n_classes: int = 2,
    effect: float = 1.5,
    random_state: Seed = 0,
) -> Dataset:
    """Simulate log expression values with informative, redundant and independent noise features.

    Parameters
    ----------
    n_samples : int
        The number of samples, divided evenly among the classes.
    n_features : int
        The total number of features.
    n_informative : int
        The number of features whose mean is higher in one class.
    n_redundant : int
        The number of noisy copies of the informative features. They carry no additional information.
    n_classes : int
        The number of classes.
    effect : float
        The mean difference of an informative feature, in standard deviations.
    random_state : int, numpy.random.Generator or None
        The seed.

    Returns
    -------
    Dataset
        ``feature_annotations["description"]`` gives the role of each feature.

    Examples
    --------
    >>> simulate(n_samples=20, n_features=50).X.shape
    (20, 50)
    """
    n_planted = check_count("n_informative", n_informative) + check_count("n_redundant", n_redundant, 0)
    check_count("n_features", n_features, n_planted)
    check_count("n_samples", n_samples, check_count("n_classes", n_classes, 2))
    rng = np.random.default_rng(random_state)
    y = rng.permutation(n_samples) % n_classes
    X = rng.standard_normal((n_samples, n_features))
    informative, redundant = np.split(rng.choice(n_features, n_planted, replace=False), [n_informative])
    sources = np.resize(informative, n_redundant)
    X[:, informative] += check_number("effect", effect) * (y[:, None] == np.arange(n_informative) % n_classes)
    X[:, redundant] *= np.sqrt(1 - _REDUNDANT_CORRELATION**2)
    X[:, redundant] += _REDUNDANT_CORRELATION * X[:, sources]

    feature_names = [f"gene{number:04}" for number in range(1, n_features + 1)]
    sample_ids = [f"sample{number:03}" for number in range(1, n_samples + 1)]
    roles = np.full(n_features, "noise", object)
    roles[informative] = "planted"
    roles[redundant] = [f"noisy copy of {feature_names[source]}" for source in sources]
    return Dataset(
        X=X + rng.uniform(6, 12, n_features),
        y=np.array([f"type{label + 1}" for label in y], object),
        feature_names=feature_names,
        sample_ids=sample_ids,
        annotations=pd.DataFrame(index=sample_ids),
        feature_annotations=pd.DataFrame({"description": roles}, index=feature_names),
        label="type",
        source="a simulated study",
    )

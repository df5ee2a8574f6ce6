"""Run the laws on every public implementation of an extension point. New classes are discovered automatically."""

import inspect

import numpy as np
from hypothesis import strategies as st
from scipy.sparse import csc_array

import probfs
from probfs.testing import suite
from probfs.testing.strategies import generate_codes, generate_labels, mixtures, partitions, probabilities
from probfs.testing.suites import LAW_SETS

BASE_CLASSES = tuple(law_set.base for law_set in LAW_SETS)
# These match the Classifier protocol, but are not classifiers.
EXCLUDED_CLASSES = (probfs.LinearBasisModel, probfs.Panel)
IMPLEMENTATIONS = [
    cls
    for cls in (getattr(probfs, name) for name in probfs.__all__)
    if inspect.isclass(cls) and issubclass(cls, BASE_CLASSES)
    if not inspect.isabstract(cls) and cls not in BASE_CLASSES + EXCLUDED_CLASSES
]


def create_conditional(codes):
    labels = probfs.FeaturePartition(codes[:, 0])
    return probfs.EmpiricalConditional.fit(labels, probfs.FeaturePartition(codes[:, 1:]))


def create_product(codes, is_batch_first):
    single = probfs.FeaturePartition(codes[:, 0].astype(np.uint64))
    batch = probfs.FeaturePartition(codes[:, 1:])
    return batch & single if is_batch_first else single & batch


SPARSE_PARTITIONS = generate_codes(2).map(csc_array).map(probfs.FeaturePartition)
COVARIANCES = np.multiply.outer([1, 3], [[2, 1], [1, 1]])
#: Subjects for the classes with required parameters. Every other class is tested with its defaults.
EXPLICIT_SUBJECTS = {
    probfs.Categorical: probabilities().map(probfs.Categorical),
    probfs.EmpiricalConditional: generate_codes(3).map(create_conditional),
    probfs.GaussianMixture1D: mixtures(),
    probfs.MultivariateGaussian: probfs.MultivariateGaussian([1, 5], COVARIANCES),
    probfs.FeaturePartition: partitions() | partitions(2) | SPARSE_PARTITIONS,
    probfs.LabelPartition: generate_labels().map(probfs.LabelPartition),
    probfs.ProductPartition: st.builds(create_product, generate_codes(3), st.booleans()),
}
#: Non-default parameters that exercise other code paths.
VARIANTS = {
    "CategoricalBatch": probfs.Categorical([[0, 0.3, 0.7, 0], [0.5, 0, 0.1, 0.4]]),
    "RenyiOfOrder1": probfs.RenyiDivergence(1),
    "RenyiOfOrder3": probfs.RenyiDivergence(3),
    "ThreeComponents": probfs.MixtureQuantizer(3),
    "FourComponents": probfs.MixtureQuantizer(4),
    "PooledGaussian": probfs.GaussianClassifier(covariance="pooled"),
    "DiagonalGaussian": probfs.GaussianClassifier(covariance="diagonal"),
    "CorrelationNeighbors": probfs.NearestNeighborsClassifier(metric="correlation"),
    "CubicKernel": probfs.PolynomialKernel(3, 0),
    "NarrowKernel": probfs.GaussianKernel(0.05),
}
SUBJECTS = {
    cls.__name__: EXPLICIT_SUBJECTS[cls] if cls in EXPLICIT_SUBJECTS else cls() for cls in IMPLEMENTATIONS
} | VARIANTS
globals().update({f"Test{name}": suite(subject) for name, subject in SUBJECTS.items()})


def test_every_extension_point_has_an_implementation():
    assert all(any(issubclass(cls, base) for cls in IMPLEMENTATIONS) for base in BASE_CLASSES)

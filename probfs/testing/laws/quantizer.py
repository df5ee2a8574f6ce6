"""The laws of a Quantizer."""

import numpy as np
from hypothesis import strategies as st

from probfs.quantizers.quantizer import Quantizer
from probfs.runtime.types import Floats, Ints
from probfs.testing.law import LawSet, assert_all, assert_inputs_unchanged
from probfs.testing.strategies import generate_integer_matrices, measurements, seeds
from probfs.testing.variants import STORAGE_CONVERTERS, compute_comembership

LAWS = LawSet(Quantizer, example_count=40)
_MATRICES = generate_integer_matrices(min_samples=2) | measurements()
_SCALES = st.sampled_from([10, 1e-9, 1e9])


def _assert_same_cells(expected: Ints, actual: Ints, condition: str) -> None:
    is_equal = compute_comembership(expected) == compute_comembership(actual)
    message = "The levels by feature are\n{}\nbut {} they are\n{}"
    assert_all(is_equal, message, expected.T, condition, actual.T)


@LAWS.register_law(X=_MATRICES)
def maps_equal_values_to_one_level(quantizer: Quantizer, X: Floats) -> None:
    """Every level is below n_cells, and equal values of a feature have the same level."""
    partition = quantizer(X)
    codes = partition.codes
    assert_all(codes < partition.n_cells, "A level is not below n_cells.")
    assert_all(compute_comembership(codes) >= compute_comembership(X), "The levels are {}.", codes.T)


@LAWS.register_law(X=_MATRICES)
def quantizes_features_independently(quantizer: Quantizer, X: Floats) -> None:
    """The levels of a feature do not depend on other features."""
    column_codes = np.hstack([quantizer(column[:, None]).codes for column in X.T])
    _assert_same_cells(quantizer(X).codes, column_codes, "for single features (reduce with axis=0)")


@LAWS.register_law(X=_MATRICES, seed=seeds)
def ignores_the_order_of_samples(quantizer: Quantizer, X: Floats, seed: int) -> None:
    """The cells are invariant under permutation of the samples."""
    rows = np.random.default_rng(seed).permutation(len(X))
    _assert_same_cells(quantizer(X).codes, quantizer(X[rows]).codes[rows.argsort()], f"in the order {rows}")


@LAWS.register_law(X=generate_integer_matrices())
def ignores_storage_format(quantizer: Quantizer, X: Floats) -> None:
    """Sparse, integer and float32 formats of the same values give the same cells."""
    expected = quantizer(X).codes
    for name, convert in STORAGE_CONVERTERS.items():
        _assert_same_cells(expected, quantizer(convert(X)).codes, f"in {name} format")


@LAWS.register_law(X=_MATRICES)
def leaves_its_input_unchanged(quantizer: Quantizer, X: Floats) -> None:
    """A quantizer does not modify X."""
    assert_inputs_unchanged(quantizer, X=X)


@LAWS.register_law("scale-invariant", X=measurements(), scale=_SCALES, shift=st.integers(-1000, 1000))
def is_scale_invariant(quantizer: Quantizer, X: Floats, scale: float, shift: float) -> None:
    """The cells are invariant under shifting and scaling of a feature."""
    _assert_same_cells(quantizer(X).codes, quantizer((X + shift) * scale).codes, "for (X + shift) * scale")


@LAWS.register_law("symmetric", X=measurements())
def is_symmetric(quantizer: Quantizer, X: Floats) -> None:
    """The cells are invariant under negation of a feature."""
    _assert_same_cells(quantizer(X).codes, quantizer(-X).codes, "for -X")

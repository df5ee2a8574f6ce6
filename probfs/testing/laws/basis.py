"""The laws of a Basis."""

import copy

import numpy as np

from probfs.models.basis.base import Basis
from probfs.runtime.types import Floats
from probfs.testing.law import LawSet, assert_all, assert_close, assert_inputs_unchanged
from probfs.testing.strategies import labelled_data

LAWS = LawSet(Basis, example_count=20)
# Values in (0, 1), where logarithms, roots and orthogonal polynomials are all defined.
_SAMPLES = labelled_data(max_features=4).map(lambda data: 1 / (1 + np.exp(-data.X)))


def _compute_terms(basis: Basis, X: Floats) -> Floats:
    return np.asarray(basis.fit(X.copy())(X.copy()))


@LAWS.register_law(X=_SAMPLES)
def returns_finite_terms(basis: Basis, X: Floats) -> None:
    """`fit` returns a Basis, which maps shape (n_samples, n_features) to finite (n_samples, n_terms)."""
    fitted = basis.fit(X.copy())
    assert_all(isinstance(fitted, Basis), "fit returned {!r}.", fitted)
    terms = np.asarray(fitted(X))
    assert_all(terms.ndim == 2 and len(terms) == len(X), "The terms have shape {}.", terms.shape)
    assert_all(np.isfinite(terms), "The terms are {}.", terms)


@LAWS.register_law(X=_SAMPLES)
def expands_samples_independently(basis: Basis, X: Floats) -> None:
    """The terms of a sample do not depend on other samples. Estimation from the data belongs in `fit`."""
    fitted = basis.fit(X.copy())
    row_terms = np.vstack([fitted(row[None].copy()) for row in X[:3]])
    assert_close(fitted(X)[:3], row_terms, "In a batch the first three rows give\n{}\nbut individually\n{}")


@LAWS.register_law(X=_SAMPLES)
def returns_a_copy_from_fit(basis: Basis, X: Floats) -> None:
    """A second `fit` does not modify the result of the first, so that models can share a basis."""
    shared_basis = copy.deepcopy(basis)
    fitted = shared_basis.fit(X.copy())
    expected = np.array(fitted(X.copy()))
    shared_basis.fit(X / 2)
    assert_close(fitted(X), expected, "fit(X / 2) changed the terms of X. Return a copy with attrs.evolve.")


@LAWS.register_law(X=_SAMPLES)
def leaves_its_input_unchanged(basis: Basis, X: Floats) -> None:
    """Fitting and calling the basis do not modify X."""
    assert_inputs_unchanged(lambda X: basis.fit(X)(X), X=X)


@LAWS.register_law("scale-invariant", X=_SAMPLES)
def is_scale_invariant(basis: Basis, X: Floats) -> None:
    """The fitted terms are invariant under shifting and scaling of each feature."""
    rescaled_terms = _compute_terms(basis, (X + 100) * np.geomspace(1e-3, 1e3, X.shape[1]))
    assert_close(_compute_terms(basis, X), rescaled_terms, "After rescaling, the terms\n{}\nbecome\n{}")

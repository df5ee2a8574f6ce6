"""The laws of a Kernel."""

import numpy as np
from hypothesis import strategies as st

from probfs.kernels.kernel import Kernel
from probfs.runtime.types import Floats
from probfs.testing.law import LawSet, assert_all, assert_close, assert_inputs_unchanged, assert_shape
from probfs.testing.strategies import generate_arrays, seeds

LAWS = LawSet(Kernel, example_count=40)
# Coordinates are non-zero, because an angular kernel is undefined at the origin.
_COORDINATES = st.integers(-30, 30).map(lambda tenths: (tenths or 10) / 10)
_POINTS = generate_arrays(float, st.tuples(st.integers(2, 8), st.integers(1, 4)), _COORDINATES)


def _compute_gram(kernel: Kernel, A: Floats, B: Floats) -> Floats:
    gram = np.asarray(kernel(A.copy(), B.copy()))
    assert_shape(gram, (len(A), len(B)), "Return shape (len(A), len(B)).")
    assert_all(np.isfinite(gram), "It returns {}.", gram)
    return gram


def _compute_tolerance(gram: Floats) -> float:
    """Return a tolerance that allows for the square root of a squared distance with cancellation error."""
    return 1e-6 * float(np.abs(gram).max())


@LAWS.register_law(X=_POINTS)
def evaluates_pairs_independently(kernel: Kernel, X: Floats) -> None:
    """k(a, b) depends only on a and b, not on the other rows."""
    gram = _compute_gram(kernel, X, X)
    rows = np.vstack([_compute_gram(kernel, x[None], X[1:]) for x in X])
    assert_close(gram[:, 1:], rows, "All rows give\n{}\nbut subsets give\n{}", _compute_tolerance(gram))


@LAWS.register_law(X=_POINTS)
def is_symmetric(kernel: Kernel, X: Floats) -> None:
    """k(a, b) = k(b, a)."""
    gram = _compute_gram(kernel, X, X)
    assert_close(gram, gram.T, "k(X, X) is\n{}", _compute_tolerance(gram))


@LAWS.register_law(X=_POINTS)
def is_positive_semi_definite(kernel: Kernel, X: Floats) -> None:
    """A kernel is an inner product, so no Gram matrix has a negative eigenvalue."""
    gram = _compute_gram(kernel, X, X)
    min_eigenvalue = np.linalg.eigvalsh(gram)[0]
    message = "k(X, X) has the eigenvalue {:g}: the kernel is indefinite, so the SVM problem is not convex."
    assert_all(min_eigenvalue >= -_compute_tolerance(gram), message, min_eigenvalue)


@LAWS.register_law(X=_POINTS)
def leaves_its_input_unchanged(kernel: Kernel, X: Floats) -> None:
    """A kernel does not modify A or B."""
    assert_inputs_unchanged(kernel, A=X, B=X[::-1])


@LAWS.register_law(X=_POINTS, seed=seeds)
def computes_removal_costs(kernel: Kernel, X: Floats, seed: int) -> None:
    """An override of `removal_costs` equals ½ (c'Kc - c'K₋ᵢc), with feature i zeroed or deleted."""
    if type(kernel).removal_costs is Kernel.removal_costs:
        return
    coefs = np.random.default_rng(seed).normal(size=(3, len(X)))
    gram = _compute_gram(kernel, X, X)
    costs = kernel.removal_costs(X, coefs)
    assert_shape(costs, X.shape[1:])
    # Unlike deletion, zeroing preserves a bandwidth that depends on the number of features.
    zeroed_copies = X * (1 - np.eye(X.shape[1]))[:, None]
    zeroing_costs = [np.vdot(coefs.T @ coefs, gram - kernel(Z, Z)) / 2 for Z in zeroed_copies]
    if not np.allclose(costs, zeroing_costs, 1e-6, _compute_tolerance(gram)):
        expected = Kernel.removal_costs(kernel, X, coefs)
        assert_close(costs, expected, "It returns {}, but the definition gives {}.", _compute_tolerance(gram))


@LAWS.register_law("bounded", X=_POINTS)
def is_bounded(kernel: Kernel, X: Floats) -> None:
    """|k(a, b)| ≤ 1 for points of any norm."""
    maximum = max(np.abs(_compute_gram(kernel, points, points)).max() for points in (X, 10 * X))
    assert_all(maximum <= 1 + 1e-9, "The maximum absolute value on X and 10 X is {:g}.", maximum)


@LAWS.register_law("shift-invariant", X=_POINTS, shift=st.integers(1, 100))
def is_shift_invariant(kernel: Kernel, X: Floats, shift: int) -> None:
    """k(a + shift, b + shift) = k(a, b)."""
    gram = _compute_gram(kernel, X, X)
    shifted_gram = _compute_gram(kernel, X + shift, X + shift)
    assert_close(gram, shifted_gram, "{}\nbecomes\n{}", 10 * _compute_tolerance(gram))

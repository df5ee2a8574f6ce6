"""Least squares and ridge regression in closed form, for a centred design and target."""

import numpy as np

from probfs.runtime.types import Floats

# A Gram matrix squares the condition number. Above this, it would lose the terms with small scales.
_MAX_CONDITION_NUMBER = 1e10
# A singular value below this fraction of the largest is rounding error, as for one measurement in two units.
_RANK_TOLERANCE = 1e-10


def solve_least_squares(design: Floats, target: Floats) -> Floats:
    """Return ``Φ⁺ t``, the least-squares solution of minimum norm."""
    weights, rank = _solve_equilibrated(design, target)
    if rank < design.shape[1]:
        minimum_norm_weights, _, unscaled_rank, _ = np.linalg.lstsq(design, target, _RANK_TOLERANCE)
        # At a lower rank, terms with large scales have masked the others and the error is not minimal.
        if unscaled_rank == rank:
            return minimum_norm_weights
    return weights


def solve_ridge(design: Floats, target: Floats, strength: float) -> Floats:
    """Return ``(λI + Φ'Φ)⁻¹ Φ't``, computed as ``Φ'(λI + ΦΦ')⁻¹ t`` if terms outnumber samples."""
    sample_count, term_count = design.shape
    if term_count <= sample_count:
        augmented = np.vstack([design, np.sqrt(strength) * np.eye(term_count)])
        return _solve_equilibrated(augmented, np.pad(target, (0, term_count)))[0]
    gram = design @ design.T
    if gram.trace() < _MAX_CONDITION_NUMBER * strength:
        return np.linalg.solve(gram + strength * np.eye(sample_count), target) @ design
    basis, triangle = np.linalg.qr(design.T)
    return basis @ solve_ridge(triangle.T, target, strength)


def compute_spectrum(design: Floats) -> tuple[Floats, int]:
    """Return the descending singular values and the numerical rank of ``design``, centred and equilibrated."""
    centered = center_columns(design)
    scales = _compute_column_scales(centered)
    singular_values = np.linalg.svdvals(centered / scales)
    # The terms were rounded before centring, so their error is relative to the uncentred values.
    amplification = np.max(np.abs(design).max(axis=0) / scales, where=centered.any(axis=0), initial=0)
    threshold = max(_RANK_TOLERANCE, np.finfo(float).eps * amplification) * singular_values[0]
    return singular_values, int(np.count_nonzero(singular_values > threshold))


def center_columns(values: Floats, sample_weight: Floats | None = None) -> Floats:
    """Return columns of mean zero, whose inner products are the (weighted) centred ones of ``values``."""
    # Subtracting a sample first keeps the rounding error of a large mean from raising the rank.
    offsets = values - values[0]
    if sample_weight is None:
        offsets -= offsets.mean(axis=0)
        return offsets
    roots = np.sqrt(sample_weight)
    scaled = ((offsets - np.average(offsets, axis=0, weights=sample_weight)).T * roots).T
    # These columns are orthogonal to `roots`. A Householder reflection makes them orthogonal to the constant.
    normal = roots / np.linalg.norm(roots) + len(roots) ** -0.5
    return scaled - np.multiply.outer(normal, 2 * (normal @ scaled) / (normal @ normal))


def _solve_equilibrated(design: Floats, target: Floats) -> tuple[Floats, int]:
    """Return a least-squares solution and the rank, with a precision independent of the columns' scales."""
    scales = _compute_column_scales(design)
    weights, _, rank, _ = np.linalg.lstsq(design / scales, target, _RANK_TOLERANCE)
    return weights / scales, int(rank)


def _compute_column_scales(design: Floats) -> Floats:
    scales = np.abs(design).max(axis=0)
    return np.where(scales > 0, scales, 1)

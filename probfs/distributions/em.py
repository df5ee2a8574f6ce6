"""Expectation-maximisation (EM) of a univariate Gaussian mixture for each column.

The kernels process one column at a time, and share these arrays:

- ``z`` and ``mass``: the standardised distinct values in ascending order, and their relative frequencies.
- ``mixture``, of shape (3, n_components): the weights, means and variances.
- ``moments``, of shape (3, n_components): ``Σ r``, ``Σ r z`` and ``Σ r z²``, where r is mass × posterior.
"""

import numpy as np

from probfs.matrix.column_values import ValueCounts
from probfs.runtime.jit import jit
from probfs.runtime.types import Floats, Ints

# Columns are padded with zero-mass points to a multiple of the SIMD vector length.
_SIMD_LANE_COUNT = 8
# The lower bound on a column's range, so that its variance cannot underflow and its density cannot overflow.
_MIN_RANGE = 1e-290


def fit_mixtures(
    columns: ValueCounts, n_components: int, variance_floor: float, tol: float, max_iter: int
) -> Floats:
    """Return the weights, means and standard deviations, stacked to shape (3, n_features, n_components)."""
    mixtures = np.empty((len(columns.bounds) - 1, 3, n_components))
    max_length = np.diff(columns.bounds).max() + _SIMD_LANE_COUNT
    # numba compiles only the E-step that the type of `scratch` selects.
    scratch = None if n_components == 2 else np.empty((2 + n_components, max_length))
    buffers = np.empty((2, max_length)), np.empty((3, n_components)), np.empty(n_components + 1, np.intp)
    column_arrays = columns.values, columns.counts, columns.bounds
    _fit_columns(column_arrays, variance_floor, tol, max_iter, buffers, scratch, mixtures)
    return mixtures.swapaxes(0, 1)


@jit
def _fit_columns(
    column_arrays: tuple[Floats, Ints, Ints],
    variance_floor: float,
    tol: float,
    max_iter: int,
    buffers: tuple[Floats, Floats, Ints],
    scratch: Floats | None,
    mixtures: Floats,
) -> None:
    values, counts, bounds = column_arrays
    points, moments, edges = buffers
    z, mass = points[0], points[1]
    for column in range(len(bounds) - 1):
        start, stop = bounds[column], bounds[column + 1]
        mixture = mixtures[column]
        padded_length = -((start - stop) // _SIMD_LANE_COUNT) * _SIMD_LANE_COUNT
        mean, std = _standardize_values(values[start:stop], counts[start:stop], z, mass, padded_length)
        segment_count = _split_segments(z, mass, stop - start, edges)
        _initialize_moments(z, mass, edges, segment_count, moments)
        _run_m_step(moments, variance_floor, mixture)
        for _ in range(max_iter):
            if scratch is None:
                _run_two_component_e_step(z, mass, padded_length, mixture, moments)
            else:
                _run_e_step(z, mass, padded_length, mixture, scratch, moments)
            if _run_m_step(moments, variance_floor, mixture) < tol:
                break
        for k in range(mixture.shape[1]):
            mixture[1, k] = mean + std * mixture[1, k]
            mixture[2, k] = std * np.sqrt(mixture[2, k])


@jit
def _standardize_values(
    values: Floats, counts: Ints, z: Floats, mass: Floats, length: int
) -> tuple[float, float]:
    """Fill ``z`` and ``mass``, zero-padded to ``length``. Return the mean and standard deviation of the column."""
    n = len(values)
    minimum = values[0]
    value_range = values[n - 1] - minimum if n > 1 else 1.0
    value_range = value_range if value_range > _MIN_RANGE else _MIN_RANGE
    sample_count = mean = variance = 0.0
    for i in range(n):
        z[i] = (values[i] - minimum) / value_range
        sample_count += counts[i]
        mean += counts[i] * z[i]
    mean /= sample_count
    for i in range(n):
        mass[i] = counts[i] / sample_count
        variance += mass[i] * (z[i] - mean) * (z[i] - mean)
    std = np.sqrt(variance) if n > 1 and value_range > _MIN_RANGE else 1.0
    for i in range(length):
        z[i], mass[i] = ((z[i] - mean) / std, mass[i]) if i < n else (0.0, 0.0)
    return minimum + value_range * mean, value_range * std


@jit
def _split_segments(z: Floats, mass: Floats, n: int, edges: Ints) -> int:
    """Split the ``n`` points greedily, minimising the within-segment sum of squares. Return the segment count.

    Segment j is ``edges[j]:edges[j + 1]``.
    """
    segment_count = 1
    edges[0], edges[1] = 0, n
    while segment_count < len(edges) - 1 and segment_count < n:
        best_reduction = -1.0
        best_segment = best_cut = 0
        for segment in range(segment_count):
            start, stop = edges[segment], edges[segment + 1]
            total_mass = total_moment = left_mass = left_moment = 0.0
            for i in range(np.uintp(start), np.uintp(stop)):
                total_mass += mass[i]
                total_moment += mass[i] * z[i]
            for cut in range(start + 1, stop):
                last_index = np.uintp(cut - 1)
                left_mass += mass[last_index]
                left_moment += mass[last_index] * z[last_index]
                contrast = left_moment * total_mass - total_moment * left_mass
                reduction = contrast * contrast / (total_mass * left_mass * (total_mass - left_mass))
                # The tolerance keeps rounding errors from deciding between symmetric cuts.
                if reduction > best_reduction * (1 + 1e-9):
                    best_reduction, best_segment, best_cut = reduction, segment, cut
        for segment in range(segment_count, best_segment, -1):
            edges[segment + 1] = edges[segment]
        edges[best_segment + 1] = best_cut
        segment_count += 1
    return segment_count


@jit
def _initialize_moments(z: Floats, mass: Floats, edges: Ints, segment_count: int, moments: Floats) -> None:
    """Assign one segment to each component."""
    n_components = moments.shape[1]
    # With fewer distinct values than components, the rarest value is duplicated, so that the fit is sign-invariant.
    rarest_segment = 0
    for segment in range(segment_count):
        rarest_segment = segment if mass[segment] < mass[rarest_segment] else rarest_segment
    for k in range(n_components):
        segment = k if k < segment_count else rarest_segment
        copy_count = n_components - segment_count + 1 if segment == rarest_segment else 1
        weight = z_sum = square_sum = 0.0
        for i in range(np.uintp(edges[segment]), np.uintp(edges[segment + 1])):
            weight += mass[i]
            z_sum += mass[i] * z[i]
            square_sum += mass[i] * z[i] * z[i]
        moments[0, k] = weight / copy_count
        moments[1, k] = z_sum / copy_count
        moments[2, k] = square_sum / copy_count


@jit
def _run_m_step(moments: Floats, variance_floor: float, mixture: Floats) -> float:
    """Update ``mixture``. Return a lower bound on the increase of the mean log-likelihood."""
    increase = 0.0
    for k in range(moments.shape[1]):
        weight = moments[0, k]
        mean = moments[1, k] / weight
        raw_variance = moments[2, k] / weight - mean * mean
        variance = raw_variance if raw_variance > variance_floor else variance_floor
        # The increase of the expected log-likelihood has a closed form, which saves one logarithm per point.
        weight_ratio = weight / mixture[0, k]
        mean_shift = mean - mixture[1, k]
        quadratic_term = (raw_variance + mean_shift * mean_shift) / mixture[2, k] - raw_variance / variance
        log_term = np.log(weight_ratio * weight_ratio * mixture[2, k] / variance)
        increase += 0.5 * weight * (log_term + quadratic_term)
        mixture[0, k], mixture[1, k], mixture[2, k] = weight, mean, variance
    return increase


@jit
def _run_e_step(z: Floats, mass: Floats, n: int, mixture: Floats, scratch: Floats, moments: Floats) -> None:
    """Compute ``moments`` for any number of components. ``scratch`` has ``n_components + 2`` rows."""
    max_log_joint = scratch[0]
    normalizer = scratch[1]
    joints = scratch[2:]
    for k in range(len(joints)):
        log_peak = np.log(mixture[0, k] / np.sqrt(mixture[2, k]))
        mean = mixture[1, k]
        # Without the square root, the compiler would move the division into the loop.
        scale = np.sqrt(0.5 / mixture[2, k])
        log_joint = joints[k]
        for i in range(n):
            distance = (z[i] - mean) * scale
            log_joint[i] = log_peak - distance * distance
            max_log_joint[i] = log_joint[i] if k == 0 or log_joint[i] > max_log_joint[i] else max_log_joint[i]
    for k in range(len(joints)):
        joint = joints[k]
        for i in range(n):
            numerator, denominator = _approximate_exp(joint[i] - max_log_joint[i])
            joint[i] = numerator / denominator
            normalizer[i] = joint[i] if k == 0 else normalizer[i] + joint[i]
    for i in range(n):
        normalizer[i] = mass[i] / normalizer[i]
    for k in range(len(joints)):
        joint = joints[k]
        weight = z_sum = square_sum = 0.0
        for i in range(n):
            responsibility = joint[i] * normalizer[i]
            weight += responsibility
            z_sum += responsibility * z[i]
            square_sum += responsibility * z[i] * z[i]
        moments[0, k], moments[1, k], moments[2, k] = weight, z_sum, square_sum


@jit
def _run_two_component_e_step(z: Floats, mass: Floats, n: int, mixture: Floats, moments: Floats) -> None:
    """Compute ``moments`` in one pass. With two components, the posterior is a logistic function."""
    log_peak_ratio = np.log(mixture[0, 1] / mixture[0, 0] * np.sqrt(mixture[2, 0] / mixture[2, 1]))
    mean0, mean1 = mixture[1, 0], mixture[1, 1]
    scale0, scale1 = np.sqrt(0.5 / mixture[2, 0]), np.sqrt(0.5 / mixture[2, 1])
    weight0 = z_sum0 = square_sum0 = weight1 = z_sum1 = square_sum1 = 0.0
    for i in range(n):
        x = z[i]
        distance0, distance1 = (x - mean0) * scale0, (x - mean1) * scale1
        joint1, joint0 = _approximate_exp(log_peak_ratio + distance0 * distance0 - distance1 * distance1)
        normalizer = mass[i] / (joint1 + joint0)
        responsibility0, responsibility1 = normalizer * joint0, normalizer * joint1
        weight0 += responsibility0
        z_sum0 += responsibility0 * x
        square_sum0 += responsibility0 * (x * x)
        weight1 += responsibility1
        z_sum1 += responsibility1 * x
        square_sum1 += responsibility1 * (x * x)
    moments[0, 0], moments[1, 0], moments[2, 0] = weight0, z_sum0, square_sum0
    moments[0, 1], moments[1, 1], moments[2, 1] = weight1, z_sum1, square_sum1


@jit
def _approximate_exp(x: float) -> tuple[float, float]:
    """Return ``exp(x)`` as numerator and denominator, with an error below ``1e-12 (1 + exp(x))``.

    This is the (4, 4) Padé approximant of ``exp(x / 16)``, squared four times. Unlike ``np.exp``, it vectorises.
    """
    t = (-40.0 if x < -40.0 else 40.0 if x > 40.0 else x) * (1 / 16)
    square = t * t
    even_terms = 1 + square * (3 / 28 + square * (1 / 1680))
    odd_terms = t * (1 / 2 + square * (1 / 84))
    numerator, denominator = even_terms + odd_terms, even_terms - odd_terms
    for _ in range(4):
        numerator, denominator = numerator * numerator, denominator * denominator
    return numerator, denominator

"""The overall level of a set of raw features, from which a change of units is detected."""

from typing import Self

import attrs
import numpy as np

from probfs.matrix.moments import Moments
from probfs.matrix.products import take_columns
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import take_rows
from probfs.preprocessing.statistics import (
    compute_medians,
    count_observed,
    find_varying_columns,
    mask_nonpositive,
    subsample_indices,
)
from probfs.runtime.types import Array, Floats, Ints, Mask

_MAX_CONTROL_COUNT = 48
_MIN_CONTROL_COUNT = 10
_MAX_CANDIDATE_COUNT = 1000
_MAX_SAMPLE_COUNT = 500
# A sample's level is undefined with fewer observed values.
_MIN_VALUE_COUNT = 3
# In standard deviations, the maximum distance from the range of the class means: for a sample's level, and,
# excluding sampling error, for a cohort's mean level.
_MAX_SAMPLE_Z_SCORE = 6
_MAX_COHORT_Z_SCORE = 1.25
# A shift must also exceed a fold change (linear values) or a number of feature deviations (logarithms).
_MIN_FOLD_CHANGE = 3
_MIN_LOG_SHIFT = 1


@attrs.frozen(eq=False)
class LevelBaseline:
    """The training distribution of the level: a sample's median offset from the medians of some raw features."""

    names: tuple[str, ...]
    columns: Ints
    is_linear: bool  #: Whether the raw values are log-transformed first.
    medians: Floats
    feature_deviation: float  #: The median over the features of their standard deviation.
    level_range: Floats  #: The minimum and maximum over the classes of the mean level.
    level_deviation: float  #: The maximum over the classes of the level's standard deviation.

    @classmethod
    def fit(
        cls, X: FeatureMatrix, strata: Ints, names: Array, columns: Ints, *, is_linear: bool
    ) -> Self | None:
        """Fit the level of ``columns`` within ``strata``. Return None if it is undefined for most samples."""
        rows = subsample_indices(X.shape[0], _MAX_SAMPLE_COUNT)
        values = _transform_values(take_columns(take_rows(X, rows), columns), is_linear)
        medians = compute_medians(values)
        residuals = values - medians
        has_level = count_observed(residuals.T) >= _MIN_VALUE_COUNT
        if 2 * has_level.sum() < len(rows):
            return None
        moments = Moments.from_matrix(compute_medians(residuals.T)[has_level, None], strata[rows][has_level])
        variances = np.nansum(residuals**2, axis=0) / np.maximum(count_observed(values), 1)
        return cls(
            names=tuple(names[columns]),
            columns=columns,
            is_linear=is_linear,
            medians=medians,
            feature_deviation=float(np.sqrt(np.median(variances))),
            level_range=np.array([moments.means.min(), moments.means.max()]),
            level_deviation=float(np.sqrt((moments.squares[:, 0] / moments.counts).max())),
        )

    def find_off_scale_samples(self, raw: Floats) -> Mask:
        """Return a mask of the samples in other units. ``raw`` has NaN for absent features."""
        levels, deviations = self._estimate_levels(raw)
        return self._exceeds_tolerance(levels, _MAX_SAMPLE_Z_SCORE * deviations)

    def is_cohort_shifted(self, raw: Floats) -> bool:
        """Return whether the samples' mean level is far from that of every mixture of the training classes."""
        levels, deviations = self._estimate_levels(raw)
        levels = levels[np.isfinite(deviations)]
        if len(levels) < 2:
            return False
        z_score = _MAX_COHORT_Z_SCORE + (_MAX_SAMPLE_Z_SCORE - _MAX_COHORT_Z_SCORE) / np.sqrt(len(levels))
        return bool(self._exceeds_tolerance(levels.mean(), z_score * self.level_deviation))

    def _estimate_levels(self, raw: Floats) -> tuple[Floats, Floats]:
        """Return each sample's level and its standard deviation, which is infinite if the level is undefined."""
        residuals = _transform_values(raw, self.is_linear) - self.medians
        counts = count_observed(residuals.T)
        # The median of n values has variance (π/2) σ²/n, so missing values add to the training variance.
        variance_factors = 1 / np.maximum(counts, 1) - 1 / len(self.names)
        variances = self.level_deviation**2 + np.pi / 2 * self.feature_deviation**2 * variance_factors
        return compute_medians(residuals.T), np.where(counts >= _MIN_VALUE_COUNT, np.sqrt(variances), np.inf)

    def _exceeds_tolerance(self, levels: Floats, tolerances: Floats) -> Mask:
        min_shift = np.log(_MIN_FOLD_CHANGE) if self.is_linear else _MIN_LOG_SHIFT * self.feature_deviation
        return np.abs(levels - np.clip(levels, *self.level_range)) > np.maximum(tolerances, min_shift)


def choose_control_columns(X: FeatureMatrix, names: Array, candidates: Ints, *, is_linear: bool) -> Ints:
    """Return evenly spaced, well-detected control features among ``candidates``, or none if there are too few."""
    if len(candidates) < _MIN_CONTROL_COUNT:
        return candidates[:0]
    # The order of the names, unlike that of the columns, is the same in every export of a study.
    ordered = candidates[np.argsort(names[candidates])]
    columns = ordered[subsample_indices(len(ordered), _MAX_CANDIDATE_COUNT)]
    rows = subsample_indices(X.shape[0], _MAX_SAMPLE_COUNT)
    values = _transform_values(take_columns(take_rows(X, rows), columns), is_linear)
    usable = columns[(np.mean(np.abs(values) > 0, axis=0) > 0.9) & find_varying_columns(values)]
    if len(usable) < _MIN_CONTROL_COUNT:
        return candidates[:0]
    return usable[subsample_indices(len(usable), _MAX_CONTROL_COUNT)]


def _transform_values(raw: Floats, is_linear: bool) -> Floats:
    return np.log(mask_nonpositive(raw)) if is_linear else raw

"""`QualityControl`: detection of new samples for which a panel's prediction is unreliable."""

from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.sparse import issparse

from probfs.matrix.blocks import to_dense
from probfs.matrix.moments import Moments, divide_safely
from probfs.panel.level_baseline import LevelBaseline
from probfs.preprocessing.pipeline import FittedPipeline
from probfs.preprocessing.statistics import count_observed, find_varying_columns
from probfs.preprocessing.value_kind import MAX_LOG_VALUE
from probfs.runtime.errors import format_list
from probfs.runtime.types import Array, Floats, Ints, Mask, StoredMatrix

STATUS_OK = "ok"
_OFF_SCALE_SAMPLE = "units: its values are on another scale than in training"
_OFF_SCALE_COHORT = "units: the cohort is on another scale than in training"
_SHIFTED_COHORT = "shifted cohort: no mix of the training classes explains its values; check the units"
# An upper bound on a sample's largest value after a log transform.
_MAX_LOG_MAGNITUDE = 30
# A cohort's mean and standard deviation are not tested with fewer samples.
_MIN_COHORT_SIZE = 8
# Missingness is informative if a training class has at least this missing rate, and the fill value is extreme.
_MIN_NON_DETECT_RATE = 0.2
# A feature has failed if a value is this many standard deviations outside the training range, or if it is
# constant in a cohort and that has at most this probability.
_MAX_EXCESS = 30
_MAX_TIE_PROBABILITY = 1e-6
# An all-zero sample is treated as unmeasured if it has at most this probability.
_MAX_ALL_ZERO_PROBABILITY = 0.01
# Zero is impossible if the training minimum is this many standard deviations above it.
_MIN_ZERO_DISTANCE = 3
# In within-class standard deviations: the weighted RMS distance of a cohort's means from the best class mixture.
_MAX_COHORT_SHIFT = 1.25
# The weight of the least-squares equation that constrains class proportions to sum to one.
_CONSTRAINT_WEIGHT = 1e3


@attrs.frozen(eq=False)
class Measurements:
    """Samples before and after a panel's preprocessing."""

    inputs: StoredMatrix  #: The raw values of the panel's inputs.
    raw: Floats  #: The raw values of the panel's features.
    values: Floats  #: The preprocessed values of the panel's features.
    #: ``values`` if preprocessing normalises each sample as a whole, and otherwise ``raw``.
    spread_values: Floats

    @classmethod
    def from_inputs(cls, recipe: FittedPipeline, inputs: StoredMatrix, values: Floats) -> Self:
        """Create the measurements from the ``inputs`` of ``recipe`` and its output ``values``."""
        raw = to_dense(inputs[:, pd.Index(recipe.inputs).get_indexer(recipe.outputs)])
        return cls(inputs, raw, values, values if recipe.reads_whole_sample else raw)


@attrs.frozen(eq=False, kw_only=True)
class QualityControl:
    """Limits fitted to the training samples. They hold for any class mixture, and for a single sample.

    Attributes
    ----------
    minimums, maximums, deviations : ndarray of shape (n_features,)
        The range and standard deviation after preprocessing.
    min_spreads : ndarray of shape (n_features,)
        The smallest interquartile range of any class.
    min_peak : float
        The minimum over the samples of the largest absolute raw input.
    weights : ndarray of shape (n_features,)
        The relative importance of each feature. The weights sum to one.
    has_non_detects, excludes_zero : ndarray of bool of shape (n_features,)
        Whether a missing value is informative, and whether a raw zero is impossible.
    tie_rates : ndarray of shape (n_features,)
        The relative frequency of the modal raw value, in the class where it is highest.
    class_means : ndarray of shape (n_classes, n_features) or None
        The means after preprocessing.
    within_deviations : ndarray of shape (n_features,) or None
        The largest standard deviation of any class.
    panel_levels, control_levels : LevelBaseline or None
        The overall raw level of the panel's features, and of control features outside the panel.
    library_shares : ndarray of shape (n_inputs,) or None
        For counts, each input's mean fraction of the library size.
    numbered_names : tuple of str or None
        The training names that repeat the name of a panel feature with a numeric suffix, if known.
    """

    minimums: Floats
    maximums: Floats
    deviations: Floats
    min_spreads: Floats
    min_peak: float
    weights: Floats
    has_non_detects: Mask
    excludes_zero: Mask
    tie_rates: Floats
    class_means: Floats | None = None
    within_deviations: Floats | None = None
    panel_levels: LevelBaseline | None = None
    control_levels: LevelBaseline | None = None
    library_shares: Floats | None = None
    numbered_names: tuple[str, ...] | None = None

    @classmethod
    def fit(cls, training: Measurements, strata: Ints, coefs: Floats | None, *, allows_zeros: bool) -> Self:
        """Fit the limits within ``strata``, which are classes or outcome bins.

        ``coefs``, of shape (n_outputs, n_features), are those of a linear model. ``allows_zeros`` is whether the
        study encodes non-detects as zero, so that any feature may be zero.
        """
        values = training.values
        moments = Moments.from_matrix(values, strata)
        deviations = np.sqrt(moments.total / len(values))
        class_deviations = np.sqrt(moments.squares / moments.counts[:, None])
        separations = moments.means.std(axis=0)
        # Without coefs, those of a diagonal linear discriminant are used.
        slopes = divide_safely(separations, deviations**2) if coefs is None else np.linalg.norm(coefs, axis=0)
        weights = separations * slopes + 1e-12
        groups = pd.DataFrame(training.spread_values).groupby(strata)
        return cls(
            minimums=values.min(axis=0),
            maximums=values.max(axis=0),
            deviations=deviations,
            min_spreads=(groups.quantile(0.75) - groups.quantile(0.25)).min().fillna(0).to_numpy(),
            min_peak=float(_compute_absolute_maxima(training.inputs).min()),
            weights=weights / weights.sum(),
            has_non_detects=_find_non_detect_features(training, strata),
            excludes_zero=_find_positive_features(training.raw, allows_zeros),
            tie_rates=_compute_tie_rates(training.raw, strata),
            class_means=moments.means,
            # Without the lower bound, a feature that is constant within classes would tolerate no shift.
            within_deviations=np.maximum(class_deviations.max(axis=0), deviations / 4),
        )

    def assess_samples(self, samples: Measurements, controls: Floats | None, features: list[str]) -> Array:
        """Return each sample's status: "ok", or the first failed check. ``controls`` are raw control features."""
        statuses = np.full(len(samples.values), STATUS_OK, object)
        names = np.array(features, object)
        is_missing = np.isnan(samples.raw)
        maxima = _compute_absolute_maxima(samples.inputs)
        distances = np.maximum(self.minimums - samples.values, samples.values - self.maximums)
        excess = divide_safely(distances, self.deviations)
        excess[is_missing | (self.deviations == 0)] = np.nan
        pairs = [(self.panel_levels, samples.raw), (self.control_levels, controls)]
        baselines = [(baseline, raw) for baseline, raw in pairs if baseline is not None and raw is not None]

        for row in np.flatnonzero(self._find_incomplete_rows(samples, maxima, controls)):
            statuses[row] = "missing: nothing was measured"
            if is_missing[row].any():
                statuses[row] = f"missing: it has no value for {format_list(names[is_missing[row]])}"
        is_log_transformed = self._has_log_scale(maxima) & (self.min_peak > MAX_LOG_VALUE)
        is_off_scale = _exceeds_range(excess) | is_log_transformed
        for baseline, raw in baselines:
            is_off_scale |= baseline.find_off_scale_samples(raw)
        statuses[is_off_scale & (statuses == STATUS_OK)] = _OFF_SCALE_SAMPLE
        is_failed = self._find_failed_values(samples.raw, excess, controls)
        for row in np.flatnonzero(is_failed.any(axis=1) & (statuses == STATUS_OK)):
            failed_names = format_list(names[is_failed[row]])
            statuses[row] = f"failed feature: {failed_names} is zero, constant or extreme"

        is_ok = statuses == STATUS_OK
        is_mostly_off_scale = 2 * is_off_scale.sum() > max(len(statuses), _MIN_COHORT_SIZE)
        has_shifted_level = any(baseline.is_cohort_shifted(raw[is_ok]) for baseline, raw in baselines)
        if is_mostly_off_scale or self._is_cohort_off_scale(samples, maxima, excess):
            statuses[is_ok] = _OFF_SCALE_COHORT
        elif has_shifted_level or self._has_shifted_means(samples.values[is_ok]):
            statuses[is_ok] = _SHIFTED_COHORT
        return statuses

    def _find_incomplete_rows(self, samples: Measurements, maxima: Floats, controls: Floats | None) -> Mask:
        is_missing = np.isnan(samples.raw)
        is_incomplete = (is_missing & ~self.has_non_detects) @ self.weights > 0.5
        is_incomplete |= np.isnan(samples.values).any(axis=1)  # The panel has no imputation step.
        # Non-detects are informative only if the sample was measured.
        if not self.has_non_detects.all():
            is_incomplete |= is_missing.all(axis=1)
        elif controls is not None and not np.isnan(controls).all():
            is_incomplete |= is_missing.all(axis=1) & np.isnan(controls).all(axis=1)
        # A few sparse features may all be zero by chance, unless the control features are also zero.
        may_be_all_zero = self.min_peak == 0 or self.tie_rates.prod() > _MAX_ALL_ZERO_PROBABILITY
        if samples.inputs.shape[1] > samples.raw.shape[1] or not may_be_all_zero:
            is_incomplete |= maxima == 0
        elif controls is not None:
            is_incomplete |= (maxima == 0) & (controls == 0).all(axis=1)
        return is_incomplete

    def _has_log_scale(self, maxima: Any) -> Mask:
        return (maxima > 0) & (maxima < min(self.min_peak / 10, _MAX_LOG_MAGNITUDE))

    def _is_cohort_off_scale(self, samples: Measurements, maxima: Floats, excess: Floats) -> bool:
        if _exceeds_range(excess.reshape(1, -1))[0]:
            return True
        if len(excess) < _MIN_COHORT_SIZE:
            return False
        spreads = pd.DataFrame(samples.spread_values).std().to_numpy()
        is_compressed = (spreads < self.min_spreads / 10) & (spreads > 0)
        return bool(is_compressed.mean() > 0.5 or self._has_log_scale(np.median(maxima)))

    def _find_failed_values(self, raw: Floats, excess: Floats, controls: Floats | None) -> Mask:
        is_failed = (self.excludes_zero & (raw == 0)) | ((excess > _MAX_EXCESS) & (self.tie_rates < 0.5))
        all_values = raw if controls is None else np.hstack([raw, controls])
        if all_values.shape[1] > 1 and not find_varying_columns(all_values).any():
            return is_failed  # All rows are copies of one sample, so constant features are expected.
        tie_probabilities = self.tie_rates ** np.maximum(count_observed(raw) - 1, 0)
        is_constant = ~find_varying_columns(raw) & (tie_probabilities < _MAX_TIE_PROBABILITY)
        return is_failed | (is_constant & ~np.isnan(raw))

    def _has_shifted_means(self, values: Floats) -> bool:
        """Return whether the column means of ``values`` are far from every mixture of the class means."""
        if len(values) < _MIN_COHORT_SIZE or self.class_means is None or self.within_deviations is None:
            return False
        # Clipping limits the influence of one extreme sample on the mean.
        values = np.clip(values, self.minimums - 3 * self.deviations, self.maximums + 3 * self.deviations)
        differences = (self.class_means - values.mean(axis=0)) * (self.deviations > 0)
        z_scores = divide_safely(differences, self.within_deviations)
        # The class proportions minimise the weighted squared residual.
        design = np.vstack([(z_scores * np.sqrt(self.weights)).T, np.full(len(z_scores), _CONSTRAINT_WEIGHT)])
        proportions, _ = nnls(design, np.append(np.zeros(len(self.weights)), _CONSTRAINT_WEIGHT))
        shift = np.sqrt((proportions @ z_scores) ** 2 @ self.weights)
        return bool(shift > _MAX_COHORT_SHIFT + 2 / np.sqrt(len(values)))


def _exceeds_range(excess: Floats) -> Mask:
    """Return a mask of the rows in which most values are far outside the training range."""
    counts = count_observed(excess.T)
    limits = 1.5 + 6 / np.sqrt(np.maximum(counts, 1))
    # A majority of one or two values is not robust to outliers.
    return (counts > 2) & (2 * np.count_nonzero(excess > limits[:, None], axis=1) > counts)


def _find_non_detect_features(training: Measurements, strata: Ints) -> Mask:
    is_missing = np.isnan(training.raw)
    missing_rates = Moments.from_matrix(is_missing.astype(np.float64), strata).means.max(axis=0)
    fill_values = np.fmax.reduce(np.where(is_missing, training.values, np.nan))
    is_extreme = (fill_values <= training.values.min(axis=0)) | (fill_values >= training.values.max(axis=0))
    return (missing_rates >= _MIN_NON_DETECT_RATE) & is_extreme


def _find_positive_features(raw: Floats, allows_zeros: bool) -> Mask:
    deviations = pd.DataFrame(raw).std().to_numpy()
    # Skewed intensities are far from zero only on a log scale, so an absolute threshold also applies.
    scales = deviations if allows_zeros else np.fmin(deviations, 1)
    return np.fmin.reduce(raw) > _MIN_ZERO_DISTANCE * scales


def _compute_tie_rates(raw: Floats, strata: Ints) -> Floats:
    rates = np.zeros(raw.shape[1])
    for stratum in np.unique(strata):
        for index, column in enumerate(raw[strata == stratum].T):
            _, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            if len(counts):
                rates[index] = max(rates[index], (counts.max() + 1) / (counts.sum() + 1))
    return rates


def _compute_absolute_maxima(raw: StoredMatrix) -> Floats:
    """Return the largest absolute value of each row, or 0 if it is all NaN, without copying ``raw``."""
    return np.maximum(_reduce_rows(np.fmax, raw), -_reduce_rows(np.fmin, raw))


def _reduce_rows(ufunc: np.ufunc, raw: StoredMatrix) -> Floats:
    """Reduce each row with ``ufunc``, starting from zero."""
    if not issparse(raw):
        return ufunc.reduce(raw, axis=1, initial=0).astype(np.float64)
    extremes = np.zeros(raw.shape[0], raw.dtype)
    if raw.format == "csc":
        ufunc.at(extremes, raw.indices, raw.data)
    elif raw.nnz:
        rows = np.flatnonzero(np.diff(raw.indptr))
        extremes[rows] = ufunc(0, ufunc.reduceat(raw.data[: raw.nnz], raw.indptr[rows]))
    return extremes.astype(np.float64)

"""The checks that precede an analysis: clinical columns, samples on another scale, and replicates."""

import attrs
import numpy as np
from scipy.stats import kruskal

from probfs.base.selector import Selector
from probfs.data.annotations.clinical import find_clinical_columns
from probfs.data.annotations.heading_tokens import is_batch_heading, is_patient_heading
from probfs.data.dataset import Dataset
from probfs.data.splits import count_class_units
from probfs.matrix.products import count_where, take_columns
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import select_columns, take_rows
from probfs.preprocessing.off_scale import find_off_scale_samples
from probfs.preprocessing.statistics import subsample_indices
from probfs.preprocessing.value_kind import MAX_LOG_VALUE, ValueKind, detect_value_kind, estimate_log_depths
from probfs.resampling.duplicates import find_duplicates, merge_groups
from probfs.resampling.replicates import find_replicates
from probfs.resampling.settings import AnalysisSettings
from probfs.resampling.study import Study
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Ints, Mask

# A larger fraction of samples on another scale is a second cohort, and cannot be excluded.
_MAX_OFF_SCALE_FRACTION = 0.2
# Nested cross-validation needs this many groups in a class.
_MIN_GROUP_COUNT = 3
_MAX_DEPTH_P_VALUE = 0.01
_MAX_LISTED_SET_COUNT = 100
_MAX_INSPECTED_COUNT = 200


@attrs.frozen(eq=False)
class FeatureRoles:
    """The columns that have a special role, and the kind of values in the measurements."""

    #: The first features of every panel.
    kept: Ints
    #: The columns that no step reads.
    excluded: Ints
    #: Not measurements, so not scaled by the library size.
    covariates: Ints
    kind: ValueKind

    def select_measurements(self, study: Study) -> FeatureMatrix:
        """Return the study's values without the excluded columns and the covariates."""
        return drop_columns(study, np.union1d(self.excluded, self.covariates))


def prepare_study(settings: AnalysisSettings, selectors: list[object]) -> tuple[Study, FeatureRoles]:
    """Return the validated study, without off-scale samples and with replicates grouped, and its column roles.

    The ``outcome`` and ``keep`` parameters of the ``selectors`` supplement those in ``settings``.
    """
    keep_lists = [settings.keep]
    for selector in selectors:
        if isinstance(selector, Selector):
            keep_lists.append(selector.keep)
            if settings.outcome == "auto":
                settings = attrs.evolve(settings, outcome=selector._get_outcome_kind())
    study = Study.from_settings(settings)
    kept_columns = [column for keep in keep_lists for column in study.find_columns("keep", keep)]
    kept = study.find_columns("keep", kept_columns)  # Removes duplicates.
    study, roles = _assign_roles(study, kept, settings)
    study = _handle_off_scale_samples(study, roles, settings.has_auto_preprocessing)
    if settings.has_auto_preprocessing and _is_depth_confounded(study, roles):
        roles = attrs.evolve(roles, kind=ValueKind.COUNTS)
        study = study.add_caution(
            "depth-confounding",
            "The samples' overall level differs with the outcome, as sequencing depth or loading may, so each "
            "sample is scaled by its total. If the level is biological, use another recipe, such as 'log'.",
        )
    return _group_replicates(_group_duplicates(study), roles), roles


def drop_columns(study: Study, columns: Ints) -> FeatureMatrix:
    """Return the study's values without ``columns``, unless none would remain."""
    if not 0 < len(columns) < study.X.shape[1]:
        return study.prepared.X
    return select_columns(study.prepared.X, np.delete(np.arange(study.X.shape[1]), columns))


def _assign_roles(study: Study, kept: Ints, settings: AnalysisSettings) -> tuple[Study, FeatureRoles]:
    excluded = study.find_columns("exclude", settings.exclude)
    conflicts = np.intersect1d(kept, excluded)
    if len(conflicts):
        raise InputError(f"{format_list(study.feature_names[conflicts])} cannot be both kept and excluded.")
    # `read` has already excluded the clinical columns of a Dataset.
    excludes_clinical = not isinstance(settings.X, Dataset)
    clinical = np.empty(0, np.intp)
    if excludes_clinical or len(kept):
        clinical = np.setdiff1d(find_clinical_columns(study.feature_names.tolist(), study.X), excluded)
    unrequested = np.setdiff1d(clinical, kept)
    if excludes_clinical and len(unrequested):
        excluded = np.concatenate([excluded, unrequested])
        study = _add_design_columns(study, unrequested).add_caution(
            "clinical-columns",
            f"Excluded as clinical variables, not measurements: {format_list(study.feature_names[unrequested], 12)}. "
            "To include one in the panel, add it to keep.",
        )
    if len(excluded) == study.X.shape[1]:
        raise InputError("Every feature is excluded. Remove some from exclude.")
    covariates = np.intersect1d(clinical, kept)
    kind = detect_value_kind(drop_columns(study, np.union1d(excluded, covariates)))
    if kind is ValueKind.COUNTS:
        # A column that is often negative is not a count. A few negative values raise an error later.
        rows = subsample_indices(len(study.outcome), _MAX_INSPECTED_COUNT)
        negative_counts = count_where(lambda block: block < 0, take_rows(study.prepared.X, rows))
        covariates = np.union1d(covariates, np.flatnonzero(negative_counts > len(rows) / 10))
    return study, FeatureRoles(kept, excluded, covariates, kind)


def _add_design_columns(study: Study, columns: Ints) -> Study:
    """Add the patient and batch columns among ``columns`` to the study's metadata."""
    for name, values in zip(study.feature_names[columns], take_columns(study.X, columns).T, strict=True):
        codes = np.unique(values, return_inverse=True, equal_nan=is_batch_heading(name))[1]
        if codes.max() + 1 in (1, len(codes)):
            continue
        if is_batch_heading(name):
            study = study.replace_metadata(batches={name: codes} | study.metadata.batches)
        elif is_patient_heading(name) and study.metadata.groups is None:
            message = f"Samples share values of {name!r}, taken to identify patients. No fold splits one."
            study = study.replace_metadata(groups=codes).add_caution("automatic-groups", message)
    return study


def _is_depth_confounded(study: Study, roles: FeatureRoles) -> bool:
    """Return whether the sample totals differ with the outcome, since deep counts resemble intensities.

    Reading the outcome here can only add a normalisation, never a marker.
    """
    depths = None if roles.kind is ValueKind.COUNTS else estimate_log_depths(roles.select_measurements(study))
    if depths is None:
        return False
    bins = study.outcome_bins
    return bool(kruskal(*(depths[bins == code] for code in np.unique(bins))).pvalue < _MAX_DEPTH_P_VALUE)


def _handle_off_scale_samples(study: Study, roles: FeatureRoles, has_auto_preprocessing: bool) -> Study:
    """Exclude the off-scale samples if they are few, and else treat them as a batch or reject the study."""
    measurements = roles.select_measurements(study)
    is_off_scale = find_off_scale_samples(measurements, roles.kind)
    if not is_off_scale.any():
        return study
    finding = (
        f"{is_off_scale.sum():,} of {len(is_off_scale):,} samples are empty or on another scale than the rest "
        f"({format_list(study.sample_ids[is_off_scale], 10)})"
    )
    strata = study.outcome.strata
    is_minority = (2 * np.bincount(strata, is_off_scale) < np.bincount(strata)).all()
    if is_minority and is_off_scale.mean() <= _MAX_OFF_SCALE_FRACTION:
        message = f"{finding}, and were left out. To include them, convert them to the others' units."
        return study.take_samples(np.flatnonzero(~is_off_scale)).add_caution("off-scale-samples", message)
    if has_auto_preprocessing and _needs_two_transforms(measurements, roles.kind, is_off_scale):
        raise InputError(
            f"{finding}, so no single transform applies. Convert them to the same units, or analyse them "
            "separately. If the units are the same, set preprocessing explicitly."
        )
    batches = study.metadata.batches | {"overall level": is_off_scale.astype(np.intp)}
    study = study.replace_metadata(batches=batches)
    return study.add_caution("mixed-scales", f"{finding}. They are treated as a batch, 'overall level'.")


def _needs_two_transforms(X: FeatureMatrix, kind: ValueKind, is_off_scale: Mask) -> bool:
    """Return False for logarithms that differ by an offset, which is an ordinary batch effect."""
    if kind.is_linear:
        return True
    columns = subsample_indices(X.shape[1], _MAX_INSPECTED_COUNT)
    values = take_columns(take_rows(X, np.flatnonzero(is_off_scale)), columns)
    return bool(np.count_nonzero(values > MAX_LOG_VALUE) > 0.01 * values.size)


def _group_duplicates(study: Study) -> Study:
    codes = find_duplicates(study.X)
    groups = _merge_groups(study, codes)
    if groups is None:
        return study
    message = f"The same sample occurs more than once: {_format_sets(study, codes, ' = ')}. Copies stay in one fold."
    return study.replace_metadata(groups=groups).add_caution("duplicate-samples", message)


def _group_replicates(study: Study, roles: FeatureRoles) -> Study:
    codes = find_replicates(roles.select_measurements(study))
    groups = _merge_groups(study, codes)
    if groups is None:
        return study
    finding = f"Some samples correlate as strongly as replicates do: {_format_sets(study, codes, ' ~ ')}."
    if count_class_units(study.outcome.strata, groups).min() >= _MIN_GROUP_COUNT:
        message = f"{finding} Each set stays in one fold."
        return study.replace_metadata(groups=groups).add_caution("replicate-samples", message)
    # A small, homogeneous class is indistinguishable from one set of replicates.
    return study.add_caution(
        "ungrouped-replicates",
        f"{finding} They make up most of a class, so they cannot stay in one fold. If they share a patient, "
        "the error is too low: pass the patients as groups.",
    )


def _merge_groups(study: Study, codes: Ints) -> Ints | None:
    """Return the groups that also keep each of ``codes`` together, or None if the study's groups already do."""
    merged = merge_groups(study.unit_codes, codes)
    return None if merged.max() == study.unit_codes.max() else merged


def _format_sets(study: Study, codes: Ints, separator: str) -> str:
    shared_codes = np.flatnonzero(np.bincount(codes) > 1)[:_MAX_LISTED_SET_COUNT]
    return format_list(separator.join(map(str, study.sample_ids[codes == code][:3])) for code in shared_codes)

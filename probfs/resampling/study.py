"""`Study`: the validated input of an analysis."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, Self

import attrs
import numpy as np
import pandas as pd

from probfs.data.dataset import Dataset
from probfs.data.frame_attrs import decode_frame_attrs
from probfs.data.outcome import ClassOutcome, Outcome, OutcomeKind, parse_outcome
from probfs.data.sample_metadata import SampleMetadata
from probfs.data.sample_values import check_per_sample, encode_groups, encode_values
from probfs.data.training_set import TrainingSet
from probfs.matrix.frames import convert_to_pandas
from probfs.matrix.moments import Moments
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.validation import check_matrix, find_feature_indices, has_nan
from probfs.matrix.view import make_lazy
from probfs.preprocessing.pipeline import FittedPipeline
from probfs.preprocessing.statistics import bin_outcome
from probfs.resampling.settings import AnalysisSettings
from probfs.runtime.caution import Caution
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Array, ArrayLike, Floats, Ints, Mask, StoredMatrix

# More distinct integers than these, if consecutive and if unevenly spaced, may be a quantity.
_MAX_CONSECUTIVE_CODE_COUNT = 10
_MAX_UNEVEN_CODE_COUNT = 4


class PreparedMatrix(NamedTuple):
    """All samples after the leading preprocessing steps that learn nothing, which every fold shares."""

    pipeline: FittedPipeline
    X: FeatureMatrix

    @classmethod
    def from_matrix(cls, X: StoredMatrix) -> Self:
        """Wrap samples to which no step has been applied."""
        return cls(*FittedPipeline.fit_transform([], make_lazy(X, has_nan(X))))


@attrs.frozen(eq=False, kw_only=True)
class Study:
    """Samples, which may have missing values, with their outcome and metadata. Group codes are consecutive."""

    X: StoredMatrix
    outcome: Outcome
    metadata: SampleMetadata
    feature_names: Array
    #: For each row of the user's ``X``, whether the sample is still in the study.
    is_analyzed: Mask
    prepared: PreparedMatrix
    cautions: tuple[Caution, ...]

    @classmethod
    def from_settings(cls, settings: AnalysisSettings) -> Self:
        """Validate the user's samples. An explicit argument overrides the metadata stored in ``X``."""
        X = convert_to_pandas(settings.X)
        stored = SampleMetadata()
        cautions: list[Caution] = []
        names: ArrayLike = None
        if isinstance(X, Dataset):
            stored = X.get_design()
            cautions = X.cautions
            names = X.feature_names
            X = X.X
        elif isinstance(X, pd.DataFrame):
            stored, cautions = decode_frame_attrs(X)
            stored = attrs.evolve(stored, ids=X.index)
            names = X.columns
        matrix = check_matrix(X, allow_nan=True)
        if not Moments.from_matrix(matrix).total.any():
            raise InputError("Every feature is constant. Pass an X with at least one non-constant feature.")
        outcome = _parse_unambiguous_outcome(settings.y, X, settings.outcome)
        groups = encode_groups(settings.groups, X)
        if groups is not None and groups.max() + 1 == len(outcome):
            cautions = _add_singleton_caution(cautions)
            groups = None
        ids = stored.ids if settings.sample_ids is None else settings.sample_ids
        names = names if settings.feature_names is None else settings.feature_names
        return cls(
            X=matrix,
            outcome=outcome,
            metadata=SampleMetadata(
                ids=_check_ids(ids, len(outcome)),
                groups=encode_groups(stored.groups, X) if groups is None else groups,
                batches=stored.batches if settings.batches is None else _encode_batches(settings.batches, X),
            ),
            feature_names=_check_names(names, matrix.shape[1]),
            is_analyzed=np.ones(len(outcome), bool),
            prepared=PreparedMatrix.from_matrix(matrix),
            cautions=tuple(cautions),
        )

    @property
    def sample_ids(self) -> Array:
        """The ID of each sample."""
        return np.asarray(self.metadata.ids)

    @property
    def all_rows(self) -> Ints:
        """The index of each sample."""
        return np.arange(len(self.outcome))

    @property
    def unit_codes(self) -> Ints:
        """The code of each sample's independent unit: its group or, without groups, the sample itself."""
        return self.all_rows if self.metadata.groups is None else self.metadata.groups

    @property
    def outcome_bins(self) -> Ints:
        """The stratum of each sample or, if the outcome has no strata, its tertile."""
        return bin_outcome(self.outcome)

    @cached_property
    def weights(self) -> Floats:
        """Sample weights that sum to one, and give each stratum an equal total weight."""
        return self.outcome.compute_balanced_weights()

    def add_caution(self, code: str, message: str) -> Self:
        """Return the study with one more caution."""
        return attrs.evolve(self, cautions=(*self.cautions, Caution(code, message)))

    def replace_metadata(self, **changes: ArrayLike) -> Self:
        """Return the study with these fields of its metadata replaced."""
        return attrs.evolve(self, metadata=attrs.evolve(self.metadata, **changes))

    def take_samples(self, rows: Ints) -> Self:
        """Restrict the study to ``rows``, which must include every stratum."""
        X = self.X[rows]
        metadata = self.metadata.take_samples(rows)
        return attrs.evolve(
            self,
            X=X,
            outcome=self.outcome.take_samples(rows),
            metadata=attrs.evolve(metadata, groups=encode_groups(metadata.groups, X)),
            is_analyzed=np.isin(np.arange(len(self.is_analyzed)), np.flatnonzero(self.is_analyzed)[rows]),
            prepared=PreparedMatrix.from_matrix(X),
        )

    def create_training_set(self, rows: Ints, X: FeatureMatrix, keep: Ints | None = None) -> TrainingSet:
        """Return the samples ``rows``, with ``X`` as their values."""
        metadata = self.metadata.take_samples(rows)
        return TrainingSet(X, self.outcome.take_samples(rows), keep=keep, metadata=metadata)

    def find_columns(self, parameter: str, features: ArrayLike) -> Ints:
        """Return the distinct column indices of ``features``, which are names or indices."""
        return find_feature_indices(parameter, features, lambda: self.feature_names)


def may_be_quantity(values: Array) -> bool:
    """Return whether integer labels are as likely to be doses or scores as class codes."""
    levels = np.unique(values)
    if (np.diff(levels) != 1).any():
        return len(levels) > _MAX_UNEVEN_CODE_COUNT
    return bool(len(levels) > max(_MAX_CONSECUTIVE_CODE_COUNT, np.sqrt(len(values))))


def _parse_unambiguous_outcome(y: ArrayLike, X: ArrayLike, kind: OutcomeKind) -> Outcome:
    outcome = parse_outcome(y, X, "evaluate", kind)
    is_explicit = kind != "auto" or outcome is y or hasattr(getattr(y, "dtype", None), "categories")
    if is_explicit or not isinstance(outcome, ClassOutcome) or outcome.classes.dtype.kind not in "fiu":
        return outcome
    if may_be_quantity(outcome.decode_values()):
        raise InputError(
            f"y holds {len(outcome.classes)} different integers in {len(outcome):,} samples "
            f'({format_list(outcome.classes)}). Pass outcome="continuous" if they are a quantity, or '
            'outcome="classes" if they are class codes.'
        )
    return outcome


def _add_singleton_caution(cautions: list[Caution]) -> list[Caution]:
    if any(caution.code == "singleton-groups" for caution in cautions):
        return cautions
    message = (
        "groups has a distinct value for each sample, so it keeps no samples together. "
        "If samples share a patient, pass the patient IDs instead."
    )
    return [*cautions, Caution("singleton-groups", message)]


def _encode_batches(batches: ArrayLike, X: ArrayLike) -> dict[str, Ints]:
    """Return the codes of one array of batch labels, or of each column of a mapping or DataFrame."""
    batches = convert_to_pandas(batches)
    if not isinstance(batches, Mapping | pd.DataFrame):
        batches = {getattr(batches, "name", None) or "batches": batches}
    return {
        str(name): encode_values(check_per_sample("batches", labels, X))[1]
        for name, labels in batches.items()
    }


def _check_ids(ids: ArrayLike, sample_count: int) -> Array:
    if ids is None:
        return np.arange(sample_count)
    ids = pd.Index(list(ids), tupleize_cols=False).to_numpy()
    if len(ids) != sample_count:
        raise InputError(f"sample_ids has {len(ids):,} values, but X has {sample_count:,} samples.")
    return ids


def _check_names(names: ArrayLike, feature_count: int) -> Array:
    if names is None:
        return np.array([f"x{column}" for column in range(feature_count)], object)
    names = np.array([str(name) for name in names], object)
    if len(names) != feature_count:
        raise InputError(f"feature_names has {len(names):,} names, but X has {feature_count:,} features.")
    if len(set(names)) < feature_count:
        distinct, counts = np.unique(names, return_counts=True)
        raise InputError(f"Feature names have duplicates: {format_list(distinct[counts > 1])}. Rename them.")
    return names

"""`Dataset`: measurements with their names, labels and annotations."""

from collections.abc import Sequence
from itertools import compress, pairwise
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd
from scipy.sparse import csc_array, issparse

from probfs.data.annotations.classes import count_class_sizes, is_label_candidate, map_spellings
from probfs.data.annotations.design import count_levels, find_design_columns, is_batch_column
from probfs.data.annotations.names import locate_names, normalize_name
from probfs.data.frame_attrs import encode_frame_attrs
from probfs.data.sample_metadata import SampleMetadata
from probfs.runtime.caution import Caution
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Array, ArrayLike, Ints, StoredMatrix

# In order of preference. Other annotations, such as the chromosome, do not identify a feature.
_DESCRIPTION_PATTERNS = ("symbol|gene.?name|^gene$", "desc|title", "(?<!seq)name")


@attrs.frozen
class GroupKey:
    """The annotation that identifies groups, and the regular expression that extracts the ID from a cell."""

    column: str
    pattern: str | None = None


@attrs.frozen(kw_only=True)
class SampleSheet:
    """The text of a sample sheet, including the rows of samples that are not in the data.

    Attributes
    ----------
    source : str
        The file name, for messages.
    header : list of str
    columns : list of list of str
        The cells under each heading.
    line_numbers : list of int
        The line of each row in the file.
    id_columns : list of int
        The indices of the columns that may hold the sample IDs.
    counter_columns : list of int
        Those of ``id_columns`` that only number the rows.
    """

    source: str
    header: list[str]
    columns: list[list[str]]
    line_numbers: list[int]
    id_columns: list[int]
    counter_columns: list[int]


@attrs.frozen(eq=False, kw_only=True, repr=False)
class Dataset:
    """Measurements with their names, labels and annotations, as `read` returns them.

    Parameters
    ----------
    X : ndarray or sparse array of shape (n_samples, n_features)
        The file's values, unchanged; NaN where a value is missing.
    y : object ndarray of shape (n_samples,), optional
        The labels as strings, or None if no sample has one. If labels were optional, an unlabelled sample
        has None.
    groups : object ndarray of shape (n_samples,), optional
        The group, such as the patient, of each sample.
    group_keys : tuple of GroupKey
        The columns and patterns that ``groups`` came from.
    is_independent : bool
        Whether ``groups="none"`` declared the samples independent.
    feature_names, sample_ids : list of str
        Unique names. The second occurrence of a feature name becomes ``"name (2)"``.
    annotations : DataFrame
        Text about each sample, from the table and the sample sheet, indexed by sample ID.
    feature_annotations : DataFrame
        Text about each feature, such as a description, indexed by feature name.
    label : str, optional
        The name of the column or row that ``y`` came from.
    notes : list of str
        Sentences on what was read and why.
    cautions : list of Caution
        Findings that qualify any result from these data. `read` issues no warning for them.
    clinical_names : list of str
        The numeric columns of the table that were classified as annotations by their heading or values.
    ignored_names : frozenset of str
        The names passed as ``ignore``, in lower case and without whitespace.
    sample_sheet : SampleSheet, optional
        The sheet passed as ``labels``, including the rows of samples that are not in the data.
    source : str
        The file name, for messages.
    format : str
        The short name of the file format.
    """

    X: StoredMatrix
    y: Array | Any = None  # Any stands for None, so that a caller who read labels needs no narrowing.
    groups: Array | None = None
    group_keys: tuple[GroupKey, ...] = ()
    is_independent: bool = False
    feature_names: list[str]
    sample_ids: list[str]
    annotations: pd.DataFrame = attrs.Factory(
        lambda self: pd.DataFrame(index=self.sample_ids), takes_self=True
    )
    feature_annotations: pd.DataFrame = attrs.Factory(
        lambda self: pd.DataFrame(index=self.feature_names), takes_self=True
    )
    label: str | None = None
    notes: list[str] = attrs.Factory(list)
    cautions: list[Caution] = attrs.Factory(list)
    clinical_names: list[str] = attrs.Factory(list)
    ignored_names: frozenset[str] = frozenset()
    sample_sheet: SampleSheet | None = None
    source: str
    format: str = ""

    def __repr__(self) -> str:
        return f"Dataset({self.source!r}, shape={self.X.shape}, label={self.label!r})"

    def to_frame(self) -> pd.DataFrame:
        """Convert ``X`` to a DataFrame, so that a selector's summary has the feature names.

        Returns
        -------
        DataFrame
            Indexed by sample ID. Its ``attrs`` carry the groups, batches and cautions to `evaluate` and
            `fit_panel`.
        """
        frame = self._build_frame()
        frame.attrs = encode_frame_attrs(self.get_design(), self.cautions)
        return frame

    def _build_frame(self) -> pd.DataFrame:
        if not issparse(self.X):
            return pd.DataFrame(self.X, self.sample_ids, self.feature_names, copy=False)
        # Converted column by column: pandas 3 treats the zeros of a whole float matrix as missing values.
        X = self.X.tocsc()
        columns = {}
        for name, (start, stop) in zip(self.feature_names, pairwise(X.indptr.tolist()), strict=True):
            arrays = (X.data[start:stop], X.indices[start:stop], [0, stop - start])
            columns[name] = pd.arrays.SparseArray.from_spmatrix(csc_array(arrays, (X.shape[0], 1)))
        return pd.DataFrame(columns, self.sample_ids, copy=False)

    @property
    def batches(self) -> pd.DataFrame:
        """The annotations that are technical strata, such as a plate or a centre, indexed by sample ID.

        Cells are text, and empty where missing. The label, ignored columns, and columns with one level or one
        level for each sample are omitted.
        """
        batches = {}
        for heading, cells in self.get_annotation_columns().items():
            if heading != self.label and is_batch_column(heading, cells):
                levels = count_levels(cells)
                if 1 < len(levels) < levels.total():
                    spellings = map_spellings(cells)
                    names = {cell: spellings[cell] for cell in spellings if normalize_name(cell) in levels}
                    batches[heading] = [names.get(cell, "") for cell in cells]
        return pd.DataFrame(batches, index=self.sample_ids, dtype=object)

    def get_annotation_columns(self) -> dict[str, list[str]]:
        """Return the sample annotations that are not ignored.

        Returns
        -------
        dict of str to list of str
            The cells under each heading.
        """
        headings = [name for name in self.annotations if normalize_name(name) not in self.ignored_names]
        return {heading: self.annotations[heading].tolist() for heading in headings}

    def label_candidates(self) -> dict[str, dict[str, int]]:
        """Find the annotations that could be the label. Patients, batches, follow-up times and events cannot.

        Returns
        -------
        dict of str to dict of str to int
            The class sizes under each heading.
        """
        columns = self.get_annotation_columns()
        design_columns = find_design_columns(columns)
        return {
            heading: count_class_sizes(cells)
            for heading, cells in columns.items()
            if heading not in design_columns and is_label_candidate(heading, cells)
        }

    def get_design(self) -> SampleMetadata:
        """Return the sample IDs, groups and batches that `evaluate` and `fit_panel` use.

        Returns
        -------
        SampleMetadata
        """
        groups = None if self.groups is None else list(map(str, self.groups))
        return SampleMetadata.from_labels(self.sample_ids, groups, self.batches.to_dict("list"))

    def locate_features(self, names: Sequence[str]) -> Ints:
        """Find the column index of each named feature.

        Parameters
        ----------
        names : sequence of str
            Letter case and whitespace matter only where they distinguish two features.

        Returns
        -------
        ndarray of int of shape (len(names),)
            -1 for a name that is absent.
        """
        indices = locate_names(names, self.feature_names)
        return np.array([-1 if index is None else index for index in indices], np.intp)

    def descriptions(self) -> pd.Series | None:
        """Find the feature annotation that best describes the features, such as the gene symbol.

        Returns
        -------
        Series or None
            Indexed by feature name. None if there is no such annotation.
        """
        for pattern in _DESCRIPTION_PATTERNS:
            for _, cells in self.feature_annotations.filter(regex=f"(?i){pattern}").items():
                if (~cells.isin(["", "NA", "na"]) & (cells != cells.index)).any():
                    return cells
        return None

    def columns(self, names: Sequence[str]) -> StoredMatrix:
        """Return the values of the named features.

        Parameters
        ----------
        names : sequence of str
            In any order, and matched as in `locate_features`.

        Returns
        -------
        ndarray or sparse array of shape (n_samples, len(names))
            Sparse if ``X`` is, and ``X`` itself if ``names`` are all its features in order.

        Raises
        ------
        InputError
            If a feature is absent.
        """
        indices = self.locate_features(names)
        absent_names = list(compress(names, indices < 0))
        if absent_names:
            raise InputError(
                f"{self.source} lacks {len(absent_names):,} of the {len(names):,} features needed: "
                f"{format_list(absent_names)}. Its features are named {format_list(self.feature_names, 3)}. "
                "Add the missing features, or name them as in the training data."
            )
        return self.X if np.array_equal(indices, np.arange(self.X.shape[1])) else self._take_columns(indices)

    def keep_samples(self, keep: ArrayLike) -> Self:
        """Restrict the dataset to some samples.

        Parameters
        ----------
        keep : array-like of bool or int
            A mask, or the sample indices in the new order.

        Returns
        -------
        Dataset
        """
        rows = np.arange(len(self.sample_ids))[keep]
        return attrs.evolve(
            self,
            X=self.X[rows],
            y=None if self.y is None else self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
            sample_ids=np.array(self.sample_ids, object)[rows].tolist(),
            annotations=self.annotations.iloc[rows],
        )

    def keep_features(self, keep: ArrayLike) -> Self:
        """Restrict the dataset to some features.

        Parameters
        ----------
        keep : array-like of bool of shape (n_features,)
            True for each feature to keep.

        Returns
        -------
        Dataset
        """
        return attrs.evolve(
            self,
            X=self._take_columns(np.flatnonzero(keep)),
            feature_names=list(compress(self.feature_names, keep)),
            feature_annotations=self.feature_annotations.loc[keep],
        )

    def with_annotations(self, columns: pd.DataFrame) -> Self:
        """Insert sample annotations before the existing ones.

        Parameters
        ----------
        columns : DataFrame of str
            One row for each sample, by position. It replaces an annotation with the same heading, except
            where its cell is empty.

        Returns
        -------
        Dataset
        """
        columns = columns.set_axis(self.annotations.index)
        for heading in columns.columns.intersection(self.annotations.columns):
            columns[heading] = columns[heading].where(columns[heading] != "", self.annotations[heading])
        other_columns = self.annotations.drop(columns=columns.columns, errors="ignore")
        return attrs.evolve(self, annotations=pd.concat([columns, other_columns], axis=1))

    def with_note(self, note: str) -> Self:
        """Append a note.

        Parameters
        ----------
        note : str
            A sentence on what was read.

        Returns
        -------
        Dataset
        """
        return attrs.evolve(self, notes=[*self.notes, note])

    def with_caution(self, caution: Caution) -> Self:
        """Append a caution.

        Parameters
        ----------
        caution : Caution
            A finding that qualifies any result from these data.

        Returns
        -------
        Dataset
        """
        return attrs.evolve(self, cautions=[*self.cautions, caution])

    def _take_columns(self, indices: Ints) -> StoredMatrix:
        # Indexing a dense matrix would return it in column-major order, which is slow to copy and to read by row.
        return self.X[:, indices] if issparse(self.X) else self.X.take(indices, axis=1)

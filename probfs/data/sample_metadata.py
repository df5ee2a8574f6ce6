"""`SampleMetadata`: the ID, group and batches of each sample."""

from collections.abc import Mapping
from typing import Self

import attrs
import numpy as np

from probfs.data.sample_values import encode_values
from probfs.runtime.types import Array, ArrayLike, Ints


@attrs.frozen(eq=False, kw_only=True)
class SampleMetadata:
    """Values for each sample that are sliced with the rows of ``X``.

    Parameters
    ----------
    ids : ndarray of shape (n_samples,), optional
        The sample IDs.
    groups : ndarray of int of shape (n_samples,), optional
        Codes of the groups, such as patients, that no split may separate.
    batches : dict of str to ndarray of int of shape (n_samples,)
        The codes of each technical stratum, such as a plate.
    """

    ids: Array | None = None
    groups: Ints | None = None
    batches: dict[str, Ints] = attrs.Factory(dict)

    @classmethod
    def from_labels(cls, ids: ArrayLike, groups: ArrayLike, batches: Mapping[str, ArrayLike]) -> Self:
        """Encode the labels of groups and batches.

        Parameters
        ----------
        ids : array-like of shape (n_samples,)
            The sample IDs.
        groups : array-like of shape (n_samples,) or None
            The label of each sample's group.
        batches : mapping of str to array-like of shape (n_samples,)
            The labels of each technical stratum.

        Returns
        -------
        SampleMetadata
        """
        return cls(
            ids=np.array(ids, object),
            groups=None if groups is None else encode_values(np.asarray(groups))[1],
            batches={name: encode_values(np.asarray(labels))[1] for name, labels in batches.items()},
        )

    def take_samples(self, rows: Ints) -> Self:
        """Restrict the metadata to some samples.

        Parameters
        ----------
        rows : ndarray of int
            The indices of the samples.

        Returns
        -------
        SampleMetadata
        """
        return type(self)(
            ids=None if self.ids is None else self.ids[rows],
            groups=None if self.groups is None else self.groups[rows],
            batches={name: codes[rows] for name, codes in self.batches.items()},
        )

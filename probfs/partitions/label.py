"""The partition of the samples by class label."""

import attrs
import numpy as np

from probfs.data.sample_values import check_per_sample, encode_values
from probfs.partitions.partition import Partition
from probfs.runtime.types import Array, ArrayLike, Ints


@attrs.frozen(eq=False, init=False)
class LabelPartition(Partition):
    """A partition with one cell for each distinct label, in sorted order.

    Parameters
    ----------
    labels : array-like of shape (n_samples,)
        Labels of any type.

    Attributes
    ----------
    classes : ndarray of shape (n_cells,)
        The label of each cell, which ``codes`` indexes.

    References
    ----------
    Cover and Thomas (2006), Elements of Information Theory.

    Examples
    --------
    >>> LabelPartition(["tumour", "normal", "tumour"]).codes.tolist()
    [1, 0, 1]
    """

    classes: Array
    codes: Ints = attrs.field(repr=False)

    def __init__(self, labels: ArrayLike) -> None:
        self.__attrs_init__(*encode_values(check_per_sample("labels", labels, np.empty(len(labels)))))

    @property
    def n_cells(self) -> int:
        """The number of classes."""
        return len(self.classes)

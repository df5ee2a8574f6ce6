"""`Selection`: the result of a feature selector."""

from typing import Self

import attrs

from probfs.runtime.types import Floats, Ints


@attrs.frozen(eq=False)
class Selection:
    """A ranking of features and the number of them that are selected.

    Parameters
    ----------
    order : ndarray of int
        Column indices, best first. It may continue beyond the selected features.
    size : int
        The number of selected features, which may be zero.
    scores : ndarray of shape (n_features,), optional
        The evidence for each column, if the method has a score.
    """

    order: Ints
    size: int
    scores: Floats | None = None

    @property
    def selected(self) -> Ints:
        """The selected column indices, best first."""
        return self.order[: self.size]

    def limit_size(self, max_size: int | None) -> Self:
        """Select at most ``max_size`` features.

        Parameters
        ----------
        max_size : int or None
            The limit; None sets none.

        Returns
        -------
        Selection
        """
        return self if max_size is None else attrs.evolve(self, size=min(self.size, max_size))

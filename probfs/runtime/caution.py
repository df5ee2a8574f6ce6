"""Findings that qualify a result."""

import warnings

import attrs


class CautionWarning(UserWarning):
    """The warning category under which a `Caution` is issued."""


@attrs.frozen
class Caution:
    """A finding that qualifies a result. The console, the report and ``result.json`` show the same value.

    Parameters
    ----------
    code : str
        A stable identifier for programs, such as ``"batch-confounding"``.
    message : str
        The cause, the action taken and the remedy.
    """

    code: str
    message: str

    def __str__(self) -> str:
        return self.message

    def issue_warning(self, stacklevel: int = 2) -> None:
        """Issue the caution as a `CautionWarning`.

        Parameters
        ----------
        stacklevel : int
            Counted from the caller, as in `warnings.warn`.
        """
        warnings.warn(CautionWarning(self), stacklevel=stacklevel + 1)

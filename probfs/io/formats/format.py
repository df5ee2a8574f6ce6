"""`Format`: the interface of a file format."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from probfs.data.dataset import Dataset
from probfs.io.decoding.files import Head
from probfs.io.options import Options


class Format(ABC):
    """A file format. Pass an instance to ``read(format=)``, or to `register_format` to have it recognised.

    Attributes
    ----------
    name : str
        A short lower-case name, which ``read(format=)`` accepts and ``Dataset.format`` reports.
    picks_columns : bool, default False
        Whether `load` applies ``options.columns`` and excludes clinical columns. Otherwise `read` does both.
    """

    name: ClassVar[str]
    picks_columns: ClassVar[bool] = False

    @abstractmethod
    def recognises(self, head: Head) -> bool:
        """Test whether a file has this format, by its content rather than only its name.

        Parameters
        ----------
        head : Head
            The file's ``path``, and its first 64 KiB as ``content`` (bytes) and as ``text``.

        Returns
        -------
        bool
        """

    @abstractmethod
    def load(self, path: Path, options: Options) -> Dataset:
        """Load the values, names and annotations. `read` then joins the sample sheet and sets the label.

        Parameters
        ----------
        path : Path
            The file, which may be gzipped.
        options : Options
            The arguments of `read`, such as ``encoding``.

        Returns
        -------
        Dataset
            With ``y`` None. Annotations are text, and empty where missing.

        Raises
        ------
        InputError
            If the file is invalid.
        """

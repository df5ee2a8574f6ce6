"""The arguments of `read` that affect how a file is loaded."""

import re
from collections.abc import Sequence

import attrs

from probfs.data.annotations.names import find_known_names, normalize_name
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError


@attrs.frozen(kw_only=True)
class Options:
    """The options that `Format.load` receives. All names are normalized by `normalize_name`.

    Attributes
    ----------
    encoding, layer, sheet, orientation, columns
        As passed to `read`.
    ignore, keep : frozenset of str
        The names to ignore, and the annotations to keep as features.
    samples, features : frozenset of str
        The IDs in the sample sheet, and the feature names of the training data.
    label, groups : str or None
        The headings of the label and of the groups.
    """

    encoding: str = "utf-8"
    layer: str | None = None
    sheet: str | None = None
    orientation: str | None = None
    columns: str | None = None
    ignore: frozenset[str] = frozenset()
    keep: frozenset[str] = frozenset()
    samples: frozenset[str] = frozenset()
    features: frozenset[str] = frozenset()
    label: str | None = None
    groups: str | None = None

    def is_label_or_groups(self, heading: str) -> bool:
        """Return whether ``heading`` was passed as ``label`` or ``groups``."""
        return normalize_name(heading) in (self.label, self.groups)

    def find_reserved_names(self, names: Sequence[str]) -> list[int]:
        """Return the indices of the names that were passed as ``label``, ``groups`` or ``ignore``."""
        return find_known_names(names, self.ignore.union(filter(None, [self.label, self.groups])))


def compile_pattern(pattern: str, parameter: str) -> re.Pattern[str]:
    """Compile the regular expression that was passed as ``parameter``."""
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"{format_argument(parameter, pattern)} is an invalid regex: {error}.") from None

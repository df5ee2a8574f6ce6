"""Interpretation of the ``classes`` argument of `read`, which keeps and merges classes."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from probfs.data.annotations.cells import MISSING_LABELS, format_cell, format_cells
from probfs.data.annotations.classes import build_class_key
from probfs.data.annotations.names import normalize_name
from probfs.runtime.arguments import format_argument
from probfs.runtime.errors import InputError, format_list

#: Names to keep, where "new=old1+old2" merges; or a mapping from each new name to its old names.
Classes: TypeAlias = Sequence[str] | Mapping[str, str | Sequence[str]]
_GetKey: TypeAlias = Callable[[str], str]


def find_verbatim_classes(classes: Classes, cells: Sequence[str]) -> list[str]:
    """Return the cells that ``classes`` protects from normalization.

    These are missing-value codes that it names, such as ``n/a``, and case variants that it keeps separate.
    """
    cells_by_key = {normalize_name(cell): cell for cell in dict.fromkeys(cells)}
    keys = {normalize_name(old) for old, _ in _parse_renames(classes, cells_by_key, normalize_name)}
    missing_codes = [cells_by_key[key] for key in sorted(keys.intersection(MISSING_LABELS, cells_by_key))]
    exact_cells = {cell: cell for cell in cells}
    renames = [(old, new) for old, new in _parse_renames(classes, exact_cells, str) if old in exact_cells]
    new_names = defaultdict(set)
    for old, new in renames:
        new_names[normalize_name(old)].add(new)
    return missing_codes + [old for old, _ in renames if len(new_names[normalize_name(old)]) > 1]


def map_classes(classes: Classes, present_classes: Sequence[str], *, require_all: bool) -> dict[str, str]:
    """Map each of ``present_classes`` that ``classes`` keeps to its new name."""
    get_key = build_class_key([], present_classes)
    spellings = {get_key(name): name for name in present_classes}
    argument = format_argument("classes")
    mapping: dict[str, str] = {}
    for new, old_names in _parse_entries(classes, spellings, get_key):
        # A second cohort may already use the merged name.
        for old in old_names if require_all else [*old_names, new]:
            name = spellings.get(get_key(old))
            if name is None and require_all:
                choices = format_list(present_classes, 20)
                raise InputError(f"There is no class {old!r}. Pass {argument} with one of {choices}.")
            if name is not None and mapping.setdefault(name, new) != new and old in old_names:
                raise InputError(f"{argument} puts {old!r} in two classes. Name it once.")
    return mapping


def _parse_renames(classes: Classes, spellings: dict[str, str], get_key: _GetKey) -> list[tuple[str, str]]:
    """Return each old name with its new name."""
    return [(old, new) for new, old_names in _parse_entries(classes, spellings, get_key) for old in old_names]


def _parse_entries(
    classes: Classes, spellings: dict[str, str], get_key: _GetKey
) -> list[tuple[str, list[str]]]:
    """Return each new name with its old names. ``spellings`` maps a key to the spelling in the data."""
    if isinstance(classes, Mapping):
        return [(format_cell(new), format_cells(old_names)) for new, old_names in classes.items()]
    entries = []
    for entry in format_cells(classes):
        new, _, old_text = entry.partition("=")
        if get_key(entry) in spellings or not (new and old_text):
            entries.append((spellings.get(get_key(entry), entry), [entry]))
        else:
            entries.append((new.strip(), _split_names(old_text, spellings, get_key)))
    return entries


def _split_names(text: str, spellings: dict[str, str], get_key: _GetKey) -> list[str]:
    """Split ``text`` at plus signs, except within a known name such as ``CD14+ monocyte``."""
    parts = text.split("+")
    names = []
    while parts:
        lengths = [
            length for length in range(1, len(parts) + 1) if get_key("+".join(parts[:length])) in spellings
        ]
        length = max(lengths, default=1)
        names.append("+".join(parts[:length]).strip())
        parts = parts[length:]
    return names

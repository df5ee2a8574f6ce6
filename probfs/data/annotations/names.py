"""Comparison of sample, feature and class names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence, Set

_INTEGER_WITH_DECIMAL = re.compile(r"(-?\d+)[.,]0")


def normalize_name(name: str) -> str:
    """Remove the differences that retyping introduces: letter case, whitespace and ``.0`` after an integer."""
    if name.isascii() and name.isalnum():
        return name.lower()
    normalized = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    match = _INTEGER_WITH_DECIMAL.fullmatch(normalized) if normalized.endswith("0") else None
    return match[1] if match else normalized


def locate_names(queries: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Return the index of each query in ``names``, or None.

    A query without an exact match is matched after normalization, if that pair is unique.
    """
    name_indices = {name: index for index, name in enumerate(names)}
    indices = [name_indices.get(query) for query in queries]
    if None not in indices:
        return indices
    unmatched_names = _map_normalized_names(name_indices.keys() - set(queries))
    for key, query in _map_normalized_names(set(queries) - name_indices.keys()).items():
        if key in unmatched_names:
            name_indices[query] = name_indices[unmatched_names[key]]
    return [name_indices.get(query) for query in queries]


def _map_normalized_names(names: Iterable[str]) -> dict[str, str]:
    """Map each normalized form that only one name has to that name."""
    pairs = [(normalize_name(name), name) for name in names]
    counts = Counter(key for key, _ in pairs)
    return {key: name for key, name in pairs if counts[key] == 1}


def count_known_names(names: Iterable[str], known_names: frozenset[str]) -> int:
    """Count the distinct names that are in the normalized ``known_names``."""
    return len(known_names.intersection(map(normalize_name, names))) if known_names else 0


def find_known_names(names: Iterable[str], known_names: Set[str]) -> list[int]:
    """Return the indices of the names that are in the normalized ``known_names``."""
    if not known_names:
        return []
    return [index for index, name in enumerate(names) if normalize_name(name) in known_names]


def find_duplicate_names(names: Sequence[str]) -> list[str]:
    """Return the names that occur more than once."""
    if len(set(names)) == len(names):
        return []
    return [name for name, count in Counter(names).items() if count > 1]


def is_mostly_distinct(cells: Sequence[str]) -> bool:
    """Return whether the cells vary enough to be names rather than classes."""
    return 2 * len(set(cells) - {""}) > len(cells)


def number_duplicate_names(names: Sequence[str]) -> list[str]:
    """Make the names unique by numbering each duplicate: ``TP53``, ``TP53 (2)``."""
    original_names = set(names)
    if len(original_names) == len(names):
        return list(names)
    counts: Counter[str] = Counter()
    unique_names = []
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name} ({counts[name]})" in original_names:
            counts[name] += 1
        unique_names.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return unique_names

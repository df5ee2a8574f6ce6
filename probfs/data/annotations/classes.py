"""The classes in an annotation column, and their alternative spellings."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from probfs.data.annotations.cells import MISSING_LABELS, is_numeric_text
from probfs.data.annotations.headings import ID_ROLES, Role, get_role
from probfs.data.annotations.names import normalize_name

#: A column with more distinct numbers than this is a quantity.
MAX_NUMERIC_CLASS_COUNT = 10

# Normalized allele pairs: aa, aabb, sh/sh. Stage II is not a genotype.
_GENOTYPE = re.compile(r"(?!ii$)(?:([a-z])\1[;,]?)+|(?:([a-z]\w*)[/|]\2[;,]?)+")


def is_label_candidate(heading: str, cells: list[str]) -> bool:
    """Return whether an annotation holds classes, according to its heading or its repeated cells."""
    role = get_role(heading)
    class_sizes = count_class_sizes(cells)
    if role is Role.LABEL:
        return bool(class_sizes)
    if role in {*ID_ROLES, Role.TOTAL, Role.UNASSIGNED_READS}:
        return False
    is_quantity = len(class_sizes) > MAX_NUMERIC_CLASS_COUNT and all(map(is_numeric_text, class_sizes))
    return not is_quantity and 2 <= len(class_sizes) <= (sum(class_sizes.values()) + 1) / 2


def count_class_sizes(cells: Sequence[str]) -> dict[str, int]:
    """Count the samples of each class, sorted by class name."""
    return dict(sorted(Counter(filter(None, map(map_spellings(cells).get, cells))).items()))


def map_spellings(cells: Sequence[str], known_classes: Sequence[str] = ()) -> dict[str, str]:
    """Map each cell to its class name: the spelling in ``known_classes``, or else the most frequent one.

    A missing-value code is omitted unless it is a known class.
    """
    missing_codes = MISSING_LABELS.difference(map(normalize_name, filter(None, known_classes)))
    counts = Counter(cells)
    labels = [cell for cell in counts if normalize_name(cell) not in missing_codes]
    get_key = build_class_key(labels, known_classes)
    class_names: dict[str, str] = {}
    for name in [*known_classes, *sorted(labels, key=lambda cell: (-counts[cell], cell))]:
        class_names.setdefault(get_key(name), name)
    return {cell: class_names[get_key(cell)] for cell in labels}


def build_class_key(cells: Sequence[str], known_classes: Sequence[str]) -> Callable[[str], str]:
    """Return a function that normalizes a label, but keeps letter case where it distinguishes classes."""
    variants = _group_case_variants([*cells, *known_classes])
    case_sensitive = {key for key, names in _group_case_variants(known_classes).items() if len(names) > 1}
    for key, names in variants.items():
        if len(names) > 1:
            # Ab and aB do not differ by capitalisation, and merging R with r would leave a single class.
            is_haplotype = len(key) == 2 and {key.title(), key.title().swapcase()} <= names
            is_only_class = len(variants) == 1 and len(key) <= 2 and not known_classes
            if _GENOTYPE.fullmatch(key) or is_haplotype or is_only_class:
                case_sensitive.add(key)
    if not case_sensitive:
        return normalize_name
    return lambda name: (
        "".join(name.split()) if normalize_name(name) in case_sensitive else normalize_name(name)
    )


def _group_case_variants(names: Sequence[str]) -> dict[str, set[str]]:
    variants = defaultdict(set)
    for name in names:
        key = normalize_name(name)
        compact_name = "".join(name.split())
        # Normalization also equates 1 with 1.0, which is not a difference of case.
        variants[key].add(compact_name if compact_name.lower() == key else key)
    return variants

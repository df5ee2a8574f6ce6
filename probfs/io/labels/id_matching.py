"""Matching of sample IDs that two files spell differently, by one consistent rule."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product
from typing import TypeAlias

from probfs.data.annotations.names import is_mostly_distinct, locate_names, normalize_name

#: The index of each sample among the IDs, or None.
Matches: TypeAlias = list[int | None]
#: Pairs of indices into two lists of names.
_Pairs: TypeAlias = list[tuple[int, int]]

_PUNCTUATION = re.compile(r"[\W_]+")
_R_PREFIX = re.compile(r"^x(?=[\d.])")
# A short number occurs in a longer name by chance, as a lane or a replicate.
_DISTINCTIVE_NAME = re.compile(r"[^\W\d]|\d{4}")
_MAX_AFFIX_COUNT = 50
_MAX_WORD_COUNT = 30


def match_ids(samples: Sequence[str], ids: Sequence[str]) -> Matches:
    """Return the index of each sample in ``ids``, or None.

    Apart from case and whitespace, they may differ by R's ``make.names``, by one prefix and suffix, or by one
    containing the other as whole words. Such a rule applies only if it is unique and one to one.
    """
    exact_matches = locate_names(samples, ids)
    if None not in exact_matches or not is_mostly_distinct(list(filter(None, ids))):
        return exact_matches
    samples = list(map(_normalize_punctuation, samples))
    ids = list(map(_normalize_punctuation, ids))
    normalized_matches = _resolve_pairs(_pair_equal_names(samples, ids), len(samples))
    matches = max(exact_matches, normalized_matches, key=count_matches)
    if count_matches(matches):
        return matches
    reverse_pairs = [(sample, index) for index, sample in _pair_contained_names(ids, samples)]
    rules = [*_pair_affixed_names(samples, ids), _pair_contained_names(samples, ids), reverse_pairs]
    candidates = [_resolve_pairs(pairs, len(samples)) for pairs in rules]
    max_count = max(map(count_matches, candidates))
    best_rules = {tuple(matches) for matches in candidates if count_matches(matches) == max_count}
    return list(best_rules.pop()) if len(best_rules) == 1 and 2 * max_count > len(samples) else exact_matches


def count_matches(matches: Matches) -> int:
    """Count the samples that have a match."""
    return len(matches) - matches.count(None)


def _normalize_punctuation(name: str) -> str:
    """Replace each run of punctuation by a dot, and remove the X that R puts before a leading digit."""
    return _R_PREFIX.sub("", normalize_name(_PUNCTUATION.sub(".", name.strip()))).strip(".")


def _index_names(names: list[str]) -> dict[str, list[int]]:
    indices = defaultdict(list)
    for index, name in enumerate(names):
        if name:
            indices[name].append(index)
    return indices


def _pair_equal_names(samples: list[str], ids: list[str]) -> _Pairs:
    indices = _index_names(ids)
    return [(sample, index) for sample, name in enumerate(samples) for index in indices.get(name, [])]


def _pair_affixed_names(samples: list[str], ids: list[str]) -> list[_Pairs]:
    """Return the pairs for each prefix and suffix that turn one of three samples into an ID, or the reverse."""
    name_pairs = list(product({samples[0], samples[len(samples) // 2], samples[-1]}, ids))
    id_affixes = set(filter(None, (_find_affixes(sample, name) for sample, name in name_pairs)))
    sample_affixes = set(filter(None, (_find_affixes(name, sample) for sample, name in name_pairs)))
    if len(id_affixes) + len(sample_affixes) > _MAX_AFFIX_COUNT:
        return []
    rules = []
    for prefix, suffix in id_affixes:
        rules.append(_pair_equal_names([prefix + name + suffix for name in samples], ids))
    for prefix, suffix in sample_affixes:
        rules.append(_pair_equal_names(samples, [prefix + name + suffix for name in ids]))
    return rules


def _find_affixes(stem: str, name: str) -> tuple[str, str] | None:
    """Return the text before and after ``stem`` in ``name``. A number is never split: s1 is not in s10."""
    if not stem or stem not in name:
        return None
    match = re.search(rf"(?:(?<!\d)|(?!\d)){re.escape(stem)}(?:(?<!\d)|(?!\d))", name)
    return (name[: match.start()], name[match.end() :]) if match else None


def _pair_contained_names(long_names: list[str], short_names: list[str]) -> _Pairs:
    """Pair each long name with the short names that are a run of its words."""
    indices = _index_names([name if _DISTINCTIVE_NAME.search(name) else "" for name in short_names])
    pairs = []
    for long_index, name in enumerate(long_names):
        words = name.split(".")[-_MAX_WORD_COUNT:]
        runs = {".".join(words[start:stop]) for start, stop in combinations(range(len(words) + 1), 2)}
        pairs += [(long_index, short_index) for run in runs for short_index in indices.get(run, [])]
    return pairs


def _resolve_pairs(pairs: _Pairs, sample_count: int) -> Matches:
    """Return each sample's match, or no match for any sample unless the pairs are one to one."""
    matches = dict(pairs)
    is_one_to_one = len(set(matches.values())) == len(pairs)
    return [matches.get(sample) if is_one_to_one else None for sample in range(sample_count)]

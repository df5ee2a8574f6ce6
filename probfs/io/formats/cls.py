"""CLS, the label files of GenePattern and GSEA, which have no sample IDs."""

import re
from pathlib import Path

from probfs.data.annotations.cells import parse_numbers
from probfs.data.annotations.names import normalize_name
from probfs.io.decoding.files import read_lines
from probfs.io.tables.records import TRUNCATION_REMEDY
from probfs.runtime.errors import InputError, format_list

_COUNTS = r"([0-9]{1,18})[ \t]+([0-9]{1,18})(?:[ \t]+[01])?[ \t]*"
# Without a line of class names, only the 1 after the counts distinguishes the file from a sample sheet.
_SIGNATURE = re.compile(rf'\s*(#\s*numeric\s|{_COUNTS}\n\s*"?#|\d+[ \t]+\d+[ \t]+1\s*(\n[^\n]*\s*)?\Z)', re.I)
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_PROFILE_HEADING = re.compile(r"^[ \t]*#(.*)", re.MULTILINE)


def is_cls(text: str) -> bool:
    """Return whether ``text`` is the start of a CLS file."""
    return _SIGNATURE.match(text) is not None


def read_cls(path: Path, encoding: str) -> list[str]:
    """Return the label of each sample, in the order of the data file."""
    first_line, _, body = "\n".join(read_lines(path, encoding)).strip().partition("\n")
    if normalize_name(first_line) == "#numeric":
        return _parse_numeric_profile(body, path)
    counts = re.fullmatch(_COUNTS, first_line)
    if counts is None:
        raise InputError(f"{path}, line 1: expected the counts of samples and classes, such as '38 2 1'.")
    sample_count, class_count = map(int, counts.groups())
    names_line = re.match(r'\s*(?:"#([^"\n]*)"|#([^\n]*))', body)
    tokens = _split_tokens(body[names_line.end() if names_line else 0 :], sample_count)
    if len(tokens) != sample_count or not tokens:
        raise InputError(
            f"{path}, line 1: it declares {sample_count:,} samples, but {len(tokens):,} labels follow. "
            f"Correct the count {TRUNCATION_REMEDY}"
        )
    names = _split_tokens(names_line[1] or names_line[2] or "", class_count) if names_line else []
    if names and len(names) != class_count:
        raise InputError(
            f"{path}, line 2: it names {len(names):,} classes ({format_list(names)}), but line 1 declares "
            f"{class_count:,}. Correct the count, and write each name without spaces."
        )
    if len(set(map(normalize_name, tokens))) > class_count:
        raise InputError(
            f"{path}, line 1: it declares {class_count:,} classes, but the labels are "
            f"{format_list(dict.fromkeys(tokens), 10)}. Correct the count or the labels."
        )
    are_codes = all(re.fullmatch(r"-?[0-9]{1,18}", token) for token in tokens)
    return _decode_labels(tokens, names, path) if names and are_codes and set(tokens) - set(names) else tokens


def _split_tokens(text: str, expected_count: int) -> list[str]:
    """Split ``text`` at tabs if that gives ``expected_count`` tokens, and otherwise at any whitespace."""
    phrases = [phrase.strip(' "') for phrase in re.split(r"[\t\n]", text) if phrase.strip()]
    words = [quoted or unquoted for quoted, unquoted in _WORD.findall(text)]
    return phrases if len(phrases) == expected_count else words


def _decode_labels(tokens: list[str], names: list[str], path: Path) -> list[str]:
    """Replace integer codes by class names, if the conventions of GenePattern and GSEA agree."""
    codes = list(map(int, tokens))
    unique_codes = list(dict.fromkeys(codes))
    # Codes need not start at 0, but that is evident only if every class occurs.
    expected_codes = (
        sorted(unique_codes) if len(unique_codes) == len(names) else list(range(len(unique_codes)))
    )
    if unique_codes != expected_codes:
        raise InputError(
            f"{path}, line 3: the codes are ambiguous. They first appear in the order {format_list(unique_codes)}, "
            f"so GSEA, which uses that order, and GenePattern, which uses their value, match them to "
            f"{format_list(names)} differently. Write each sample's class name instead of its code."
        )
    names_by_code = dict(zip(unique_codes, names, strict=False))
    return [names_by_code[code] for code in codes]


def _parse_numeric_profile(text: str, path: Path) -> list[str]:
    """Return the values of a continuous outcome as text."""
    names = [name.strip() for name in _PROFILE_HEADING.findall(text)]
    if len(names) > 1:
        raise InputError(f"{path} holds {len(names):,} profiles: {format_list(names)}. Keep one in the file.")
    tokens = _PROFILE_HEADING.sub("", text).split()
    if not tokens:
        raise InputError(f"{path} has no values after '#numeric'. Add them {TRUNCATION_REMEDY}")
    _, is_text = parse_numbers(tokens)
    if is_text.any():
        index = int(is_text.argmax())
        raise InputError(f"{path}, value {index + 1:,}: {tokens[index]!r} is not a number. Correct it.")
    return tokens

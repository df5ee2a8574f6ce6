"""``probfs inspect``: print what was read from a file, and the command to run next."""

import shlex
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.sparse import issparse

from probfs.cli.console import format_preprocessing, print_cautions, print_message, print_notes, print_table
from probfs.cli.options import READ_OPTIONS, Arguments, format_flag
from probfs.data.dataset import Dataset
from probfs.io.reader import read
from probfs.io.results import find_unused_path
from probfs.io.suggestions import find_names_to_ignore, find_usable_labels, suggest_arguments
from probfs.preprocessing.off_scale import find_off_scale_samples
from probfs.preprocessing.recipes import build_recipe
from probfs.preprocessing.value_kind import detect_value_kind
from probfs.resampling.duplicates import find_duplicates
from probfs.runtime.errors import InputError, format_list

_MAX_LISTED_ITEMS = 8


def run_inspect(path: Path, read_arguments: Arguments) -> None:
    """Describe the file. Unlike ``select``, this does not require a label."""
    data = read(path, require_labels=False, **read_arguments)
    print_notes(data.notes)
    _print_summary(data)
    print_cautions(data.cautions)
    rows = [(label, _format_class_sizes(sizes)) for label, sizes in data.label_candidates().items()]
    if rows:
        print_table(["Possible label", "Classes"], rows)
    _print_next_commands(path, data, read_arguments)


def _print_summary(data: Dataset) -> None:
    sample_count, feature_count = data.X.shape
    print_message(f"\n{sample_count:,} samples x {feature_count:,} features ({data.format})", style="bold")
    print_message(f"Samples: {format_list(data.sample_ids)}")
    print_message(f"Features: {format_list(data.feature_names)}")
    heading = "Stored values" if issparse(data.X) else "Values"
    values = data.X.data if issparse(data.X) else data.X
    missing_count = int(np.isnan(values).sum())
    if missing_count < values.size:
        print_message(f"{heading}: {np.nanmin(values):.6g} to {np.nanmax(values):.6g}")
    print_message(f"Missing: {missing_count:,} ({missing_count / (sample_count * feature_count):.1%})")
    value_kind = detect_value_kind(data.X)
    print_message(format_preprocessing(value_kind, build_recipe("auto", data.X, value_kind)))
    sample_ids = np.array(data.sample_ids)
    is_off_scale = find_off_scale_samples(data.X, value_kind)
    if is_off_scale.any():
        print_message(f"Empty or on another scale: {format_list(sample_ids[is_off_scale], 10)}")
    duplicate_codes = find_duplicates(data.X)
    for code in np.flatnonzero(np.bincount(duplicate_codes) > 1)[:_MAX_LISTED_ITEMS]:
        print_message(f"The same sample: {format_list(sample_ids[duplicate_codes == code])}")


def _format_class_sizes(class_sizes: dict[str, int]) -> str:
    text = ", ".join(f"{name} {size:,}" for name, size in Counter(class_sizes).most_common(_MAX_LISTED_ITEMS))
    omitted_count = len(class_sizes) - _MAX_LISTED_ITEMS
    return f"{text} and {omitted_count:,} more" if omitted_count > 0 else text


def _print_next_commands(path: Path, data: Dataset, arguments: Arguments) -> None:
    labels = find_usable_labels(data, arguments.get("label"))
    if labels:
        print_message("Next, run:" if len(labels) == 1 else "Next, run the one that has your label:")
        arguments = arguments | {"ignore": [*arguments.get("ignore", []), *find_names_to_ignore(data)]}
        for label in labels:
            try:
                suggestion = suggest_arguments(data, arguments | {"label": label})
                print_message(_format_select_command(path, suggestion))
            except InputError as error:
                print_message(error)
    elif arguments.keys() & {"labels", "label", "label_pattern"}:
        print_message("No label with two classes was found. See the notes above, and inspect again.")
    else:
        print_message("There are no labels. Add a sample sheet, or a --label-pattern for the sample names:")
        print_message(_format_select_command(path, arguments | {"labels": "samples.csv"}))


def _format_select_command(path: Path, arguments: Arguments) -> str:
    names = [*(option.name for option in READ_OPTIONS), "outcome"]
    flags = [str(format_flag(name, arguments[name])) for name in names if arguments.get(name)]
    return " ".join(
        ["  probfs select", shlex.quote(str(path)), *flags, f"--out {find_unused_path('results')}"]
    )

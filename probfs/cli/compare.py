"""``probfs compare``: run several selectors on the same folds of files or built-in studies."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs

from probfs.cli.catalog import SELECTORS
from probfs.cli.cluster import use_scheduler
from probfs.cli.console import (
    format_preprocessing,
    print_cautions,
    print_message,
    print_table,
    record_cautions,
)
from probfs.cli.method_parser import MethodParser
from probfs.cli.options import Arguments
from probfs.cli.select import read_training_data
from probfs.datasets import STUDIES, load
from probfs.evaluation.compare import compare
from probfs.evaluation.comparison import Comparison
from probfs.io.results import check_output_directory, find_unused_path, write_results
from probfs.io.training_data import parse_labels
from probfs.preprocessing.recipes import build_recipe
from probfs.preprocessing.value_kind import detect_value_kind
from probfs.report.result_files import COMPARISON_FILE_NAMES, build_comparison_files
from probfs.runtime.errors import InputError, format_list


def run_compare(
    names: list[str],
    output_directory: Path | None,
    read_arguments: Arguments,
    selectors: Sequence[str] = (),
    classifier: str | None = None,
    outcome: str = "auto",
    scheduler: str | None = None,
    **arguments: Any,
) -> None:
    """Compare on each study, print the mean over the studies and write the files. ``arguments`` go to `compare`."""
    output_directory = output_directory or find_unused_path("comparison")
    check_output_directory(output_directory, COMPARISON_FILE_NAMES)
    parser = MethodParser()
    methods = {text: parser.parse_method(text, SELECTORS) for text in selectors}
    unknown_names = [name for name in names if name.lower() not in STUDIES and not Path(name).exists()]
    if unknown_names:
        raise InputError(f"No file or study {format_list(unknown_names)}. Studies: {', '.join(STUDIES)}.")
    if read_arguments and not any(Path(name).is_file() for name in names):
        raise InputError("The built-in studies are labelled, so they take no flags for labels or files.")
    model = parser.parse_model(classifier)
    studies = {}
    notes = []
    for name in names or STUDIES:
        if name.lower() in STUDIES and not Path(name).is_file():
            data = load(name.lower())
            target = parse_labels(data, "classes")
        else:
            data, target = read_training_data(Path(name), outcome, **read_arguments)
        shape_text = f"{name}: {len(target):,} samples, {len(data.feature_names):,} features."
        print_message(shape_text)
        value_kind = detect_value_kind(data.X)
        recipe = build_recipe(arguments["preprocessing"], data.X, value_kind)
        preprocessing = format_preprocessing(value_kind, recipe)
        print_message(preprocessing, style="dim")
        notes.append(f"{shape_text} {preprocessing}")
        with use_scheduler(scheduler, parser.source_files), record_cautions() as recorded_cautions:
            comparison = compare(data, target, methods, classifier=model, **arguments)
        studies[name] = attrs.evolve(comparison, warnings=[*comparison.warnings, *recorded_cautions])
        print_cautions(studies[name].warnings)
    pooled = Comparison.pool(list(studies.values()))
    title_suffix = f" (mean of {len(studies)} studies)" if len(studies) > 1 else ""
    for title, table in pooled.sections().items():
        print_message(f"\n{title}{title_suffix}", style="bold")
        print_table(["selector", *table.columns], table.reset_index().to_numpy().tolist())
    print_message(pooled.verdict(), style="bold")
    notes.append(f"Classifier: {classifier or 'the default'}. Random seed: {arguments['random_state']}.")
    write_results(output_directory, build_comparison_files(pooled, studies, notes))
    print_message(f"Wrote {', '.join(COMPARISON_FILE_NAMES)} to {output_directory}.")

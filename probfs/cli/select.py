"""``probfs select`` and ``probfs demo``: evaluate a study, print the panel and write the result files."""

from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from probfs.cli.catalog import SELECTORS
from probfs.cli.cluster import use_scheduler
from probfs.cli.console import (
    format_preprocessing,
    print_cautions,
    print_message,
    print_notes,
    print_table,
    record_cautions,
)
from probfs.cli.method_parser import MethodParser
from probfs.cli.options import Arguments
from probfs.data.dataset import Dataset
from probfs.data.outcome import ContinuousOutcome, Outcome
from probfs.datasets.simulated import simulate
from probfs.evaluation.evaluate import evaluate
from probfs.evaluation.result import Evaluation
from probfs.io.external_cohort import ExternalCohort, read_external_cohort
from probfs.io.reader import read
from probfs.io.results import check_output_directory, write_results
from probfs.io.training_data import parse_labels, sort_samples
from probfs.report.cohort_score import score_cohort
from probfs.report.result_files import build_feature_table, build_result_files
from probfs.runtime.caution import Caution
from probfs.runtime.errors import InputError


def run_select(
    path: Path,
    output_directory: Path,
    read_arguments: Arguments,
    outcome: str = "auto",
    test: Path | None = None,
    test_labels: Path | None = None,
    **arguments: Any,
) -> None:
    """Read the training file and any test file, and analyse them. ``arguments`` go to `_run_analysis`."""
    check_output_directory(output_directory)
    data, target = read_training_data(path, outcome, keep=arguments.get("keep", ()), **read_arguments)
    cohort = None
    if test is not None:
        cohort = read_external_cohort(test, test_labels, data, target, read_arguments)
        print_notes(cohort.data.notes)
    _run_analysis(data, target, cohort, output_directory, **arguments)


def run_demo(output_directory: Path, **arguments: Any) -> None:
    """Analyse 100 simulated samples, and test the panel on 60 more."""
    check_output_directory(output_directory)
    study = simulate(n_samples=160)
    data = study.keep_samples(np.arange(100))
    test_data = study.keep_samples(np.arange(100, 160))
    cohort = ExternalCohort(test_data, np.asarray(test_data.y))
    print_message("A simulated study: 2,000 genes, of which 6 are planted and 12 are noisy copies of those.")
    target = parse_labels(data, "classes")
    _run_analysis(data, target, cohort, output_directory, preprocessing="auto", **arguments)


def read_training_data(path: Path, outcome: str, **read_arguments: Any) -> tuple[Dataset, Outcome]:
    """Read labelled samples in canonical order, and print how the file and its labels were parsed."""
    data = sort_samples(read(path, require_labels=True, **read_arguments))
    print_notes(data.notes)
    target = parse_labels(data, outcome)
    if isinstance(target, ContinuousOutcome):
        print_message(f"{data.label!r} is read as a quantity. If it holds classes, pass --outcome classes.")
    return data, target


def _run_analysis(
    data: Dataset,
    target: Outcome,
    cohort: ExternalCohort | None,
    output_directory: Path,
    selector: str | None = None,
    classifier: str | None = None,
    scheduler: str | None = None,
    **arguments: Any,
) -> None:
    """Evaluate on ``data``, predict ``cohort``, and write all result files or none. ``arguments`` go to `evaluate`."""
    parser = MethodParser()
    model = parser.parse_model(classifier)
    method = None if selector is None else parser.parse_method(selector, SELECTORS)
    needs_classes = not getattr(method, "supports_continuous", True) or (model and is_classifier(model))
    if needs_classes and isinstance(target, ContinuousOutcome):
        raise InputError(
            f"{data.label!r} is a quantity, which needs --selector lasso, correlation, mrmr, fvm or hsic-lasso, "
            "and --classifier linear. If its values name classes, pass --outcome classes."
        )
    early_cautions = [] if cohort is None else cohort.check_features(data)
    is_exportable = model is None or getattr(model[-1], "can_export_predictor", lambda: False)()
    export_caution = Caution("panel-not-saved", f"{classifier} has no JSON form, so there is no panel.json.")
    if not is_exportable:
        early_cautions.append(export_caution)
    print_cautions(early_cautions, stderr=True)  # The user may prefer to interrupt the evaluation.
    with use_scheduler(scheduler, parser.source_files), record_cautions() as recorded_cautions:
        result = evaluate(data, target, selector=method, classifier=model, **arguments)
    panel = result.panel.extend_source(data=Path(data.source).name, label=data.label)
    _print_evaluation(result, data)

    cautions = [*result.warnings, *recorded_cautions]
    score = None
    if cohort is not None:
        score = score_cohort(panel, panel.predict_table(cohort.data), cohort.y, cohort.cautions)
        print_message(score.summary, style="bold")
        cautions += score.cautions
    try:
        files = {"panel.json": panel.to_json()} if is_exportable else {}
    except InputError:  # A user-defined Predictor type is known only after fitting.
        files = {}
        cautions.append(export_caution)
    print_cautions(cautions)
    result = attrs.evolve(result, panel=panel, warnings=[*cautions, *early_cautions])
    files |= build_result_files(result, data, cohort, score)
    write_results(output_directory, files)
    print_message(f"Wrote {', '.join(sorted(files))} to {output_directory}.")


def _print_evaluation(result: Evaluation, data: Dataset) -> None:
    panel = result.panel
    preprocessing = format_preprocessing(panel.source["values"], panel.source["preprocessing"])
    print_message(f"{preprocessing} --preprocess changes it.", style="dim")
    features = build_feature_table(result, data).head(len(panel))
    table = features.filter(["rank", "feature", "direction"]).copy()
    table["frequency"] = features["frequency"].map("{:.0%}".format)
    if "stand_ins" in features:  # Only the first is printed; features.csv has all.
        table["stand-in"] = features["stand_ins"].str.replace(r"(?<=\d\)), .*", "", regex=True)
    descriptions = data.descriptions()
    if descriptions is not None:
        table = pd.concat([table, table["feature"].map(descriptions).rename(descriptions.name)], axis=1)
    heading = f"A panel of {len(panel)} (frequency is the share of folds that also chose the feature):"
    print_message(f"\n{heading}", style="bold")
    print_table(table.columns, table.to_numpy().tolist())
    print_message(result.verdict(), style="bold" if result.beats_chance else "bold red")
    print_message(result.details())
    if panel.describe_calls():
        print_message(panel.describe_calls())
    if panel.needs_other_features:
        print_message(f"To predict, preprocessing needs {len(panel.inputs):,} features in all.")

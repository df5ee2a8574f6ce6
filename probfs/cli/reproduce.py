"""``probfs reproduce``: print the published leukemia results beside ours."""

from pathlib import Path

import attrs
import numpy as np
import pandas as pd

from probfs.cli.console import print_message, print_table
from probfs.datasets import STUDIES, load
from probfs.io.results import check_output_directory, find_unused_path, format_csv, write_results
from probfs.report.plotting import render_png
from probfs.reproduction.error_curves import TrainTestStudy
from probfs.reproduction.leukemia import PublishedResult, Reproduction
from probfs.reproduction.leukemia_figures import FIGURES
from probfs.reproduction.leukemia_methods import PENALTY_STRENGTHS
from probfs.runtime.errors import InputError


def run_reproduce(name: str, output_directory: Path | None) -> None:
    """Run the experiments, print their results, and write the tables and plots, by default to a new directory."""
    if name != "golub":
        raise InputError(
            f"There are published results for 'golub' only, not {name!r}. Run: probfs reproduce golub"
        )
    output_directory = output_directory or find_unused_path(f"{name}-reproduction")
    check_output_directory(output_directory, ["published.csv", "errors.csv", *FIGURES])
    study = TrainTestStudy.from_dataset(load(name))
    print_message(STUDIES[name].credit)
    print_message(
        f"{study.X.shape[1]:,} probes, {len(study.train)} training and {len(study.test)} test samples."
    )
    reproduction = Reproduction.run_experiments(study)
    results = reproduction.compare_with_papers()
    _print_published_results(results, len(study.test))
    _print_experiments(reproduction)
    table = pd.DataFrame([attrs.asdict(result) | {"comparison": result.comparison} for result in results])
    tables = {"published.csv": table.convert_dtypes(), "errors.csv": reproduction.errors.reset_index()}
    plots = {file_name: render_png(draw_figure(reproduction)) for file_name, draw_figure in FIGURES.items()}
    texts = {file_name: format_csv(table) for file_name, table in tables.items()}
    write_results(output_directory, texts | plots)
    print_message(f"Saved {', '.join(tables)} and {len(plots)} plots in {output_directory}")


def _print_published_results(results: list[PublishedResult], test_count: int) -> None:
    rows = []
    for result in results:
        published = _format_count(result.published, result.published_genes)
        ours = _format_count(result.ours, result.our_genes)
        rows.append((result.source, result.title, published, ours, result.comparison))
    print_table(["source", "result", "published", "ours", "comparison"], rows)
    differing_count = sum(result.comparison != "same" for result in results)
    print_message(
        f"Ours differ in {differing_count} of {len(results)} rows. The papers do not state all their preprocessing,\n"
        f"and one test error is {100 / test_count:.0f} points.\n"
        "Optimistic: the size is chosen on the test set, so the error on new samples would be higher.\n"
        "Leave-one-out selects again in each fold. If no size is free of errors, the one with the fewest is used."
    )


def _print_experiments(reproduction: Reproduction) -> None:
    print_message("\nScores on the training samples:")
    scores = {
        "mixture overlap": reproduction.overlap,
        "gain, bits": reproduction.gain,
        "δ at removal, bits": reproduction.delta,
    }
    rows = [
        (name, f"{len(values):,}", *(f"{value:.3f}" for value in np.quantile(values, [0, 0.5, 1])))
        for name, values in scores.items()
    ]
    print_table(["score", "genes", "lowest", "median", "highest"], rows)
    print_message("Errors of each method, at the simplest setting with the fewest leave-one-out errors:")
    table = reproduction.choose_settings()
    table["setting"] = [
        f"strength {setting:g}" if method in PENALTY_STRENGTHS else _format_gene_count(int(setting))
        for method, setting in zip(table["method"], table["setting"], strict=True)
    ]
    print_table(list(table.columns), table.itertuples(index=False))
    print_message("Choosing the setting biases the leave-one-out count downwards, but not the test count.")


def _format_count(count: int, gene_count: int | None) -> str:
    return f"{count:,}" if gene_count is None else f"{count:,} ({_format_gene_count(gene_count)})"


def _format_gene_count(count: int) -> str:
    return "1 gene" if count == 1 else f"{count} genes"

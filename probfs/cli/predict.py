"""``probfs predict``: apply a saved panel to a new cohort."""

import sys
from pathlib import Path

from probfs.cli.console import print_cautions, print_message
from probfs.cli.options import Arguments
from probfs.io.reader import read
from probfs.io.results import format_csv
from probfs.panel.panel import describe_refusals, load_panel
from probfs.runtime.atomic_write import write_new_file


def run_predict(
    panel_path: Path, path: Path, output_path: Path | None, read_arguments: Arguments, quality_control: bool
) -> None:
    """Write the predictions as CSV to ``output_path``, or else to standard output, which gets nothing else."""
    panel = load_panel(panel_path / "panel.json" if panel_path.is_dir() else panel_path)
    data = read(path, features=panel.inputs, require_labels=False, **read_arguments)
    predictions = panel.predict_table(data, quality_control=quality_control)
    print_cautions(describe_refusals(predictions), stderr=True)
    if output_path is None:
        sys.stdout.write(format_csv(predictions))
    else:
        write_new_file(output_path, format_csv(predictions))
        print_message(f"Wrote {output_path}.", stderr=True)

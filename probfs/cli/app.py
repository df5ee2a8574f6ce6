"""The commands. Each imports its implementation when it runs, so that ``--help`` starts fast."""

import gc
import os
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from probfs.cli import options
from probfs.cli.console import install_console_handler, print_message, track_with_progress_bar
from probfs.cli.options import Arguments, add_options, format_flag
from probfs.runtime.arguments import use_argument_formatter
from probfs.runtime.errors import InputError
from probfs.runtime.progress import show_progress

_DataFile = Annotated[
    Path, typer.Argument(metavar="DATA", help="Measurements, with genes in rows or columns.")
]
_OutputDirectory = Annotated[
    Path, typer.Option("--out", metavar="DIR", help="The directory for the results.")
]
_OptionalOutputDirectory = Annotated[
    Path | None,
    typer.Option("--out", metavar="DIR", help="The directory for the results; by default a new one."),
]

app = typer.Typer(
    help="Find the few features that predict an outcome, and how well they will do on new samples.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
@add_options(read_arguments=options.READ_OPTIONS, arguments=options.SELECT_OPTIONS)
def select(
    data: _DataFile, output_directory: _OutputDirectory, read_arguments: Arguments, arguments: Arguments
) -> None:
    """Choose a gene panel, and estimate its error on new samples."""
    from probfs.cli.select import run_select

    run_select(data, output_directory, read_arguments, **arguments)


@app.command()
@add_options(read_arguments=options.READ_OPTIONS)
def inspect(data: _DataFile, read_arguments: Arguments) -> None:
    """Show what is read from a file and why, and the command to run next."""
    from probfs.cli.inspect import run_inspect

    run_inspect(data, read_arguments)


@app.command()
@add_options(read_arguments=options.FILE_OPTIONS)
def predict(
    panel: Annotated[Path, typer.Argument(help="A panel.json, or the directory that holds it.")],
    data: _DataFile,
    read_arguments: Arguments,
    output_path: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="By default, standard output.")
    ] = None,
    quality_control: Annotated[
        bool, typer.Option(help="Leave the call blank for a sample that the panel cannot judge.")
    ] = True,
) -> None:
    """Apply a saved panel to a new cohort."""
    from probfs.cli.predict import run_predict

    run_predict(panel, data, output_path, read_arguments, quality_control)


@app.command()
@add_options(read_arguments=options.READ_OPTIONS, arguments=options.COMPARE_OPTIONS)
def compare(
    read_arguments: Arguments,
    arguments: Arguments,
    data: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DATA]...", help="Files, or built-in studies (golub, ...); by default all eight."
        ),
    ] = None,
    output_directory: _OptionalOutputDirectory = None,
) -> None:
    """Try several selectors on the same folds. Given one or none, the built-in selectors are added."""
    from probfs.cli.compare import run_compare

    run_compare(data or [], output_directory, read_arguments, **arguments)


@app.command()
@add_options(arguments=options.RUN_OPTIONS)
def demo(output_directory: _OutputDirectory, arguments: Arguments) -> None:
    """Choose a panel for a simulated study with planted genes."""
    from probfs.cli.select import run_demo

    run_demo(output_directory, **arguments)


@app.command()
def reproduce(
    study: Annotated[str, typer.Argument(help="golub")], output_directory: _OptionalOutputDirectory = None
) -> None:
    """Show the published leukemia results beside ours."""
    from probfs.cli.reproduce import run_reproduce

    run_reproduce(study, output_directory)


def main() -> None:
    """Run the command line. A failure prints a message, or a traceback if PROBFS_TRACEBACK is set."""
    gc.set_threshold(100_000)  # Imports and compilation allocate many objects and little garbage.
    install_console_handler()
    try:
        with show_progress(track_with_progress_bar), use_argument_formatter(format_flag):
            app(prog_name="probfs")
    except Exception as error:
        if os.environ.get("PROBFS_TRACEBACK"):
            raise
        print_message(f"Error: {_format_error(error)}", stderr=True, style="red")
        sys.exit(1)


def _format_error(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    # Usually an exception in a user-defined class, or a MemoryError.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    location = f"{frame.filename}, line {frame.lineno}"
    return f"{type(error).__name__}: {error} ({location}). Set PROBFS_TRACEBACK=1 to see the traceback."

"""The options of the commands, and the one mapping from Python parameters to flags."""

import functools
import inspect
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, TypeAlias

import attrs
import typer

from probfs.cli.catalog import MODELS, SELECTORS
from probfs.runtime.errors import InputError, format_list

#: The parsed values of the options that were given or have a default, by Python parameter name.
Arguments: TypeAlias = dict[str, Any]
Command: TypeAlias = Callable[..., None]

# Every other flag is its parameter's name with hyphens.
_RENAMED_FLAGS = {
    "classes": "--class",
    "n_jobs": "--jobs",
    "n_permutations": "--permutations",
    "output_directory": "--out",
    "preprocessing": "--preprocess",
    "random_state": "--seed",
    "selectors": "--selector",
}
# typer keeps only the last value of a repeated flag, so these are parsed as lists and checked.
_UNIQUE_OPTIONS = {"labels", "label", "label_pattern", "groups", "group_pattern"}


@attrs.frozen
class Option:
    """A flag that sets the Python parameter ``name``. ``panel`` is its section of ``--help``."""

    name: str
    panel: str
    metavar: str
    help: str
    value_type: Any = str
    default: Any = None
    parse: Callable[[Any], Any] = lambda value: value

    def build_parameter(self) -> inspect.Parameter:
        """Build the function parameter from which typer creates the flag."""
        option = typer.Option(
            format_flag(self.name),
            metavar=self.metavar,
            help=self.help,
            rich_help_panel=self.panel,
            show_default=False,
        )
        value_type = GenericAlias(list, self.value_type) if self.name in _UNIQUE_OPTIONS else self.value_type
        annotation = Annotated[value_type | None, option]  # type: ignore[valid-type]
        kind = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(self.name, kind, default=self.default, annotation=annotation)

    def parse_value(self, value: Any) -> Any:
        """Convert the value that typer parsed to the Python argument."""
        if self.name not in _UNIQUE_OPTIONS:
            return self.parse(value)
        if len(value) == 1:
            return self.parse(value[0])
        remedy = _GROUPS_REMEDY if self.name == "groups" else "Pass it once."
        raise InputError(f"{format_flag(self.name)} takes one value, but got {format_list(value)}. {remedy}")


def format_flag(name: str, value: object = None) -> str | None:
    """Format a Python argument as shell words, or return None if no flag sets it. A list repeats the flag."""
    if name not in _PARAMETER_NAMES:
        return None
    flag = _RENAMED_FLAGS.get(name, f"--{name.replace('_', '-')}")
    items = value if isinstance(value, list) else [value]
    return flag if value is None else " ".join(f"{flag} {shlex.quote(str(item))}" for item in items)


def add_options(**groups: Sequence[Option]) -> Callable[[Command], Command]:
    """Add flags to a command. Each group is passed as `Arguments` to the command's parameter of that name."""

    def decorate_command(command: Command) -> Command:
        @functools.wraps(command)
        def run_command(**values: Any) -> None:
            arguments = {name: _pop_arguments(values, options) for name, options in groups.items()}
            command(**values, **arguments)

        signature = inspect.signature(command)
        parameters = [parameter for name, parameter in signature.parameters.items() if name not in groups]
        parameters += [option.build_parameter() for options in groups.values() for option in options]
        run_command.__dict__["__signature__"] = inspect.Signature(parameters)
        run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run_command

    return decorate_command


def _pop_arguments(values: dict[str, Any], options: Sequence[Option]) -> Arguments:
    arguments = {}
    for option in options:
        value = values.pop(option.name)
        # An unset shell variable gives an empty value, which for a reading option means the default.
        if value is not None and not (value in ("", [""]) and option in READ_OPTIONS):
            arguments[option.name] = option.parse_value(value)
    return arguments


def _parse_size(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _parse_sizes(text: str) -> list[int]:
    if not all(size.strip().isdecimal() for size in text.split(",")):
        raise InputError(f"--sizes takes comma-separated integers, such as 2,4,8, not {text!r}.")
    return [int(size) for size in text.split(",")]


def _parse_prevalence(entries: list[str]) -> float | dict[str, float]:
    """Parse one fraction or percentage, or ``CLASS=FRACTION`` entries."""
    fractions = {}
    for entry in entries:
        label, _, text = entry.rpartition("=")
        try:
            fractions[label.strip()] = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            raise InputError(
                f"--prevalence takes a fraction, as in 0.05 or case=0.05, not {entry!r}."
            ) from None
    if len(fractions) < len(entries):
        raise InputError("--prevalence gives one class two values. Write CLASS=FRACTION once for each class.")
    return fractions[""] if list(fractions) == [""] else fractions


_GROUPS_REMEDY = "Pass the one column whose groups contain the other's, or add a column that combines them."
_PREPROCESSING_HELP = "none, log, log1p, log-cpm, log-cp10k or dudoit. By default chosen from the values."
_PREVALENCE_HELP = "Of the positive class in future samples, or CLASS=P repeated. By default as in training."
_SELECTOR_HELP = f"{', '.join(SELECTORS)} or module:Class; with settings, 'lasso(l1_ratio=0.5)'."

FILE_OPTIONS = [
    Option("orientation", "File", "LAYOUT", "genes-in-rows or samples-in-rows."),
    Option("columns", "File", "REGEX", "Matches the columns that are measurements."),
    Option("ignore", "File", "NAME", "A column or row that is not a measurement. Repeatable.", list[str]),
    Option("sheet", "File", "NAME", "The workbook's sheet of measurements."),
    Option("layer", "File", "NAME", "An h5ad file's layer, or raw."),
    Option("encoding", "File", "NAME", "The encoding of the text files, if not UTF-8."),
]
READ_OPTIONS = [
    Option("labels", "Labels", "FILE", "A sample sheet, joined by ID, or a CLS file.", Path),
    Option("label", "Labels", "COLUMN", "What to predict, if there is a choice."),
    Option("label_pattern", "Labels", "REGEX", "Finds the label in the sample names, or in --label."),
    Option("classes", "Labels", "NAME", "A class to keep, or new=a+b to merge. Repeatable.", list[str]),
    Option("groups", "Labels", "COLUMN", "Patients or batches that no fold may split; none if independent."),
    Option("group_pattern", "Labels", "REGEX", "Finds the group in the sample names, or in --groups."),
    *FILE_OPTIONS,
]
RUN_OPTIONS = [
    Option("random_state", "Run", "N", "The random seed of the folds; 0 by default.", int, 0),
    Option("n_jobs", "Run", "N", "Cores to use; by default all. Results do not change.", int, -1),
    Option("scheduler", "Run", "ADDRESS", "A Dask scheduler to run the folds on. Results do not change."),
]
_ANALYSIS_OPTIONS = [
    Option("outcome", "Labels", "KIND", "classes or continuous. By default integers are classes."),
    Option("classifier", "Method", "NAME", f"{', '.join(MODELS)} or module:Class; as in 'svm(C=10)'."),
    Option("preprocessing", "Method", "NAME", _PREPROCESSING_HELP, default="auto"),
    *RUN_OPTIONS,
]
SELECT_OPTIONS = [
    Option("test", "New samples", "DATA", "New samples to predict. Their labels are only for scoring.", Path),
    Option("test_labels", "New samples", "FILE", "Their sample sheet, if they have a separate one.", Path),
    Option("selector", "Method", "NAME", _SELECTOR_HELP),
    *_ANALYSIS_OPTIONS,
    Option("size", "Method", "SIZE", "A feature count, or auto (default), one-se or loo.", parse=_parse_size),
    Option("keep", "Method", "FEATURE", "A feature that the panel must have. Repeatable.", list[str]),
    Option("exclude", "Method", "FEATURE", "A feature to exclude. Repeatable.", list[str]),
    Option("prevalence", "Method", "P", _PREVALENCE_HELP, list[str], parse=_parse_prevalence),
    Option("positive", "Labels", "CLASS", "Of two classes, the one for --prevalence and the threshold."),
    Option("n_permutations", "Run", "N", "Repeat everything on N shuffled labelings, for a p-value.", int),
]
COMPARE_OPTIONS = [
    Option("selectors", "Method", "NAME", f"{_SELECTOR_HELP} Repeatable.", list[str]),
    Option("sizes", "Method", "N,N,...", "Panel sizes; 2,4,8,16,32,64 by default.", parse=_parse_sizes),
    *_ANALYSIS_OPTIONS,
]
_PARAMETER_NAMES = {
    *_RENAMED_FLAGS,
    *(option.name for option in READ_OPTIONS + SELECT_OPTIONS + COMPARE_OPTIONS),
}

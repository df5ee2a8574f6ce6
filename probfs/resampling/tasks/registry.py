"""The registry that maps each `Outcome` class to its `Task`."""

from typing import TypeVar

from probfs.data.outcome import Outcome
from probfs.resampling.tasks.classification import ClassificationTask
from probfs.resampling.tasks.regression import RegressionTask
from probfs.resampling.tasks.task import Task
from probfs.runtime.errors import InputError, format_list

TaskT = TypeVar("TaskT", bound=Task)

_BUILT_IN_TASK_TYPES: tuple[type[Task], ...] = (ClassificationTask, RegressionTask)
_REQUIRED_ATTRIBUTES = (
    "name",
    "outcome_type",
    "loss_name",
    "error_name",
    "error_long_name",
    "interval_method",
)
_task_types = {task_type.outcome_type: task_type for task_type in _BUILT_IN_TASK_TYPES}


def register_task(task_type: type[TaskT]) -> type[TaskT]:
    """Make `fit_panel`, `evaluate`, `compare` and `load_panel` accept a new kind of outcome.

    Parameters
    ----------
    task_type : type of Task
        It is used whenever ``y`` is an instance of its ``outcome_type``.

    Returns
    -------
    type of Task
        ``task_type``, so that the function can be a class decorator.
    """
    if not (isinstance(task_type, type) and issubclass(task_type, Task)):
        raise InputError(f"task_type must be a subclass of Task, not {task_type!r}.")
    missing_names = [name for name in _REQUIRED_ATTRIBUTES if not hasattr(task_type, name)]
    if missing_names:
        raise InputError(
            f"{task_type.__name__} must set the class attributes {format_list(missing_names, 6)}."
        )
    for built_in in _BUILT_IN_TASK_TYPES:
        if task_type.name == built_in.name or task_type.outcome_type is built_in.outcome_type:
            raise InputError(
                f"{task_type.__name__} has the name or outcome_type of {built_in.__name__}. Set both to new values."
            )
    _task_types[task_type.outcome_type] = task_type
    return task_type


def get_task_type(outcome: Outcome) -> type[Task]:
    """Return the task of the outcome's class, or of its nearest registered base class."""
    for outcome_type in type(outcome).__mro__:
        if outcome_type in _task_types:
            return _task_types[outcome_type]
    raise InputError(f"y is a {type(outcome).__name__}, which has no Task. Pass one to register_task.")


def get_named_task_type(name: str) -> type[Task]:
    """Return the most recently registered task with this ``name``."""
    task_types = {task_type.name: task_type for task_type in _task_types.values()}
    if name not in task_types:
        raise InputError(
            f"The task {name!r} is not one of {format_list(task_types)}. Import the module that registers it."
        )
    return task_types[name]

"""`Law`: a property test with its counterexample search, and the assertions that laws use."""

import copy
import inspect
import textwrap
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import attrs
import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from probfs.runtime.types import Array, ArrayLike

Check: TypeAlias = Callable[..., None]
Strategy: TypeAlias = st.SearchStrategy[Any]
#: Pairs of a parameter name and its strategy.
InputStrategies: TypeAlias = tuple[tuple[str, Strategy], ...]


class LawViolationError(AssertionError):
    """An assertion in a law failed."""


@attrs.frozen
class Law:
    """A property test ``check(subject, **inputs)``, whose name and docstring are the law's name and statement.

    A law with a ``claim`` is optional: it applies only to subjects whose ``laws`` attribute lists that claim.
    """

    check: Check
    input_strategies: InputStrategies
    claim: str | None

    def find_counterexample(self, subject: Any, example_count: int) -> str | None:
        """Return a report of the smallest failing input, or None. ``subject`` is an instance or a strategy."""
        failures: list[tuple[Any, dict[str, Any], Exception]] = []

        def run_check(instance: Any, inputs: dict[str, Any]) -> None:
            try:
                with np.errstate(all="ignore"):  # Only results are checked, so a masked 0 / 0 is allowed.
                    self.check(instance, **copy.deepcopy(inputs))
            except Exception as error:
                failures.append((instance, inputs, error))
                raise

        if not isinstance(subject, st.SearchStrategy):
            # Generating inputs costs more than most checks, so hypothesis runs again only to shrink a failure.
            examples = _generate_examples(self.input_strategies, example_count)
            with suppress(Exception):
                for inputs in examples:
                    run_check(subject, inputs)
            if not failures:
                return None
            subject = st.just(subject)
        try:
            _run_hypothesis(run_check, subject, self.input_strategies, example_count)
        except Exception:
            if not failures:
                raise
        return self._format_report(*failures[-1]) if failures else None

    def _format_report(self, subject: Any, inputs: dict[str, Any], error: Exception) -> str:
        name = type(subject).__name__
        lines = [f"{name} breaks a law: {inspect.getdoc(self.check)}", _format_error(error)]
        if self.claim:
            lines.append(f"It applies because {name}.laws claims {self.claim!r}.")
        variables = inputs if " object at 0x" in repr(subject) else {"subject": subject} | inputs
        if variables:
            with np.printoptions(precision=6, threshold=120, linewidth=100):
                assignments = _format_variables(variables)
            lines.append("Smallest counterexample found:\n" + textwrap.indent(assignments, "    "))
        return "\n".join(lines)


@attrs.frozen
class LawSet:
    """The laws for subclasses of ``base``, and the default number of examples for each law."""

    base: type
    example_count: int
    laws: list[Law] = attrs.Factory(list)

    def register_law(self, claim: str | None = None, **strategies: Strategy) -> Callable[[Check], Check]:
        """Return a decorator that registers ``check(subject, **inputs)`` as a law."""

        def register_check(check: Check) -> Check:
            self.laws.append(Law(check, tuple(strategies.items()), claim))
            return check

        return register_check


def assert_all(condition: Any, message: str, *values: Any) -> None:
    """Assert that all elements of ``condition`` are true. On failure, ``message`` is formatted with ``values``."""
    if not np.all(condition):
        with np.printoptions(precision=6, threshold=60):
            raise LawViolationError(message.format(*values))


def assert_close(first: ArrayLike, second: ArrayLike, message: str, atol: float = 1e-9) -> None:
    """Assert equal shapes and approximately equal values. On failure, ``message`` is formatted with both arrays."""
    first = np.asarray(first)
    second = np.asarray(second)
    is_close = first.shape == second.shape and np.allclose(first, second, 1e-6, atol, equal_nan=True)
    assert_all(is_close, message, first, second)


def assert_shape(result: ArrayLike, shape: tuple[int, ...], remedy: str = "") -> None:
    """Assert that ``result`` has the given ``shape``."""
    assert_all(np.shape(result) == shape, "The shape is {}, not {}. {}", np.shape(result), shape, remedy)


def assert_inputs_unchanged(function: Callable[..., Any], **arrays: Array) -> None:
    """Assert that ``function``, called with ``arrays`` as positional arguments, modifies none of them."""
    copies = {name: array.copy() for name, array in arrays.items()}
    function(*copies.values())
    for name, array in arrays.items():
        assert_all(copies[name] == array, "The call modified {}. Work on a copy.", name)


def _run_hypothesis(callback: Check, subjects: Strategy, strategies: InputStrategies, count: int) -> None:
    # The settings are explicit, so that the result does not depend on a profile, a database or the clock.
    @settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(subjects, st.fixed_dictionaries(dict(strategies)))
    def run_example(subject: Any, inputs: dict[str, Any]) -> None:
        callback(subject, inputs)

    run_example()


@cache
def _generate_examples(strategies: InputStrategies, count: int) -> list[dict[str, Any]]:
    """Return the inputs that `_run_hypothesis` generates for any single subject. Callers must not modify them."""
    examples: list[dict[str, Any]] = []
    _run_hypothesis(lambda _, inputs: examples.append(inputs), st.none(), strategies, count)
    return examples


def _format_error(error: Exception) -> str:
    """Describe ``error``. An unexpected one is shown with the first frames below those of probfs."""
    if isinstance(error, LawViolationError):
        return str(error).rstrip()
    frames = traceback.extract_tb(error.__traceback__)
    is_internal = [Path(frame.filename).is_relative_to(Path(__file__).parents[1]) for frame in frames]
    external_frames = frames[np.flatnonzero(is_internal)[-1] + 1 :]
    location = "".join(traceback.format_list(external_frames[:3]))
    hint = "It writes to its input: work on a copy. " if "read-only" in str(error) else ""
    return f"{hint}It raised {type(error).__name__}: {error}\n{location}".rstrip()


def _format_variables(variables: dict[str, Any]) -> str:
    """Format ``variables`` as assignments. A named tuple is expanded into its fields."""
    return "\n".join(
        _format_variables(value._asdict())
        if hasattr(value, "_asdict")
        else f"{name} = " + repr(value).replace("\n", "\n" + " " * (len(name) + 3))
        for name, value in variables.items()
    )

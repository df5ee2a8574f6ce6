"""`suite`: the laws of an extension point as a pytest class."""

import inspect
from collections.abc import Callable
from typing import Any

import pytest
from hypothesis import find, settings
from hypothesis import strategies as st
from sklearn.base import is_regressor

from probfs.runtime.errors import InputError, format_list
from probfs.runtime.validation import check_count
from probfs.testing.law import Law, LawSet
from probfs.testing.laws import (
    basis,
    classifier,
    distribution,
    divergence,
    filter,
    kernel,
    partition,
    penalty,
    quantizer,
)

#: Classifier is last, because any object with ``fit`` and ``predict`` matches that protocol.
LAW_SETS: tuple[LawSet, ...] = tuple(
    module.LAWS
    for module in (distribution, partition, quantizer, divergence, filter, kernel, basis, penalty, classifier)
)


def suite(subject: Any, *, examples: int | None = None) -> type:
    """Create a pytest class with one test for each law that applies to ``subject``.

    The optional laws in the ``laws`` attribute of the subject are included. Inputs are generated from a fixed seed.

    Parameters
    ----------
    subject : Distribution, Partition, Quantizer, Divergence, Filter, Classifier, Kernel, Basis or Penalty
        An instance, or a hypothesis strategy that generates instances of one class.
    examples : int, optional
        The number of inputs for each law. The default is 10 to 50, depending on the cost of one check.

    Returns
    -------
    type
        Assign it to a name that starts with ``Test``, so that pytest collects it.

    Examples
    --------
    >>> import probfs
    >>> TestKL = suite(probfs.KLDivergence())
    >>> TestKL().test_is_never_negative()
    """
    instance = subject
    if isinstance(subject, st.SearchStrategy):
        instance = find(subject, lambda _: True, settings=settings(database=None))
    law_set = _find_law_set(instance)
    example_count = law_set.example_count if examples is None else check_count("examples", examples)
    claims = {None, *_get_claims(instance, law_set)}
    tests = [_create_test(law, subject, example_count) for law in law_set.laws if law.claim in claims]
    return type(f"Test{type(instance).__name__}", (), {test.__name__: test for test in tests})


def _find_law_set(subject: Any) -> LawSet:
    if inspect.isclass(subject):
        raise InputError(f"subject must be an instance, not a class. Write suite({subject.__name__}()).")
    name = type(subject).__name__
    if hasattr(subject, "__sklearn_tags__") and is_regressor(subject):
        raise InputError(f"{name} is a regressor, which has no laws. Test its Basis or Penalty.")
    for law_set in LAW_SETS:
        if isinstance(subject, law_set.base):
            return law_set
    base_names = ", ".join(law_set.base.__name__ for law_set in LAW_SETS)
    raise InputError(f"There are no laws for {name}. Derive it from one of {base_names}.")


def _get_claims(subject: Any, law_set: LawSet) -> set[str]:
    """Return the validated names in ``subject.laws``."""
    attribute = getattr(subject, "laws", ())
    claims = {attribute} if isinstance(attribute, str) else set(attribute)
    valid_claims = {law.claim for law in law_set.laws if law.claim}
    if not claims <= valid_claims:
        raise InputError(
            f"{type(subject).__name__}.laws claims {format_list(sorted(claims - valid_claims))}, but a "
            f"{law_set.base.__name__} can claim {format_list(sorted(valid_claims)) or 'no optional law'}."
        )
    return claims


def _create_test(law: Law, subject: Any, example_count: int) -> Callable[[Any], None]:
    def run_test(self: Any) -> None:
        report = law.find_counterexample(subject, example_count)
        if report is not None:
            pytest.fail(report, pytrace=False)

    run_test.__name__ = f"test_{law.check.__name__}"
    run_test.__doc__ = law.check.__doc__
    return run_test

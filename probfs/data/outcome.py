"""`Outcome`: ``y``, parsed once."""

import warnings
from abc import ABC, abstractmethod
from typing import Any, Literal, Self, TypeAlias

import attrs
import numpy as np
from sklearn.utils.multiclass import type_of_target

from probfs.data.sample_values import check_per_sample, check_sample_count, encode_values
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import Array, ArrayLike, Floats, Ints
from probfs.runtime.validation import check_choice

OutcomeKind: TypeAlias = Literal["auto", "classes", "continuous"]

# More classes than this, each with one sample, are treated as IDs or a quantity.
_MAX_SINGLETON_CLASS_COUNT = 20
# Up to this many distinct integers are accepted as class codes, however few samples each has.
_MAX_CLASS_CODE_COUNT = 10


def _convert_to_array(values: ArrayLike) -> Array:
    return np.asarray(values)


@attrs.frozen(eq=False)
class Outcome(ABC):
    """The encoded prediction target. An instance is accepted as ``y`` by selectors and `evaluate`.

    Parameters
    ----------
    values : ndarray of shape (n_samples, ...)
        The encoded outcome of each sample.
    """

    values: Array = attrs.field(converter=_convert_to_array)

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.decode_values(), dtype, copy=copy)

    @property
    def strata(self) -> Ints:
        """The stratum code of each sample. Every training fold keeps every stratum."""
        return np.zeros(len(self), np.intp)

    @property
    @abstractmethod
    def response(self) -> Floats:
        """One number for each sample, with which a selector correlates the features."""

    def take_samples(self, rows: Ints) -> Self:
        """Restrict the outcome to some samples.

        Parameters
        ----------
        rows : ndarray of int
            The indices of the samples.

        Returns
        -------
        Outcome
        """
        return attrs.evolve(self, values=self.values[rows])

    def compute_balanced_weights(self) -> Floats:
        """Weight the samples so that each stratum has an equal total weight.

        Returns
        -------
        ndarray of shape (n_samples,)
            Weights that sum to one.
        """
        stratum_sizes = np.bincount(self.strata)
        return 1 / (len(stratum_sizes) * stratum_sizes[self.strata])

    def decode_values(self) -> Array:
        """Convert the outcome to the ``y`` of a scikit-learn estimator.

        Returns
        -------
        ndarray of shape (n_samples, ...)
            The labels or values that the user passed.
        """
        return self.values

    def export_target(self) -> ArrayLike:
        """Convert the outcome to the ``y`` of a `Selector`.

        Returns
        -------
        array-like or Outcome
            A value that parses to the same encoding.
        """
        return self


@attrs.frozen(eq=False)
class ClassOutcome(Outcome):
    """A class for each sample.

    Parameters
    ----------
    values : ndarray of int of shape (n_samples,)
        Class codes 0, 1, ...
    classes : ndarray
        The label of each code: sorted, or in the order of an ordered pandas categorical.
    """

    classes: Array = attrs.field(converter=_convert_to_array)

    @property
    def strata(self) -> Ints:
        """The class codes."""
        return self.values

    @property
    def response(self) -> Floats:
        """The class codes as floats."""
        return self.values.astype(np.float64)

    def decode_values(self) -> Array:
        codes = self.values
        if codes.dtype.kind not in "iu" or ((codes < 0) | (codes >= len(self.classes))).any():
            raise InputError(f"The values of a ClassOutcome must be codes from 0 to {len(self.classes) - 1}.")
        return self.classes[codes]

    def export_target(self) -> ArrayLike:
        labels = self.decode_values()
        if (np.diff(encode_values(self.classes)[1]) > 0).all():
            return labels
        import pandas as pd

        categories = pd.Index(self.classes, tupleize_cols=False)
        return pd.Categorical.from_codes(self.values, categories, ordered=True)


@attrs.frozen(eq=False)
class ContinuousOutcome(Outcome):
    """A quantity, such as a dose, for each sample.

    Parameters
    ----------
    values : ndarray of float64 of shape (n_samples,)
        The quantity.
    """

    @property
    def response(self) -> Floats:
        """The quantity."""
        return self.values

    def export_target(self) -> ArrayLike:
        return self.values


def parse_outcome(
    y: ArrayLike, X: ArrayLike, caller: str, kind: OutcomeKind = "auto", *, has_kind_parameter: bool = True
) -> Outcome:
    """Parse the user's ``y`` as classes or as a varying quantity. An `Outcome` keeps its kind.

    ``caller`` is the name used in messages. ``has_kind_parameter`` is whether it takes ``outcome=``.
    """
    if type(y) is ClassOutcome:
        return parse_classes(y, X, caller)
    if type(y) is ContinuousOutcome:
        kind = "continuous"
    elif isinstance(y, Outcome):
        check_sample_count("y", len(y), X)
        return y
    values = check_per_sample("y", y, X)
    if not is_continuous(values, kind):
        return parse_classes(y, X, caller, kind, has_kind_parameter=has_kind_parameter)
    values = check_quantity(values)
    if np.ptp(values) == 0:
        raise InputError(f"y is {values[0]:g} in all {len(values)} sample(s). Pass a non-constant outcome.")
    return ContinuousOutcome(values)


def parse_classes(
    y: ArrayLike, X: ArrayLike, caller: str, kind: OutcomeKind = "auto", *, has_kind_parameter: bool = False
) -> ClassOutcome:
    """Parse the user's ``y`` as two or more classes, with the parameters of `parse_outcome`.

    The classes of an ordered pandas categorical follow its used categories. All other classes are sorted.
    """
    if isinstance(y, ClassOutcome):
        y = y.export_target()
        kind = "classes"
    labels = check_per_sample("y", y, X)
    if is_continuous(labels, kind):
        raise InputError(
            f"{caller} needs classes, but y is continuous ({format_list(np.unique(labels), 3)}). If these values "
            "name classes, pass y.astype(str); otherwise use a method for quantities, such as CorrelationFilter."
        )
    classes, codes = encode_values(labels)
    if len(classes) < 2:
        raise InputError(
            f"y has only one class, {format_list(classes)}. {caller} needs samples of at least two."
        )
    if len(classes) == len(labels) > _MAX_SINGLETON_CLASS_COUNT:
        raise InputError(
            f"Each of the {len(labels)} samples has a distinct class ({format_list(classes, 3)}), so y may contain "
            f"IDs or a quantity. Pass classes or, for a quantity, {_format_remedy(has_kind_parameter)}."
        )
    category_codes = _get_category_codes(y)
    if category_codes is None:
        return ClassOutcome(codes, classes)
    _, first_rows, ordered_codes = np.unique(category_codes, return_index=True, return_inverse=True)
    return ClassOutcome(ordered_codes, classes[codes[first_rows]])


def is_continuous(y: Array, kind: OutcomeKind = "auto") -> bool:
    """Return whether ``y`` is a quantity, such as a dose, and not a set of classes."""
    check_choice("outcome", kind, ("auto", "classes", "continuous"))
    if kind == "auto":
        return y.dtype.kind == "f" and type_of_target(y) == "continuous"
    return kind == "continuous"


def check_quantity(y: Array) -> Floats:
    """Return a continuous outcome as float64."""
    if y.dtype.kind not in "fiub":
        raise InputError(f"A continuous outcome must be numbers, but y holds {format_list(y[:3])}.")
    return y.astype(np.float64)


def warn_if_quantity(outcome: Outcome, caller: str, *, has_kind_parameter: bool) -> None:
    """Warn if numbers were parsed as more classes than a class has samples, as integer doses are."""
    if not isinstance(outcome, ClassOutcome) or outcome.classes.dtype.kind not in "fiu":
        return
    if len(outcome.classes) > max(_MAX_CLASS_CODE_COUNT, len(outcome) ** 0.5):
        warnings.warn(
            f"{caller} treats the integers in y as {len(outcome.classes)} classes in {len(outcome)} samples. If "
            f"they are a quantity, {_format_remedy(has_kind_parameter)}. If they are classes, pass y.astype(str).",
            stacklevel=5,
        )


def _format_remedy(has_kind_parameter: bool) -> str:
    return f'{"pass" if has_kind_parameter else "use a method that takes"} outcome="continuous"'


def _get_category_codes(y: ArrayLike) -> Ints | None:
    """Return each sample's category index, if ``y`` is an ordered pandas categorical."""
    if hasattr(y, "iloc") and y.ndim == 2:
        y = y.iloc[:, 0]
    if not getattr(getattr(y, "dtype", None), "ordered", False):
        return None
    return np.asarray(y.cat.codes if hasattr(y, "cat") else y.codes)

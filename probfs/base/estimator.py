"""scikit-learn estimators declared as attrs classes."""

import inspect
from collections.abc import Container
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, dataclass_transform, get_origin

import attrs
from sklearn.utils.validation import check_is_fitted, validate_data

from probfs.base.sklearn_bases import BaseEstimator
from probfs.matrix.validation import check_matrix
from probfs.runtime.errors import InputError, format_list
from probfs.runtime.types import ArrayLike, StoredMatrix

T = TypeVar("T")


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator(cls: type[T]) -> type[T]:
    """Turn a class's annotated fields into scikit-learn parameters.

    Check their values in ``fit``: scikit-learn forbids validators, converters and factories.

    Parameters
    ----------
    cls : type
        A subclass of a probfs estimator.

    Returns
    -------
    type
        The class, with a keyword-only ``__init__``.

    Examples
    --------
    >>> import probfs
    >>> @probfs.estimator
    ... class PowerFilter(probfs.ScoreFilter):
    ...     power: float = 2.0
    ...     def score_features(self, X, y):
    ...         return abs(X[y == 0].mean(axis=0) - X[y != 0].mean(axis=0)) ** self.power
    >>> PowerFilter(n_features=5, power=1.0).get_params()["power"]
    1.0
    """
    cls.__annotations__ = _get_annotations(cls)
    # With slots, pickling would silently drop the fitted state.
    attrs_class: Any = attrs.define(slots=False, eq=False, repr=False, kw_only=True)(cls)
    # Class-level defaults let a subclass write its own __init__ and leave some parameters out.
    for field in attrs.fields(attrs_class):
        if field.default is not attrs.NOTHING:
            setattr(attrs_class, field.name, field.default)
    return attrs_class


class Estimator(BaseEstimator):
    """A base class whose nested parameters include the fields of frozen values, as in ``divergence__alpha``."""

    if not TYPE_CHECKING:  # mypy would accept any keyword for a class without parameters.

        def __new__(cls, *args: Any, **params: Any) -> Self:
            if params:  # Otherwise __init__ would only report that a keyword is unexpected.
                cls._check_decorator(params)
            return super().__new__(cls)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters.

        Parameters
        ----------
        deep : bool
            Whether to include the parameters of nested estimators and frozen values.

        Returns
        -------
        dict
        """
        params: dict[str, Any] = super().get_params(deep)
        for name, value in list(params.items()) if deep else []:
            if "__" not in name and _is_frozen_value(value):
                fields = (field for field in attrs.fields(type(value)) if field.init)
                params |= {f"{name}__{field.alias}": getattr(value, field.name) for field in fields}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A nested frozen value is replaced by a modified copy.

        Parameters
        ----------
        **params
            New values by name.

        Returns
        -------
        self
        """
        super().set_params(**{key: value for key, value in params.items() if "__" not in key})
        for key, value in params.items():
            name, _, field = key.partition("__")
            owner = getattr(self, name, None)
            if field and _is_frozen_value(owner):
                if key not in self.get_params():
                    raise InputError(
                        f"{type(self).__name__} has no {key!r}. It has {format_list(self.get_params(), 20)}."
                    )
                setattr(self, name, attrs.evolve(owner, **{field: value}))  # type: ignore[misc]
            elif field and owner is not None and not hasattr(owner, "set_params"):
                raise InputError(f"To set {key!r}, declare {type(owner).__name__} with @attrs.frozen.")
            elif field:
                super().set_params(**{key: value})
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _check_training_samples(self, X: ArrayLike, *, allow_nan: bool = False) -> StoredMatrix:
        """Check the class and the training matrix, and record the features' number and names."""
        return self._record_features(X, check_matrix(X, allow_nan=allow_nan))

    def _record_features(self, X: ArrayLike, matrix: StoredMatrix) -> StoredMatrix:
        self._check_decorator()
        validate_data(self, X if hasattr(X, "columns") else matrix, skip_check_array=True)
        return matrix

    def _check_new_samples(self, X: ArrayLike, *, allow_nan: bool = False) -> StoredMatrix:
        """Check that new samples have the training features."""
        check_is_fitted(self)
        if hasattr(X, "columns"):  # Check the names first, since a missing column is often filled with NaN.
            validate_data(self, X, reset=False, skip_check_array=True)
            return check_matrix(X, allow_nan=allow_nan)
        return validate_data(self, check_matrix(X, allow_nan=allow_nan), reset=False, skip_check_array=True)

    @classmethod
    def _check_decorator(cls, names: Container[str] | None = None) -> None:
        """Raise a TypeError if a subclass annotates fields, or any of ``names``, without `estimator`."""
        for base in cls.__mro__:
            if "__init__" in vars(base):
                return
            fields = [
                name
                for name, hint in _get_annotations(base).items()
                if not (name.startswith("_") or name.endswith("_"))
                and (names is None or name in names)
                and ClassVar not in (hint, get_origin(hint))
                and "ClassVar" not in str(hint)
            ]
            if fields:
                raise TypeError(
                    f"{base.__name__} declares {format_list(fields)} but lacks the decorator that makes them "
                    f"parameters. Write:\n\n@probfs.estimator\nclass {base.__name__}(...):"
                )


def _get_annotations(cls: type) -> dict[str, Any]:
    """Return the annotations of ``cls``, including inherited parameters that it only gives a new default."""
    inherited = (field for base in cls.__bases__ for field in getattr(base, "__attrs_attrs__", ()))
    assigned = {field.name: field.type for field in inherited if field.name in vars(cls)}
    return assigned | inspect.get_annotations(cls)


def _is_frozen_value(value: Any) -> bool:
    return attrs.has(type(value)) and not hasattr(value, "get_params")

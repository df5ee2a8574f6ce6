"""scikit-learn's base classes, which ``sklearn_bases.pyi`` gives types.

scikit-learn ships no types, and mypy accepts any keyword for a class with an untyped base.
"""

from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.feature_selection import SelectorMixin

__all__ = [
    "BaseEstimator",
    "ClassifierMixin",
    "OneToOneFeatureMixin",
    "RegressorMixin",
    "SelectorMixin",
    "TransformerMixin",
]

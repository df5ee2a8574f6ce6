"""`AnalysisSettings`: the arguments that `fit_panel`, `evaluate` and `compare` share."""

from collections.abc import Mapping
from typing import Any, Self

import attrs

from probfs.data.outcome import OutcomeKind
from probfs.runtime.types import ArrayLike
from probfs.runtime.validation import check_seed


@attrs.frozen(eq=False, kw_only=True)
class AnalysisSettings:
    """The user's arguments, as `evaluate` documents them. Only ``random_state`` is converted, to a seed."""

    X: ArrayLike
    y: ArrayLike
    selector: Any = None
    classifier: Any = None
    preprocessing: Any = None
    groups: ArrayLike = None
    batches: ArrayLike = None
    size: int | str = "auto"
    classifier_grid: Any = None
    keep: ArrayLike = ()
    exclude: ArrayLike = ()
    outcome: OutcomeKind = "auto"
    prevalence: Any = None
    positive: Any = None
    cv: Any = None
    n_folds: int | None = None
    n_repeats: int | None = None
    feature_names: ArrayLike = None
    sample_ids: ArrayLike = None
    random_state: int = attrs.field(default=0, converter=check_seed)

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Collect the settings among a function's ``arguments``, and ignore the others."""
        return cls(**{name: arguments[name] for name in attrs.fields_dict(cls) if name in arguments})

    @property
    def has_auto_preprocessing(self) -> bool:
        """Whether ``preprocessing`` is "auto"."""
        return isinstance(self.preprocessing, str) and self.preprocessing == "auto"

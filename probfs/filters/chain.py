"""`FilterChain`: any selectors in sequence."""

import copy
from collections.abc import Sequence
from typing import Any, Self

from probfs.base.estimator import estimator
from probfs.base.selector import Selector
from probfs.data.outcome import OutcomeKind
from probfs.filters.base import INVARIANCE_LAWS
from probfs.filters.staged_filter import StagedFilter
from probfs.filters.three_stage import ThreeStageFilter
from probfs.runtime.errors import InputError
from probfs.runtime.validation import check_instance


@estimator
class FilterChain(StagedFilter):
    """Run selectors in sequence, each on the features that the previous one selected.

    `summary` names the stage that scored each feature. A parameter search addresses a stage by its index, as in
    ``stages__0__n_features``.

    Parameters
    ----------
    keep : array-like of str or int, default=()
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores. The result does not depend on it.
    n_features : int, optional
        The maximum number of features to select; by default, that of the last stage. A lower limit in an earlier
        stage is raised to it.
    stages : sequence of Selector, optional
        By default, the stages of `ThreeStageFilter`.

    Attributes
    ----------
    stages_ : list of Selector
        The fitted stages, up to the first one that selects nothing.
    inputs_ : list of ndarray
        The columns of ``X`` that each stage received.
    scores_ : ndarray of shape (n_features,)
        Each feature's score in the last stage that received it.

    References
    ----------
    It generalises the chain of Xing, Jordan and Karp (2001), ICML.

    Examples
    --------
    >>> import probfs
    >>> X = [[5, 1, 2], [3, 2, 9], [4, 1, 4], [4, 8, 3], [5, 9, 8], [3, 8, 5]]
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> stages = [probfs.AnovaFilter(n_features=2), probfs.MRMRFilter(n_features=1)]
    >>> probfs.FilterChain(stages=stages).fit(X, y).selected_.tolist()
    [1]
    """

    stages: Sequence[Selector] | None = None
    n_features: int | None = None  # type: ignore[assignment]

    @property
    def supports_continuous(self) -> bool:  # type: ignore[override]
        """Whether every stage accepts a continuous outcome."""
        return all(stage.supports_continuous for stage in self._get_stages())

    @property
    def needs_outcome(self) -> bool:  # type: ignore[override]
        """Whether any stage needs an outcome."""
        return any(stage.needs_outcome for stage in self._get_stages())

    @property
    def laws(self) -> tuple[str, ...]:  # type: ignore[override]
        """The optional laws that every stage declares."""
        stage_laws = [getattr(stage, "laws", ()) for stage in self._get_stages()]
        return tuple(law for law in INVARIANCE_LAWS if all(law in laws for laws in stage_laws))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        for index, stage in enumerate(self.stages if deep and isinstance(self.stages, Sequence) else []):
            params[f"stages__{index}"] = stage
            if isinstance(stage, Selector):
                params |= {f"stages__{index}__{name}": value for name, value in stage.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        # Shorter keys come first, so that a stage is replaced before its parameters are set.
        stage_params = {key: params.pop(key) for key in sorted(params, key=len) if key.startswith("stages__")}
        super().set_params(**params)
        for key, value in stage_params.items():
            stages = list(self._get_stages())
            index, _, name = key.removeprefix("stages__").partition("__")
            if not index.isdigit() or int(index) >= len(stages):
                raise InputError(f"{key!r} names no stage. Count from 0, as in 'stages__0__n_features'.")
            stage = stages[int(index)]
            stages[int(index)] = copy.deepcopy(stage).set_params(**{name: value}) if name else value
            self.stages = stages
        return self

    def _get_stages(self) -> Sequence[Selector]:
        if self.stages is None:
            return ThreeStageFilter()._get_stages()
        if not isinstance(self.stages, Sequence) or not self.stages:
            raise InputError("stages must be a list of selectors, as in stages=[AnovaFilter(n_features=50)].")
        for index, stage in enumerate(self.stages):
            check_instance(f"stages[{index}]", stage, Selector)
        return self.stages

    def _get_outcome_kind(self) -> OutcomeKind:
        kinds = (super()._get_outcome_kind(), *(stage._get_outcome_kind() for stage in self._get_stages()))
        return next((kind for kind in kinds if kind != "auto"), "auto")

    def _check_n_features(self) -> int:
        if self.n_features is None:
            return self._get_stages()[-1]._check_n_features()
        return super()._check_n_features()

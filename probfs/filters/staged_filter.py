"""`StagedFilter`: the base class of filters that run selectors in sequence."""

import copy
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from sklearn.base import clone

from probfs.base.selector import Selector
from probfs.data.training_set import TrainingSet
from probfs.filters.base import Filter
from probfs.runtime.types import Array, Floats, Ints, Mask


class StagedFilter(Filter):
    """A `Filter` in which each stage ranks the features that the previous stage selected.

    The ranking is that of the last stage, followed by the features that each earlier stage dropped, latest stage
    first. `FilterChain` lists the fitted attributes.
    """

    @abstractmethod
    def _get_stages(self) -> Sequence[Selector]:
        """Return the unfitted stages."""

    def rank_features(self, data: TrainingSet) -> Ints:
        size = self._check_n_features()
        stages = [clone(stage) for stage in self._get_stages()]
        stages[-1].set_params(n_features=size)
        self.stages_: list[Selector] = []
        self.inputs_: list[Ints] = []
        self.scores_ = np.full(data.n_features, np.nan)
        columns = np.arange(data.n_features)
        order = np.empty(0, np.intp)
        for stage in stages:
            limit = stage._get_selection_limit()
            if limit is not None:
                # A stage keeps at least `size` features. Clipping to its input avoids a spurious size warning.
                stage.set_params(n_features=min(max(limit, size), len(columns)))
            stage_data = data if len(columns) == data.n_features else data.subset(columns)
            selection = stage._fit_as_stage(self, stage_data, columns).selection_
            self.stages_.append(stage)
            self.inputs_.append(columns)
            self.scores_[columns] = np.nan if selection.scores is None else selection.scores
            ranked = columns[selection.order]
            order = np.concatenate([ranked, order[~np.isin(order, ranked)]])
            columns = np.sort(columns[selection.selected])
            if not selection.size:
                break
        return order

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        # Lift the last stage's limit, since n_features may be increased after the fit.
        selection = copy.copy(self.stages_[-1]).set_params(n_features=data.n_features).selection_
        return np.bincount(self.inputs_[-1][selection.selected], minlength=data.n_features) > 0

    def _is_expected_infinity(self, scores: Floats) -> bool:
        return True  # Each stage checks its own scores.

    def _set_feature_names(self, names: Array) -> None:
        super()._set_feature_names(names)
        for stage, columns in zip(getattr(self, "stages_", ()), getattr(self, "inputs_", ()), strict=True):
            stage._set_feature_names(names[columns])

    def _get_summary_columns(self) -> dict[str, Array]:
        summary = {"stage": np.full(self.n_features_in_, "", object)}
        for stage, columns in zip(self.stages_, self.inputs_, strict=True):
            summary["stage"][columns] = type(stage).__name__
            for name, values in stage._get_summary_columns().items():
                missing = np.array(np.nan) if values.dtype.kind in "fiu" else np.array("", object)
                summary.setdefault(name, np.full(self.n_features_in_, missing))[columns] = values
        return summary

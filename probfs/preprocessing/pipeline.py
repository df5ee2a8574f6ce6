"""`FittedPipeline`: a sequence of fitted steps."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import attrs
import numpy as np

from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import prepare_hook_input
from probfs.preprocessing.common_steps import SelectStep
from probfs.preprocessing.step import Step
from probfs.runtime.errors import InputError
from probfs.runtime.types import Ints, StoredMatrix

#: Fits one step to the training samples, as transformed by the preceding steps.
Learner: TypeAlias = Callable[[FeatureMatrix], Step]


@attrs.frozen
class FixedLearner:
    """The learner of a step that does not depend on the training samples, so that folds can share its output."""

    step: Step

    def __call__(self, X: FeatureMatrix) -> Step:
        """Return the step."""
        return self.step


@attrs.frozen(eq=False)
class FittedPipeline:
    """Steps that read the columns ``inputs`` of a matrix, and return its transformed columns ``outputs``."""

    steps: tuple[Step, ...]
    inputs: Ints
    outputs: Ints

    @classmethod
    def fit_transform(
        cls, learners: Iterable[Learner], X: FeatureMatrix, protected: Ints | None = None
    ) -> tuple["FittedPipeline", FeatureMatrix]:
        """Return the pipeline fitted to ``X``, and the transformed ``X``. No ``protected`` column is removed."""
        steps = []
        inputs = np.arange(X.shape[1])
        outputs: Ints = inputs
        for learner in learners:
            step = learner(prepare_hook_input(learner, X))
            if isinstance(step, SelectStep):
                if protected is not None:
                    step = SelectStep(np.union1d(step.columns, np.flatnonzero(np.isin(outputs, protected))))
                if len(step.columns) == len(outputs):
                    continue
                if not len(step.columns):
                    raise InputError(
                        f"A filter in preprocessing removed all {len(outputs):,} features. Relax its threshold, "
                        "or remove it."
                    )
            steps.append(step)
            X = step.apply_lazily(X)
            outputs = step.map_columns(outputs)
        if protected is not None and len(protected) and not np.isin(protected, outputs).all():
            raise InputError(
                "A transformer in preprocessing dropped a feature that must be kept. Use a built-in one."
            )
        return cls(tuple(steps), inputs, outputs), X

    @property
    def reads_whole_sample(self) -> bool:
        """Whether an output depends on input columns other than its own."""
        return any(step.reads_whole_sample for step in self.steps)

    def apply(self, X: StoredMatrix) -> StoredMatrix:
        """Transform samples that have exactly the columns ``inputs``."""
        for step in self.steps:
            X = step.apply(X)
        return X

    def select_outputs(self, columns: Ints) -> "FittedPipeline":
        """Return the pipeline that computes the output ``columns``, in order, from the fewest inputs."""
        outputs = self.outputs[columns]
        trailing_steps: list[Step] = []
        for index, step in reversed(list(enumerate(self.steps))):
            if step.reads_whole_sample:
                prefix = self._restrict_prefix(index)
                steps = (*prefix.steps, step, SelectStep(columns), *trailing_steps)
                return FittedPipeline(steps, prefix.inputs, outputs)
            if isinstance(step, SelectStep):
                columns = step.columns[columns]
            else:
                trailing_steps.insert(0, step.select_columns(columns))
        return FittedPipeline(tuple(trailing_steps), self.inputs[columns], outputs)

    def append_step(self, step: Step) -> "FittedPipeline":
        """Return the pipeline with a further ``step``, which must preserve all columns."""
        return attrs.evolve(self, steps=(*self.steps, step))

    def _restrict_prefix(self, step_count: int) -> "FittedPipeline":
        """Return the first ``step_count`` steps, restricted to the columns that they output."""
        steps = self.steps[:step_count]
        outputs = self.inputs
        for step in steps:
            outputs = step.map_columns(outputs)
        return FittedPipeline(steps, self.inputs, outputs).select_outputs(np.arange(len(outputs)))

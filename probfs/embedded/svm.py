"""Selection by the weights of a linear SVM."""

import warnings

import numpy as np
from sklearn.base import clone

from probfs.base.estimator import estimator
from probfs.base.selector import Selector
from probfs.data.training_set import TrainingSet
from probfs.models.base import ClassWeight
from probfs.models.svm import SupportVectorClassifier
from probfs.runtime.types import Floats, Ints, Mask
from probfs.solvers.svm.design import Design
from probfs.solvers.svm.linear import create_linear_solver
from probfs.solvers.svm.one_vs_one import OneVsOneProblem


@estimator
class SVMWeightSelector(Selector):
    """Ranks features by ``w²`` in one linear SVM on the standardised features.

    If a rare class makes all its weights zero and ``class_weight`` is None, it refits with "balanced".
    A feature of weight zero is not selected.

    Parameters
    ----------
    C : float
        The cost of a unit of slack, as in `SupportVectorClassifier`, which also describes the approximate fit to
        more than 5,000 samples.
    class_weight : "balanced" or mapping from label to weight, optional
        The factor on C for each class.
    n_features : int
        The maximum number of features to select.
    keep : array-like of str or int
        The features that rank first regardless of their scores.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        ``w²``, summed over the pairs of classes.

    References
    ----------
    Guyon et al. (2002).

    Examples
    --------
    >>> from probfs import SVMWeightSelector
    >>> X = [[1, 0], [0, 1], [1, 4], [0, 5]]
    >>> SVMWeightSelector(n_features=1).fit(X, [0, 0, 1, 1]).selected_.tolist()
    [1]
    """

    C: float = 1.0
    class_weight: ClassWeight = None

    def rank_features(self, data: TrainingSet) -> Ints:
        svm = SupportVectorClassifier(C=self.C, class_weight=self.class_weight)
        self.scores_ = WeightScorer(svm, data, standardize=True)(np.arange(data.n_features))
        warn_if_all_zero(self.scores_, data)
        return data.rank(self.scores_)

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        return self.scores_ > 0


class WeightScorer:
    """Scores features by ``w²`` in a linear ``svm``, summed over its machines. Each call warm-starts the next.

    A rare class can make ``w = 0`` optimal. If ``svm`` has no ``class_weight``, the scorer switches to "balanced"
    when that happens for all machines or, in the first call, for any machine.
    """

    def __init__(self, svm: SupportVectorClassifier, data: TrainingSet, *, standardize: bool) -> None:
        self.problem = _create_problem(svm, data)
        design = Design.from_moments(data.matrix, data.moments, standardize=standardize)
        self.solver = create_linear_solver(design)
        self._svm = svm
        self._data = data
        self._is_first_call = True

    def __call__(self, features: Ints) -> Floats:
        """Refit on ``features``, which must be a subset of those of any previous call, and return their scores."""
        self.solver.select_features(features)
        self.solver.solve(self.problem)
        squares = self.solver.compute_weights(self.problem, features) ** 2
        zero_threshold = self.compute_zero_threshold(features)
        is_zero = squares.max(axis=1) <= zero_threshold
        if not self._svm.class_weight and (is_zero.any() if self._is_first_call else is_zero.all()):
            self._svm = clone(self._svm).set_params(class_weight="balanced")
            self.problem = _create_problem(self._svm, self._data)
            return self(features)
        self._is_first_call = False
        scores = squares.sum(axis=0)
        return np.where(scores > zero_threshold, scores, 0)

    def compute_zero_threshold(self, features: Ints) -> float:
        """Return the score up to which a weight is rounding error and counts as zero."""
        max_norm = self.solver.design.compute_max_norm(features)
        return float(1e-13 * np.linalg.norm(self.problem.coefs) * max_norm) ** 2


def warn_if_all_zero(scores: Floats, data: TrainingSet) -> None:
    """Warn if all ``scores`` are zero although some features vary."""
    if not scores.any() and not data.constant.all():
        warnings.warn(
            "The model gave every feature a weight of zero, so it selects none. Reduce "
            'its regularisation or, if a class is rare, set class_weight="balanced".',
            stacklevel=5,
        )


def _create_problem(svm: SupportVectorClassifier, data: TrainingSet) -> OneVsOneProblem:
    assert data.classes is not None
    return svm.machines(data.y, svm.class_weights(data.classes, data.y))

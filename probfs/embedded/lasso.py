"""Feature selection by the lasso."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from probfs.base.estimator import estimator
from probfs.base.selector import Selector
from probfs.data.outcome import OutcomeKind
from probfs.data.training_set import TrainingSet
from probfs.embedded.entry import PathPoint, trace_entries
from probfs.runtime.types import Floats, Ints, Mask
from probfs.runtime.validation import check_number
from probfs.solvers.elastic_net.design import TermWeights
from probfs.solvers.elastic_net.screening import DEFAULT_MAX_ITER, DEFAULT_TOL, PathSolver
from probfs.solvers.elastic_net.subproblem import Solution
from probfs.solvers.losses.factory import create_loss


@estimator
class LassoSelector(Selector):
    """Ranks features by the order in which they enter the lasso path of the standardised features.

    Classes use the logistic path, and a continuous outcome the linear one. Only features that entered are
    selected, which may be fewer than ``n_features``. In ``order_`` the others follow by absolute gradient.

    Parameters
    ----------
    n_features : int
        The maximum number of features to select.
    keep : array-like of str or int
        Features that rank first regardless of their scores. They count toward ``n_features``.
    n_jobs : int, optional
        The maximum number of threads; by default all free cores.
    l1_ratio : float
        A value below 1 gives the elastic net, which lets correlated features enter together.
    outcome : {"auto", "classes", "continuous"}
        The kind of ``y``.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features,)
        The alpha at which each feature entered, or 0 if it did not.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(30, 10))
    >>> LassoSelector(n_features=2).fit(X, 3 * X[:, 4] - X[:, 7]).selected_.tolist()
    [4, 7]

    References
    ----------
    Tibshirani (1996), for the lasso; Zou and Hastie (2005), for the elastic net.
    """

    supports_continuous = True

    l1_ratio: float = 1.0
    outcome: OutcomeKind = "auto"

    def rank_features(self, data: TrainingSet) -> Ints:
        l1_ratio = check_number("l1_ratio", self.l1_ratio, 0, 1, exclude_low=True)
        # Weighting each penalty by its feature's standard deviation standardises X without a copy.
        scales = np.sqrt(data.moments.total / data.n_samples)
        loss = create_loss(data.target, np.full(data.n_samples, 1 / data.n_samples))
        weights = TermWeights(l1_ratio * scales, (1 - l1_ratio) * scales**2, scales)
        solver = PathSolver(data.matrix, data.moments.mean, loss, weights, DEFAULT_TOL, DEFAULT_MAX_ITER)
        entries = trace_entries(_LassoPath(solver, self.n_features), weights.l1, self.n_features)
        self.scores_ = entries.alphas
        return data.rank(self.scores_, lambda: entries.screening_scores)

    def _get_chosen_mask(self, data: TrainingSet) -> Mask:
        return self.scores_ > 0


class _LassoPath:
    """A `Path` that stores its solutions as warm starts for retracing."""

    min_alpha_ratio = 1e-3

    def __init__(self, solver: PathSolver, support_size: int) -> None:
        self.max_alpha = solver.compute_max_alpha(solver.weights.l1)
        self._solver = solver
        self._support_size = support_size
        self._solutions: list[Solution] = []

    def trace_points(self, alphas: Floats) -> Iterator[PathPoint]:
        for solution in self._solver.solve(alphas, self._support_size):
            # A warm start does not need the gradient, which is as large as the outcome.
            self._solutions.append(solution._replace(loss_gradient=np.empty(0)))
            yield solution.support, partial(self._solver.compute_abs_gradients, solution)

    def retrace_supports(self, alphas: Floats) -> list[Ints]:
        features = np.concatenate([solution.support for solution in self._solutions])
        start = min(self._solutions, key=lambda solution: abs(solution.alpha - alphas[0]))
        return self._solver.solve_supports(start, alphas, features)

"""The soft-margin support vector classifier and its Predictor."""

from functools import partial

import attrs
import numpy as np

from probfs.base.estimator import estimator
from probfs.kernels.gaussian import GaussianKernel
from probfs.kernels.kernel import Kernel
from probfs.kernels.linear import LinearKernel
from probfs.kernels.polynomial import PolynomialKernel
from probfs.matrix.blocks import STREAM_BLOCK_SIZE, to_dense
from probfs.matrix.moments import Moments
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import make_lazy, take_rows
from probfs.models.base import PredictorClassifier
from probfs.models.predictor import Predictor, compute_inner_products, is_read_only_memmap, map_row_blocks
from probfs.models.svm_scores import Solve, compute_class_scores, count_votes, fit_held_out_slope
from probfs.runtime.types import ArrayLike, Floats, Ints, StoredMatrix
from probfs.runtime.validation import check_count, check_instance, check_number
from probfs.solvers.svm.design import Design
from probfs.solvers.svm.gram import check_gram_size, create_gram, evaluate_kernel
from probfs.solvers.svm.linear import create_linear_solver
from probfs.solvers.svm.one_vs_one import OneVsOneProblem


@attrs.frozen(eq=False)
class TrainingSolution:
    """The fitted attributes of `SupportVectorClassifier` that prediction does not need.

    ``dual_coefs`` has shape (n_machines, n_samples), and is None after an approximate fit.
    """

    dual_coefs: Floats | None
    slacks: Floats
    squared_norms: Floats
    support: Ints
    support_vectors: FeatureMatrix
    n_iter: int


@attrs.frozen(eq=False)
class SupportVectorPredictor(Predictor):
    """A vote among machines, one for each pair of classes, with decision values ``Σ c k(x, vector) + b``.

    Attributes
    ----------
    kernel : Kernel
    vectors : ndarray of shape (n_vectors, n_features)
        The support vectors or, for the linear kernel, the weights of each machine.
    coefs : ndarray of shape (n_machines, n_vectors)
    intercepts : ndarray of shape (n_machines,)
    slope : float
        The log odds per unit of decision value.
    """

    reads_stored = True

    kernel: Kernel
    vectors: Floats
    coefs: Floats
    intercepts: Floats
    slope: float

    def compute_decision_values(self, X: StoredMatrix) -> Floats:
        """Return the decision values, of shape (n_samples, n_machines)."""
        if isinstance(self.kernel, LinearKernel):
            return compute_inner_products(X, self.vectors) @ self.coefs.T + self.intercepts
        # A block must amortise reading the vectors, and should otherwise fit in the cache.
        row_count = max(1 + STREAM_BLOCK_SIZE // 8 // max(self.vectors.shape), min(*self.vectors.shape, 512))
        sums = map_row_blocks(
            lambda A: evaluate_kernel(self.kernel, A, self.vectors) @ self.coefs.T, X, row_count
        )
        return sums + self.intercepts

    def scores(self, X: StoredMatrix) -> Floats:
        """Return the calibrated class scores. The class with the most votes always has the maximum."""
        decision_values = self.compute_decision_values(X)
        scores = self.slope * compute_class_scores(decision_values)
        # If every class has a negative decision value, the scores and the votes can otherwise disagree.
        voted_classes = count_votes(decision_values).argmax(axis=1)
        scores[np.arange(len(scores)), voted_classes] = scores.max(axis=1) + 1e-9
        return scores


@attrs.frozen(eq=False)
class _TrainedPredictor(SupportVectorPredictor):
    """The Predictor of a fitted classifier, with the ``solution`` behind its fitted attributes."""

    solution: TrainingSolution

    def _drop_training_state(self) -> Predictor:
        return SupportVectorPredictor(self.kernel, self.vectors, self.coefs, self.intercepts, self.slope)


@estimator
class SupportVectorClassifier(PredictorClassifier):
    """Minimises ``½ ‖w‖² + C Σ slack`` in a kernel's space, as scikit-learn's ``SVC(break_ties=True)`` does.

    With more than two classes, one machine for each pair of classes votes. The margin depends on the scale of the
    features, so standardise them. An indefinite kernel gives a local optimum.

    Parameters
    ----------
    C : float
        The cost of a unit of slack.
    kernel : Kernel
        Linear by default.
    tol : float
        The maximum violation of the optimality conditions by a decision value.
    max_iter : int
        The maximum number of steps for each machine.
    warm_start : bool
        Whether to start from the previous fit if it had as many samples and classes, as along a grid of C.
    class_weight : "balanced" or mapping from label to weight, optional
        The factor on C for each class. "balanced" gives the classes equal total cost.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels. The machines are for the pairs (0, 1), (0, 2), ... (1, 2), ...
    coef_ : ndarray of shape (n_machines, n_features)
        The weights w, for the linear kernel only.
    intercept_, margin_ : ndarray of shape (n_machines,)
        The intercept b, and ``2 / ‖w‖``.
    support_ : ndarray of shape (n_support,)
        The indices of the support vectors, ordered by class.
    support_vectors_ : ndarray of shape (n_support, n_features)
        With the linear kernel, those of a large read-only memory map are read from its file on access.
    dual_coef_ : ndarray of shape (n_machines, n_support)
        ``a t``: each multiplier times its sample's target, which is 1 or -1.
    slacks_ : ndarray of shape (n_machines, n_samples)
        ``max(0, 1 - t y(x))`` of each training sample.
    n_iter_ : int
        The maximum step count of a machine.

    Notes
    -----
    The log odds of two classes are their decision value times one slope, which is fitted to the held-out values
    of five folds, or of fewer once they contain 200 samples of each class. This is Platt's method without the
    offset, so `predict` is both the machines' decision and the most probable class. To move the boundary, use
    ``class_weight``.

    Above 5,000 samples the linear kernel is solved in memory linear in the stored values, but to a fixed
    tolerance of 0.02 and without ``dual_coef_``. Other kernels accept up to 11,585 samples, and up to 1 GiB of
    dense values.

    References
    ----------
    Cortes and Vapnik (1995). Support-vector networks.

    Platt (1999), for the calibration.

    Examples
    --------
    >>> from probfs import SupportVectorClassifier
    >>> classifier = SupportVectorClassifier(C=100).fit([[-3], [-1], [2], [5]], ["a", "a", "b", "b"])
    >>> classifier.support_.tolist(), classifier.margin_.round(2).tolist()
    ([1, 2], [3.0])
    """

    reads_stored = True

    C: float = 1.0
    kernel: Kernel = LinearKernel()
    tol: float = 1e-8
    max_iter: int = 1_000_000
    warm_start: bool = False

    def machines(self, y: Ints, class_weights: Floats) -> OneVsOneProblem:
        """Validate the parameters, and create the unsolved optimisation problem.

        Parameters
        ----------
        y : ndarray of int of shape (n_samples,)
            The class codes.
        class_weights : ndarray of shape (n_classes,)
            The factor on C for each class.

        Returns
        -------
        OneVsOneProblem
        """
        check_instance("kernel", self.kernel, Kernel)
        costs = check_number("C", self.C, exclude_low=True) * class_weights[y]
        tol = check_number("tol", self.tol, 0, 1, exclude_low=True)
        return OneVsOneProblem.from_codes(y, costs, tol, check_count("max_iter", self.max_iter))

    def learn(self, X: StoredMatrix, y: Ints, class_weights: Floats) -> SupportVectorPredictor:
        problem = self.machines(y, class_weights)
        if self.warm_start and hasattr(self, "rule_"):
            _warm_start(problem, self.rule_.solution)
        if isinstance(self.kernel, LinearKernel):
            # Centring changes only the intercept, and prevents cancellation in the inner products.
            design = Design.from_moments(X, Moments.from_matrix(X, y), standardize=False)
            solver = create_linear_solver(design)
            features = np.arange(X.shape[1])
            solver.select_features(features)
            solve: Solve = solver.solve
            n_iter = solve(problem)
            vectors = solver.compute_weights(problem, features)
            coefs: Floats = np.eye(len(vectors))
            intercepts: Floats = problem.intercepts - vectors @ design.mean
            source = make_lazy(X) if is_read_only_memmap(X) else X
            squared_norms = np.vecdot(vectors, vectors)
            # Calibration precedes the copy of the support vectors, which would add to its peak memory.
            slope = fit_held_out_slope(problem, solve, X, y, class_weights)
            solution = _summarize_solution(problem, source, y, squared_norms, n_iter, solver.is_exact)
        else:
            check_gram_size(self.kernel, *X.shape)
            X = to_dense(X)
            solve = partial(OneVsOneProblem.solve, gram=create_gram(self.kernel, X))
            n_iter = solve(problem)
            squared_norms = np.maximum(np.vecdot(problem.coefs, problem.targets - problem.residuals), 0)
            slope = fit_held_out_slope(problem, solve, X, y, class_weights)
            solution = _summarize_solution(problem, X, y, squared_norms, n_iter, is_exact=True)
            vectors = to_dense(solution.support_vectors)
            coefs = problem.coefs[:, solution.support]
            intercepts = problem.intercepts
        return _TrainedPredictor(self.kernel, vectors, coefs, intercepts, slope, solution)

    def can_export_predictor(self) -> bool:
        is_built_in_kernel = type(self.kernel) in (LinearKernel, PolynomialKernel, GaussianKernel)
        return is_built_in_kernel and super().can_export_predictor()

    def decision_function(self, X: ArrayLike) -> Floats:
        """Compute ``y(x)``, which is positive for the second class or, with more than two classes, their votes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
        """
        matrix = self._check_prediction_input(X)
        decision_values = self.rule_.compute_decision_values(matrix)
        return decision_values[:, 0] if len(self.classes_) == 2 else count_votes(decision_values)

    @property
    def support_(self) -> Ints:
        """The indices of the support vectors, ordered by class."""
        return self.rule_.solution.support

    @property
    def support_vectors_(self) -> Floats:
        """The support vectors, of shape (n_support, n_features)."""
        return to_dense(self.rule_.solution.support_vectors, "Use X[support_].")

    @property
    def dual_coef_(self) -> Floats:
        """``a t``, of shape (n_machines, n_support)."""
        if self.rule_.solution.dual_coefs is None:
            raise AttributeError("A linear fit to more than 5,000 samples has no dual_coef_. Use coef_.")
        return self.rule_.solution.dual_coefs[:, self.support_]

    @property
    def coef_(self) -> Floats:
        """The weights of the linear kernel, of shape (n_machines, n_features)."""
        if not isinstance(self.rule_.kernel, LinearKernel):
            raise AttributeError("Only the linear kernel has coef_. Use dual_coef_ and support_vectors_.")
        return self.rule_.vectors

    @property
    def intercept_(self) -> Floats:
        """The intercept b, of shape (n_machines,)."""
        return self.rule_.intercepts

    @property
    def margin_(self) -> Floats:
        """``2 / ‖w‖``, of shape (n_machines,)."""
        with np.errstate(divide="ignore"):
            return 2 / np.sqrt(self.rule_.solution.squared_norms)

    @property
    def slacks_(self) -> Floats:
        """``max(0, 1 - t y(x))`` of each training sample, of shape (n_machines, n_samples)."""
        return self.rule_.solution.slacks

    @property
    def n_iter_(self) -> int:
        """The maximum step count of a machine."""
        return self.rule_.solution.n_iter


def _warm_start(problem: OneVsOneProblem, previous: TrainingSolution) -> None:
    if previous.dual_coefs is not None and previous.dual_coefs.shape == problem.coefs.shape:
        bounds = problem.lower + problem.upper  # A sample with slack was at its bound, which changes with C.
        problem.set_initial_coefs(np.where(previous.slacks > 1e-6, bounds, previous.dual_coefs))


def _summarize_solution(
    problem: OneVsOneProblem, X: FeatureMatrix, y: Ints, squared_norms: Floats, n_iter: int, is_exact: bool
) -> TrainingSolution:
    """Collect the slacks and support vectors. After an approximate fit, the latter are the samples with slack."""
    slacks = np.maximum(1 - problem.targets * problem.decision_values.T, 0) * (problem.targets != 0)
    support = np.flatnonzero((problem.coefs if is_exact else slacks).any(axis=0))
    support = support[np.argsort(y[support], kind="stable")]
    dual_coefs = problem.coefs if is_exact else None
    return TrainingSolution(dual_coefs, slacks, squared_norms, support, take_rows(X, support), max(1, n_iter))

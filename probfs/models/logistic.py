"""Logistic regression."""

import warnings
from functools import partial
from typing import Literal, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from probfs.base.estimator import estimator
from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.view import count_stored_values, materialize
from probfs.models.base import LinearClassifier
from probfs.models.predictor import LinearPredictor
from probfs.runtime.threads import limit_blas_threads
from probfs.runtime.types import ArrayLike, Floats, Ints
from probfs.runtime.validation import check_choice, check_count, check_number, check_seed
from probfs.solvers.losses.factory import create_log_loss
from probfs.solvers.paths import fit_path
from probfs.solvers.ridge.newton import fit_ridge
from probfs.solvers.ridge.sample_span import solve_in_sample_span
from probfs.solvers.stochastic import fit_stochastic_logistic
from probfs.solvers.validation import check_sample_weight

_MAX_NEWTON_ITERATIONS = 500
# The default limit on the matrix entries that the stochastic solver reads, which takes a few seconds.
_MAX_STOCHASTIC_READS = 10**10


@estimator
class LogisticClassifier(LinearClassifier):
    """Minimises ``C Σ log loss + penalty`` with an unpenalised intercept, like scikit-learn's LogisticRegression.

    More than two classes are multinomial. The penalty depends on the scale of the features, so standardise them.

    Parameters
    ----------
    class_weight : "balanced" or mapping from label to weight, optional
        The weight of a sample of each class. "balanced" gives the classes equal total weights.
    penalty : {"l2", "l1"}
        ``½ ‖θ‖²``, or ``‖θ‖₁``, which sets most coefficients to zero.
    C : float
        The inverse of the penalty's strength. Any finite value gives a finite fit on separable data.
    solver : {"newton", "sgd"}
        "sgd" takes stochastic gradient steps, one sample at a time, to the same optimum. It is much slower.
    tol : float
        The approximate relative error of the objective at which the solver stops.
    max_iter : int, optional
        The maximum number of Newton iterations, or of epochs for "sgd".
    random_state : int, optional
        The seed of the order in which "sgd" visits the samples.

    Examples
    --------
    >>> model = LogisticClassifier().fit([[0], [1], [2], [3]], ["a", "a", "b", "b"])
    >>> model.predict_proba([[1.5], [3]]).round(2)
    array([[0.5 , 0.5 ],
           [0.19, 0.81]])

    References
    ----------
    Bishop (2006). Pattern Recognition and Machine Learning, section 4.3.2.
    Defazio, Bach and Lacoste-Julien (2014), for the SAGA method of "sgd".
    """

    laws = ("symmetric", "any-storage")
    reads_stored = True

    penalty: Literal["l2", "l1"] = "l2"
    C: float = 1.0
    solver: Literal["newton", "sgd"] = "newton"
    tol: float = 1e-8
    max_iter: int | None = None
    random_state: int | None = 0

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Fit the classifier.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), optional
            Non-negative weights, which multiply ``class_weight``. An integer weight is equivalent to repeating
            the sample. Every class needs a positive total.

        Returns
        -------
        self
        """
        if sample_weight is None:
            return super().fit(X, y)
        matrix, outcome = self._check_training_data(X, y)
        weights = check_sample_weight(sample_weight, X, outcome.strata)
        class_weights = self.class_weights(outcome.classes, outcome.values)
        if self.class_weight == "balanced":
            class_totals = np.bincount(outcome.values, weights)
            class_weights = class_totals.mean() / class_totals
        with limit_blas_threads(count_stored_values(matrix)):
            self.rule_ = self.learn(matrix, outcome.values, class_weights, weights)
        self.classes_ = outcome.classes
        return self

    def learn(
        self, X: FeatureMatrix, y: Ints, class_weights: Floats, sample_weight: Floats | float = 1.0
    ) -> LinearPredictor:
        """Fit a Predictor to validated samples, without modifying the estimator.

        Parameters
        ----------
        X : ndarray or sparse array of shape (n_samples, n_features)
            The training samples.
        y : ndarray of int of shape (n_samples,)
            Class codes 0, 1, ...
        class_weights : ndarray of shape (n_classes,)
            The weight of a sample of each class.
        sample_weight : float or ndarray of shape (n_samples,)
            A further factor in the weight of each sample.

        Returns
        -------
        LinearPredictor
        """
        check_choice("penalty", self.penalty, ("l2", "l1"))
        check_choice("solver", self.solver, ("newton", "sgd"))
        strength = 1 / check_number("C", self.C, exclude_low=True)
        tol = check_number("tol", self.tol, exclude_low=True)
        max_iter = self._resolve_max_iter(*X.shape)
        loss = create_log_loss(y, class_weights[y] * sample_weight)
        is_l1 = self.penalty == "l1"
        if is_l1 and self.solver == "newton":
            path = fit_path(X, loss, [strength], tol=tol, max_iter=max_iter)
            return LinearPredictor(
                np.atleast_2d(path.coefs[0]), path.intercepts.ravel(), max(1, int(path.n_iter[0]))
            )
        solve = partial(fit_ridge, loss=loss, strength=strength, tol=tol, max_iter=max_iter)
        if self.solver == "sgd":
            solve = partial(
                fit_stochastic_logistic, **solve.keywords, is_l1=is_l1, seed=check_seed(self.random_state)
            )
        fit = solve(materialize(X)) if is_l1 else solve_in_sample_span(solve, materialize(X))
        if not fit.is_converged:
            message = f"LogisticClassifier did not converge in {fit.n_iter} iterations. "
            message += "Standardise the features, lower C or raise max_iter."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return LinearPredictor(fit.coefs, fit.intercepts, fit.n_iter)

    @property
    def n_iter_(self) -> int:
        """The number of iterations that the solver ran."""
        return self.rule_.n_iter

    def _resolve_max_iter(self, sample_count: int, feature_count: int) -> int:
        if self.max_iter is not None:
            return check_count("max_iter", self.max_iter)
        max_epoch_count = max(100, _MAX_STOCHASTIC_READS // (sample_count * (feature_count + 50)))
        return _MAX_NEWTON_ITERATIONS if self.solver == "newton" else max_epoch_count

"""The `Classifier` protocol."""

from typing import Any, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from probfs.runtime.types import Floats

Label = TypeVar("Label", bound=np.generic)


@runtime_checkable
class Classifier(Protocol[Label]):
    """Any object with ``fit`` and ``predict``, such as a scikit-learn classifier. Inheritance is not required.

    If it also has ``predict_proba``, with columns in the order of ``classes_`` or of the sorted labels, probfs
    uses that.

    Examples
    --------
    >>> import probfs
    >>> from sklearn.svm import SVC
    >>> isinstance(SVC(), probfs.Classifier)
    True
    """

    def fit(self, X: Floats, y: NDArray[Label]) -> Any:
        """Fit the classifier.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The training samples.
        y : ndarray of shape (n_samples,)
            The class labels.

        Returns
        -------
        object
            Usually ``self``.
        """

    def predict(self, X: Floats) -> NDArray[Label]:
        """Predict the label of each sample.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            The samples.

        Returns
        -------
        ndarray of shape (n_samples,)
        """

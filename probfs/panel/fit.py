"""`fit_panel`: choose the features, and fit their model to all samples."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs

from probfs.data.outcome import OutcomeKind
from probfs.panel.builder import build_panel
from probfs.panel.panel import Panel
from probfs.resampling.confounding import check_batches
from probfs.resampling.procedure import Procedure
from probfs.resampling.screening import prepare_study
from probfs.resampling.settings import AnalysisSettings
from probfs.runtime.threads import limit_threads, use_serial_blas
from probfs.runtime.types import ArrayLike


def fit_panel(
    X: ArrayLike,
    y: ArrayLike,
    *,
    selector: Any = None,
    classifier: Any = None,
    preprocessing: Any = None,
    groups: ArrayLike = None,
    batches: ArrayLike = None,
    size: int | Literal["auto", "one-se", "loo"] = "auto",
    classifier_grid: Any = None,
    keep: ArrayLike = (),
    exclude: ArrayLike = (),
    outcome: OutcomeKind = "auto",
    prevalence: float | Mapping[Any, float] | None = None,
    positive: Any = None,
    feature_names: ArrayLike = None,
    sample_ids: ArrayLike = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Panel:
    """Choose a panel and fit its classifier on all samples. `evaluate` also estimates its error.

    Parameters
    ----------
    X : Dataset, DataFrame of any library, array or sparse matrix of shape (samples, features)
        A Dataset, or its `to_frame`, also supplies the groups and batches that `read` found.
    y : array of shape (samples,), or Outcome
        Labels, a continuous outcome, or any `Outcome` that has a registered `Task`.
    selector : probfs or scikit-learn selector, optional
        The number of features that it is configured to keep is the maximum size.
    classifier : Classifier, or a regressor for a continuous outcome, optional
        It is used as given. The default is class-balanced logistic regression, or ridge regression, on
        standardised features.
    preprocessing : transformer, list of them, or a recipe's name, optional
        "auto" chooses a recipe from the kind of values, and imputes any that are missing.
    groups : array of shape (samples,), optional
        Patients or other units that no split may separate. Replicates are kept together in any case.
    batches : array of shape (samples,), or a DataFrame or mapping of such, optional
        Technical strata, such as plates or sites, to check for confounding with the outcome.
    size : "auto", "one-se", "loo" or int
        The size with the best trade-off of inner held-out loss against cost, with the default classifier's
        penalty; the smallest within one standard error of the best inner log loss; the smallest with the
        minimum leave-one-out error; or a fixed size.
    classifier_grid : dict of lists, optional
        Settings to choose among on the inner folds, as in ``{"C": [0.1, 1, 10]}``.
    keep, exclude : names or indices of features
        The features that every panel starts with, and those that are never read.
    outcome : {"auto", "classes", "continuous"}
        "auto" treats a few distinct integers as classes, and rejects many as ambiguous.
    prevalence : float or mapping from label to float, optional
        The prior probability of the positive class, or of each class, among the samples to be predicted.
        By default, the training proportions. It changes the probabilities, not the predicted classes.
    positive : label, optional
        Of two classes, by default the one that is not named like a control, or else the rarer one.
    feature_names, sample_ids : sequences, optional
        By default the table's column names and index; else "x0", "x1", ... and row numbers.
    random_state : int, optional
        The seed of the folds, and of any estimator whose ``random_state`` is None.
    n_jobs : int, optional
        The maximum number of threads. The result does not depend on it.

    Returns
    -------
    Panel
        Its ``warnings`` are also issued as `CautionWarning`.

    References
    ----------
    Platt (1999), for the calibration of the default classifier's probabilities.

    Examples
    --------
    >>> import probfs
    >>> data = probfs.simulate(n_features=200, n_informative=2, n_redundant=0, effect=3)
    >>> panel = probfs.fit_panel(data, data.y, size=2)
    >>> data.feature_annotations.loc[panel.features, "description"].tolist()
    ['planted', 'planted']
    """
    settings = AnalysisSettings.from_arguments(locals())
    study, roles = prepare_study(settings, [selector])
    procedure = Procedure.from_settings(settings, study, roles)
    procedure.task.check_sample_count(study.outcome, study.metadata, 1 + procedure.is_nested)
    # One BLAS thread, as in each fold, gives the same rounding and so the same panel as `evaluate`.
    with limit_threads(n_jobs), use_serial_blas():
        panel, _ = build_panel(procedure.apply_fixed_steps(study), procedure)
    cautions, _ = check_batches(study)
    for caution in cautions:
        caution.issue_warning()
    return panel.extend_source(warnings=[attrs.asdict(caution) for caution in cautions])

import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from probfs import simulate
from probfs.reproduction.error_curves import NO_CALL, TrainTestStudy, find_best_row, get_curve
from probfs.reproduction.leukemia_methods import run_all_methods


def test_error_counts_match_scikit_learn():
    X = np.random.default_rng(0).normal(size=(30, 3))
    y = np.arange(30) % 2

    def run_experiment(X_train, y_train, X_new):
        for neighbor_count in (1, 3):
            model = KNeighborsClassifier(neighbor_count).fit(X_train, y_train)
            yield ("all", "kNN", neighbor_count), model.predict(X_new)
        yield ("all", "abstaining", 0), np.full(len(X_new), NO_CALL)

    study = TrainTestStudy(X, y, np.array(["a", "b"]), np.arange(10, 30), np.arange(10))
    errors = study.count_errors(run_experiment)
    for neighbor_count, row in get_curve(errors, "all", "kNN").iterrows():
        model = KNeighborsClassifier(neighbor_count).fit(X[10:], y[10:])
        is_error = model.predict(X) != y
        is_held_out_error = cross_val_predict(model, X[10:], y[10:], cv=LeaveOneOut()) != y[10:]
        assert row.tolist() == [is_error[10:].sum(), 0, is_held_out_error.sum(), 0, is_error[:10].sum(), 0]
    assert errors.iloc[-1].tolist() == [0, 20, 0, 20, 0, 10]


def test_tie_selects_the_first_setting():
    assert find_best_row(pd.DataFrame({"test": [2, 1, 1]}, [8, 4, 2]), "test").name == 4


def test_no_method_is_fitted_on_the_samples_that_it_predicts():
    data = simulate(40, 800)
    X = 2**data.X
    y = np.unique(data.y, return_inverse=True)[1]
    expected = dict(run_all_methods(X[:20], y[:20], X[20:30]))
    with_outliers = dict(run_all_methods(X[:20], y[:20], np.vstack([X[20:30], 50 * X[30:]])))
    assert_array_equal(list(expected.values()), [with_outliers[key][:10] for key in expected])

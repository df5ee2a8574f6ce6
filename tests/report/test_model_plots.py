import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.svm import SVC

import probfs
from probfs import InputError, plot_basis, plot_decision_boundary, plot_mixture, plot_path
from probfs.report.plotting import render_png


def test_cut_point_is_the_intersection_of_the_components(ax):
    values = np.random.default_rng(0).normal([0, 6], 1, (200, 2)).ravel()
    assert plot_mixture([*values, np.nan], ax=ax) is ax
    (x, low), (_, high), (cut, _) = (line.get_data() for line in ax.lines)
    assert np.trapezoid(low + high, x) == pytest.approx(1, abs=0.01)
    assert cut[0] == pytest.approx(x[np.argmax(high > low)], abs=x[1] - x[0])


def test_path_legend_lists_features_in_entry_order(ax):
    X = np.random.default_rng(0).normal(size=(200, 3))
    path = probfs.lasso_path(X, X @ [1, 0, -3])
    assert plot_path(path, ["weak", "inactive", r"$\no$"], ax=ax) is ax
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"$\no$", "weak"]
    assert_array_equal(ax.lines[1].get_ydata(), path.coefs[:, 2])
    render_png(ax.figure)


def test_multiclass_path_requires_a_label(ax):
    X = np.random.default_rng(0).normal(size=(30, 1))
    y = list("abc") * 10
    path = probfs.logistic_path(X, y, [0.1, 0.01], l1_ratio=0)
    assert_array_equal(plot_path(path, label="c", ax=ax).lines[1].get_ydata(), path.coefs[:, 2, 0])
    with pytest.raises(InputError, match="one of the classes"):
        plot_path(path)


def test_regions_margins_and_support_vectors_match_libsvm(ax):
    data = probfs.simulate(40, 2, n_informative=2, n_redundant=0, effect=2)
    classifier = probfs.SupportVectorClassifier()
    oracle = SVC(kernel="linear", tol=1e-8).fit(data.X, data.y)
    assert plot_decision_boundary(classifier, data.to_frame(), data.y, ax=ax) is ax
    assert not hasattr(classifier, "classes_")
    for level, contour in zip([-1, 0, 1], ax.collections[0].get_paths(), strict=True):
        assert_allclose(oracle.decision_function(contour.vertices), level, atol=1e-3)
    assert_array_equal(ax.lines[-1].get_xydata(), data.X[np.sort(oracle.support_)])
    left, right, bottom, top = ax.images[0].get_extent()
    corners = ax.images[0].get_array()[[0, -1], [-1, 0]]
    assert_array_equal(oracle.classes_[corners], oracle.predict([[right, bottom], [left, top]]))


def test_each_basis_term_is_a_line(ax):
    assert plot_basis(probfs.PolynomialBasis(2), [0, 3], ax=ax) is ax
    x = ax.lines[0].get_xdata()
    assert_allclose([line.get_ydata() for line in ax.lines], [x, x**2])
    assert (x[0], x[-1]) == (0, 3)


@pytest.mark.parametrize(
    ("plot", "arguments", "message"),
    [
        (plot_mixture, [[1, 1]], "two differ"),
        (plot_basis, [probfs.GaussianBasis], "basis"),
        (plot_path, [np.ones((2, 2))], "path"),
        (plot_decision_boundary, [SVC(), np.eye(3), [0, 1, 1]], "two features"),
    ],
)
def test_invalid_arguments_are_rejected(plot, arguments, message):
    with pytest.raises(InputError, match=message):
        plot(*arguments)

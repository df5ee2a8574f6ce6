"""The laws of a Filter."""

from typing import Any

import numpy as np
import pytest

from probfs.base.fitting import clone_with_seed
from probfs.filters.base import Filter
from probfs.matrix.blocks import to_dense
from probfs.runtime.types import ArrayLike, Ints
from probfs.testing.law import LawSet, assert_all, assert_close, assert_inputs_unchanged
from probfs.testing.strategies import LabelledData, PlantedData, labelled_data, planted_features, seeds
from probfs.testing.variants import convert_to_class_names, convert_to_counts, create_storage_variants

LAWS = LawSet(Filter, example_count=15)
_DATA = labelled_data()


def _create_clone(selector: Filter, X: ArrayLike, n_features: int = 5) -> Any:
    return clone_with_seed(selector, 0).set_params(n_features=min(n_features, X.shape[1]))


def _fit_clone(selector: Filter, X: ArrayLike, y: ArrayLike, n_features: int = 5) -> Any:
    return _create_clone(selector, X, n_features).fit(X.copy(), y.copy())


def _assert_same_order(first: Any, second: Any, condition: str, columns: Ints | None = None) -> None:
    """Assert that two fitted filters have the same ranking. ``second`` was fitted on ``X[:, columns]``.

    The rankings may differ from the first rank at which both scores are zero, since rounding decides there.
    """
    second_order = second.order_ if columns is None else columns[second.order_]
    is_different = first.order_[: len(second_order)] != second_order[: len(first.order_)]
    if is_different.any():
        rank = is_different.argmax()
        scores = [fit.scores_[fit.order_[rank]] for fit in (first, second) if hasattr(fit, "scores_")]
        has_zero_scores = bool(scores) and np.allclose(scores, 0, atol=1e-12)
        message = "The ranking is {}, but {} it is {}."
        assert_all(has_zero_scores, message, first.order_, condition, second_order)


def _skip_if_random(selector: Filter) -> None:
    if any(name.endswith("random_state") for name in selector.get_params()):
        pytest.skip("A filter with a random_state may depend on the order of its input.")


@LAWS.register_law(data=planted_features())
def ranks_signal_above_noise(selector: Filter, data: PlantedData) -> None:
    """If some features separate the classes, the top-ranked feature is not noise."""
    if not selector.needs_outcome:
        pytest.skip("This filter is unsupervised.")
    selected = _fit_clone(selector, data.X, data.y).selected_
    assert_all(len(selected) > 0, "It selects no feature.")
    message = "It ranks column {}, which is noise, first. Higher scores must be better: is a sign reversed?"
    assert_all(data.roles[selected[0]] != "noise", message, selected[0])


@LAWS.register_law(data=_DATA)
def ignores_the_order_of_columns(selector: Filter, data: LabelledData) -> None:
    """The rank of a feature does not depend on its column index."""
    _skip_if_random(selector)
    columns = np.arange(data.X.shape[1])[::-1]
    reversed_fit = _fit_clone(selector, data.X[:, columns], data.y)
    _assert_same_order(_fit_clone(selector, *data), reversed_fit, "with the columns reversed", columns)


@LAWS.register_law(data=_DATA, seed=seeds)
def ignores_the_order_of_samples(selector: Filter, data: LabelledData, seed: int) -> None:
    """The ranking is invariant under permutation of the samples."""
    _skip_if_random(selector)
    rows = np.random.default_rng(seed).permutation(len(data.y))
    permuted_fit = _fit_clone(selector, data.X[rows], data.y[rows])
    _assert_same_order(_fit_clone(selector, *data), permuted_fit, "with the samples permuted")


@LAWS.register_law(data=_DATA)
def leaves_its_input_unchanged(selector: Filter, data: LabelledData) -> None:
    """`fit` does not modify X or y."""
    assert_inputs_unchanged(_create_clone(selector, data.X).fit, X=data.X, y=data.y)


@LAWS.register_law(data=_DATA)
def resets_state_on_refit(selector: Filter, data: LabelledData) -> None:
    """The same data and seed give the same ranking, regardless of any previous fit."""
    refitted = _fit_clone(selector, data.X[::-1, ::-1], data.y).fit(data.X.copy(), data.y)
    _assert_same_order(_fit_clone(selector, *data), refitted, "after a fit on other data")


@LAWS.register_law(data=labelled_data(max_features=5))
def accepts_constants_and_duplicates(selector: Filter, data: LabelledData) -> None:
    """Constant features score zero and rank last, and a duplicated feature causes no error."""
    X = np.c_[np.full(len(data.y), 0.1), np.zeros(len(data.y)), data.X, data.X[:, 0]]
    fitted = _fit_clone(selector, X, data.y, X.shape[1])
    prefix = "With two constant columns prepended and a duplicate appended, "
    assert_all(np.diff((fitted.order_ < 2).astype(int)) >= 0, prefix + "the ranking is {}.", fitted.order_)
    for fit in fitted, _fit_clone(selector, X[:, :2], data.y):
        if hasattr(fit, "scores_"):
            assert_close(fit.scores_[:2], [0, 0], prefix + "the constants score {}.", atol=0)


@LAWS.register_law("symmetric", data=labelled_data(min_per_class=2, min_features=10), seed=seeds)
def is_symmetric(selector: Filter, data: LabelledData, seed: int) -> None:
    """Scores and ranks, even of tied features, are invariant under permutation of classes, samples and columns."""
    rng = np.random.default_rng(seed)
    rows, columns = (rng.permutation(length) for length in data.X.shape)
    fitted = _fit_clone(selector, *data)
    permuted_fit = _fit_clone(selector, data.X[rows][:, columns], convert_to_class_names(data.y[rows]))
    assert_close(fitted.order_, columns[permuted_fit.order_], "The ranking {} becomes {}.")
    if hasattr(fitted, "scores_"):
        assert_close(fitted.scores_[columns], permuted_fit.scores_, "The scores {} become {}.", 1e-12)


@LAWS.register_law("scale-invariant", data=labelled_data(min_per_class=8))
def is_scale_invariant(selector: Filter, data: LabelledData) -> None:
    """The ranking is invariant under shifting and scaling of each feature."""
    rescaled_fit = _fit_clone(selector, (data.X + 1e4) * np.geomspace(1e-30, 1e30, data.X.shape[1]), data.y)
    _assert_same_order(_fit_clone(selector, *data), rescaled_fit, "after rescaling by 1e-30 to 1e30")


@LAWS.register_law("any-storage", data=labelled_data(min_per_class=8, min_features=6))
def ignores_storage_format(selector: Filter, data: LabelledData) -> None:
    """Sparse, integer, memory-mapped and DataFrame formats of the same counts give the same ranks and scores."""
    X = convert_to_counts(data.X)
    fitted = _fit_clone(selector, X, data.y)
    for name, variant in create_storage_variants(X).items():
        variant_fit = _create_clone(selector, X).fit(variant, data.y)
        condition = f"for counts in {name} format"
        _assert_same_order(fitted, variant_fit, condition)
        expected, actual = (np.sort(getattr(fit, "scores_", [])) for fit in (fitted, variant_fit))
        assert_close(expected, actual, "The scores are {}, but " + condition + " they are {}.")
        assert_all(to_dense(variant) == X, "fit modified X in {} format.", name)

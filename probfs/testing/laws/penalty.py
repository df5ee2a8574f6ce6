"""The laws of a Penalty."""

import numpy as np
from hypothesis import strategies as st

from probfs.runtime.types import Floats
from probfs.solvers.penalties.base import Penalty
from probfs.testing.law import LawSet, assert_all, assert_close, assert_inputs_unchanged, assert_shape
from probfs.testing.strategies import LabelledData, generate_arrays, labelled_data

LAWS = LawSet(Penalty, example_count=30)
_WEIGHTS = generate_arrays(float, st.integers(2, 6), st.integers(-5, 5).map(float) | st.floats(-20, 20))


def _compute_costs(penalty: Penalty, weights: Floats) -> Floats:
    costs = np.asarray(penalty(weights.copy()))
    assert_shape(costs, weights.shape, "Return the cost of each weight, not their sum.")
    return costs


@LAWS.register_law(weights=_WEIGHTS)
def is_separable(penalty: Penalty, weights: Floats) -> None:
    """Each weight has a finite, non-negative cost that does not depend on the other weights."""
    costs = _compute_costs(penalty, weights)
    assert_all(np.isfinite(costs) & (costs >= -1e-12), "The costs are {}.", costs)
    single_costs = np.concatenate([_compute_costs(penalty, weight) for weight in weights[:, None]])
    assert_close(costs, single_costs, "A vector has the costs {}, but single weights have {}.")


@LAWS.register_law(weights=_WEIGHTS)
def ignores_the_sign(penalty: Penalty, weights: Floats) -> None:
    """w and -w have the same cost."""
    costs = _compute_costs(penalty, weights)
    assert_close(costs, _compute_costs(penalty, -weights), "w costs {}, but -w costs {}.")


@LAWS.register_law(weights=_WEIGHTS)
def is_non_decreasing(penalty: Penalty, weights: Floats) -> None:
    """The cost is a non-decreasing function of |w|."""
    magnitudes = np.sort(np.abs(weights))
    costs = _compute_costs(penalty, magnitudes)
    tolerance = 1e-9 * (1 + np.abs(costs[:-1]))
    assert_all(costs[1:] >= costs[:-1] - tolerance, "The magnitudes {} cost {}.", magnitudes, costs)


@LAWS.register_law(weights=_WEIGHTS)
def is_continuous(penalty: Penalty, weights: Floats) -> None:
    """The cost is continuous, including at zero."""
    magnitudes = np.abs(weights)
    left = _compute_costs(penalty, magnitudes * (1 - 1e-12))
    right = _compute_costs(penalty, magnitudes * (1 + 1e-12) + 1e-300)
    tolerance = 1e-3 * np.abs(_compute_costs(penalty, magnitudes + 1)) + 1e-12
    assert_all(
        np.abs(right - left) <= tolerance,
        "The penalty is discontinuous: {} below these weights, {} above.",
        left,
        right,
    )


@LAWS.register_law(weights=_WEIGHTS)
def leaves_its_input_unchanged(penalty: Penalty, weights: Floats) -> None:
    """A penalty does not modify the weights."""
    assert_inputs_unchanged(penalty, weights=weights)


@LAWS.register_law(data=labelled_data(max_features=4))
def solves_to_a_local_minimum(penalty: Penalty, data: LabelledData) -> None:
    """No small change to one weight from `solve` decreases ½ ‖t - Φw‖² + Σ cost, for centred X and y."""
    design = data.X - data.X.mean(axis=0)
    target = data.y - data.y.mean()
    weights = penalty.solve(design.copy(), target.copy())
    assert_shape(weights, design.shape[1:])

    def compute_objective(w: Floats) -> float:
        return float(np.sum((target - design @ w) ** 2) / 2 + _compute_costs(penalty, w).sum())

    steps = 1e-3 * np.eye(len(weights))
    neighbor = min(weights + np.r_[steps, -steps], key=compute_objective)
    is_minimum = compute_objective(neighbor) >= compute_objective(weights) - 1e-5
    assert_all(is_minimum, "solve returns {}, but {} has a lower objective.", weights, neighbor)


@LAWS.register_law("convex", weights=_WEIGHTS)
def is_convex(penalty: Penalty, weights: Floats) -> None:
    """The cost at the midpoint of two weights is at most their mean cost, so a local minimum is global."""
    costs = _compute_costs(penalty, weights)
    mean_costs = (costs[1:] + costs[:-1]) / 2
    midpoint_costs = _compute_costs(penalty, (weights[1:] + weights[:-1]) / 2)
    message = "The midpoints of adjacent weights cost {}, but the mean costs are {}."
    assert_all(midpoint_costs <= mean_costs * (1 + 1e-9) + 1e-12, message, midpoint_costs, mean_costs)

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax

from probfs import InputError
from probfs.solvers.losses.base import fill_hessian_entries, multiply_hessian
from probfs.solvers.losses.factory import create_log_loss
from probfs.solvers.losses.logistic import LogisticLoss
from probfs.solvers.losses.multinomial import MultinomialLoss
from probfs.solvers.losses.squared import SquaredLoss

WEIGHTS = np.linspace(0, 2, 8)
LOSSES = [
    SquaredLoss(np.arange(8) ** 0.5, WEIGHTS),
    LogisticLoss(np.arange(8) % 2, WEIGHTS),
    MultinomialLoss(np.arange(8) % 3, WEIGHTS),
]


@pytest.mark.parametrize("loss", LOSSES, ids=lambda loss: type(loss).__name__)
def test_derivatives_match_finite_differences(loss):
    predictor = 2 * np.random.default_rng(0).normal(size=(loss.n_outputs, 8))
    evaluation = loss.evaluate(predictor)
    entries = np.empty(8)
    for output, sample in np.ndindex(predictor.shape):
        direction = np.zeros(predictor.shape)
        direction[output, sample] = 1
        upper = loss.evaluate(predictor + 1e-5 * direction)
        lower = loss.evaluate(predictor - 1e-5 * direction)
        assert_allclose(evaluation.gradient[output, sample], (upper.value - lower.value) / 2e-5, atol=1e-8)
        expected_column = (upper.gradient - lower.gradient) / 2e-5
        assert_allclose(multiply_hessian(evaluation, direction), expected_column, atol=1e-8)
        for other_output in range(loss.n_outputs):
            fill_hessian_entries(evaluation, other_output, output, entries)
            assert_allclose(entries[sample], expected_column[other_output, sample], atol=1e-8)


@pytest.mark.parametrize("class_count", [2, 5])
@pytest.mark.parametrize("scale", [0.1, 5, 2000])
def test_log_loss_matches_scipy(class_count, scale):
    rng = np.random.default_rng(0)
    y = np.arange(50) % class_count
    weights = rng.uniform(1, 2, 50)
    loss = create_log_loss(y, weights)
    scores = scale * rng.normal(size=(loss.n_outputs, 50))
    evaluation = loss.evaluate(scores)
    log_probabilities = log_softmax(scores * [[0], [1]] if class_count == 2 else scores, axis=0)
    expected_gradient = weights * (np.exp(log_probabilities) - np.eye(class_count)[:, y])
    assert evaluation.value == pytest.approx(-weights @ log_probabilities[y, np.arange(50)], rel=1e-12)
    assert_allclose(evaluation.gradient, expected_gradient[-len(scores) :], atol=1e-13)


@pytest.mark.parametrize(
    ("loss", "scores"), [(LogisticLoss([1]), [[60.0]]), (MultinomialLoss([1]), [[0], [60.0]])]
)
def test_loss_near_zero_keeps_relative_precision(loss, scores):
    evaluation = loss.evaluate(np.array(scores))
    assert_allclose([evaluation.value, -evaluation.gradient[-1, 0]], np.exp(-60), rtol=1e-8)


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        (LogisticLoss([-1, 1]), "class codes 0 and 1"),
        (MultinomialLoss([-1, 2]), "class codes 0, 1"),
        (MultinomialLoss([0.5, 2]), "class codes 0, 1"),
        (MultinomialLoss([0, 2]), r"\(3, n_samples\)"),
        (SquaredLoss([1, 2, 3]), r"y has shape \(3,\)"),
        (SquaredLoss([1, 2], [1]), r"sample_weight \(1,\)"),
    ],
)
def test_invalid_argument_is_rejected(loss, message):
    with pytest.raises(InputError, match=message):
        loss.evaluate(np.zeros((1, 2)))

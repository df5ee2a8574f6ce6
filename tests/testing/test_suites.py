"""Incorrect subclasses fail with a message that explains the defect, and correct third-party ones pass."""

import subprocess
import sys
from itertools import count

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import stats
from scipy.special import rel_entr
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import MultinomialNB
from sklearn.tree import DecisionTreeClassifier

from probfs import (
    Basis,
    Distribution,
    Divergence,
    InputError,
    Kernel,
    Partition,
    Penalty,
    Quantizer,
    ScoreFilter,
)
from probfs.testing import suite
from probfs.testing.law import Law


def create_subject(base, laws=(), **methods):
    """Return an instance of a new subclass of ``base`` that has the given static ``methods``."""
    attributes = {name: staticmethod(method) for name, method in methods.items()}
    return type("CustomSubject", (base,), {"laws": laws} | attributes)()


def create_callable(base, function, *laws):
    return create_subject(base, laws, __call__=function)


def create_distribution(logpdf, sampler):
    return create_subject(
        Distribution, logpdf=logpdf, sample=lambda n, seed: sampler.rvs(size=n, random_state=seed)
    )


def create_filter(score_features, *laws):
    return create_subject(ScoreFilter, laws, score_features=score_features)


def create_quantizer(levels):
    return create_subject(Quantizer, levels=levels)


def compute_mean_range(X, y):
    return np.ptp([X[y == label].mean(axis=0) for label in np.unique(y)], axis=0)


def compute_chi_square(p, q):
    return np.where(p == q, 0, (p - q) ** 2 / q).sum(axis=-1)


class NearestCentroid:
    select_index = staticmethod(np.argmin)

    def fit(self, X, y):
        self.labels = np.unique(y)
        self.means = np.array([X[y == label].mean(axis=0) for label in self.labels])

    def predict(self, X):
        return self.labels[self.select_index(((X[:, None] - self.means) ** 2).sum(axis=-1), axis=1)]


class OneBasedPartition(Partition):
    codes = np.array([1, 2, 2])
    n_cells = 2


TestChiSquare = suite(create_callable(Divergence, compute_chi_square, "monotone"))
TestReverseKL = suite(create_callable(Divergence, lambda p, q: rel_entr(q, p).sum(axis=-1)))
TestDuckTypedClassifier = suite(NearestCentroid())
TestDecisionTree = suite(DecisionTreeClassifier())
TestPositiveOnlyClassifier = suite(MultinomialNB())
TestCauchy = suite(create_distribution(stats.cauchy.logpdf, stats.cauchy))
TestPoisson = suite(create_distribution(stats.poisson(30).logpmf, stats.poisson(30)))
TestInPlaceQuantizer = suite(create_quantizer(lambda X: np.subtract(X, X.mean(axis=0), out=X) > 0))

BIVARIATE_NORMAL = stats.multivariate_normal([0, 0])
#: An incorrect subject, the law that it violates, and a pattern in the failure message.
DEFECTS = [
    (
        create_callable(Divergence, lambda p, q: -compute_chi_square(p, q)),
        "is_never_negative",
        "sign reversed",
    ),
    (create_callable(Divergence, lambda p, q: abs(p - q).sum()), "reduces_the_last_axis", "axis=-1"),
    (
        create_callable(Divergence, lambda p, q: (p * np.log(p / q)).sum(-1)),
        "is_zero_at_equality",
        "Handle zeros",
    ),
    (create_callable(Divergence, compute_chi_square, "symmetric"), "is_symmetric", "claims 'symmetric'"),
    (create_callable(Divergence, compute_chi_square, "bounded"), "is_bounded", "infinite"),
    (create_distribution(lambda x: -(x**2) / 2, stats.norm), "is_normalised", r"probability is 2\.5"),
    (
        create_distribution(lambda x: BIVARIATE_NORMAL.logpdf(x) + np.log(2), BIVARIATE_NORMAL),
        "is_normalised",
        r"probability is (2|1\.9)",
    ),
    (
        create_distribution(stats.norm(1).logpdf, stats.norm),
        "samples_follow_the_density",
        "the density gives",
    ),
    (OneBasedPartition(), "numbers_its_cells_from_zero", "from 1 to 2, and n_cells is 2"),
    (create_quantizer(lambda X: X.mean() < X), "quantizes_features_independently", "axis=0"),
    (create_quantizer(lambda X: X.argsort(0).argsort(0)), "maps_equal_values_to_one_level", "levels are"),
    (create_filter(lambda X, y: -compute_mean_range(X, y)), "ranks_signal_above_noise", "sign reversed"),
    (
        create_filter(lambda X, y: compute_mean_range(X, y) - np.arange(X.shape[1]) / 10),
        "ignores_the_order_of_columns",
        "columns reversed",
    ),
    (
        create_filter(lambda X, y: compute_mean_range(np.abs(X, out=X), y)),
        "leaves_its_input_unchanged",
        "writes to its input",
    ),
    (create_filter(compute_mean_range, "scale-invariant"), "is_scale_invariant", "scaling by 1e-30"),
    (create_subject(NearestCentroid, select_index=np.argmax), "learns_separable_classes", "accuracy is 0%"),
    (
        create_subject(NearestCentroid, predict=lambda X: np.zeros(len(X), int)),
        "predicts_training_labels",
        r"predicts \[0\]",
    ),
    (create_callable(Kernel, lambda A, B: np.tanh(A @ B.T)), "is_positive_semi_definite", "indefinite"),
    (
        create_callable(Basis, lambda X: X - X.mean(axis=0)),
        "expands_samples_independently",
        "belongs in `fit`",
    ),
    (create_callable(Penalty, lambda w: np.maximum(w, 0)), "ignores_the_sign", "but -w"),
    (create_callable(Penalty, lambda w: 1.0 * (w != 0)), "is_continuous", "discontinuous"),
    (
        create_subject(Penalty, __call__=np.abs, solve=lambda X, t: np.zeros(X.shape[1])),
        "solves_to_a_local_minimum",
        "lower objective",
    ),
]


@pytest.mark.parametrize(("subject", "law_name", "pattern"), DEFECTS, ids=[name for _, name, _ in DEFECTS])
def test_failure_message_explains_the_defect(subject, law_name, pattern):
    with pytest.raises(pytest.fail.Exception, match=f"(?s)breaks a law: .*{pattern}"):
        getattr(suite(subject)(), f"test_{law_name}")()


@pytest.mark.parametrize("wrap_subject", [lambda subject: subject, st.just], ids=["instance", "strategy"])
def test_counterexample_is_minimal(wrap_subject):
    subject = create_callable(Divergence, lambda p, q: compute_chi_square(p, q) + 1)
    with pytest.raises(pytest.fail.Exception, match=r"p = array\(\[\d\.\d* *, \d\.\d* *\]\)"):
        suite(wrap_subject(subject))().test_is_zero_at_equality()


def test_failure_that_does_not_recur_during_shrinking_is_reported():
    call_counter = count()
    subject = create_callable(Divergence, lambda p, q: compute_chi_square(p, q) + (next(call_counter) == 3))
    with pytest.raises(pytest.fail.Exception, match="not 0"):
        suite(subject)().test_is_zero_at_equality()


def test_subjects_share_generated_inputs_but_not_their_modifications():
    generated_inputs = []
    received_inputs = []

    def create_input(number):
        generated_inputs.append([number])
        return generated_inputs[-1]

    def clear_input(subject, values):
        received_inputs.append(values.copy())
        values.clear()

    law = Law(clear_input, (("values", st.integers().map(create_input)),), claim=None)
    for subject in "first", "second":
        assert law.find_counterexample(subject, 20) is None
    assert len(generated_inputs) == 20
    assert received_inputs == 2 * generated_inputs


@pytest.mark.parametrize(
    ("subject", "message"),
    [
        (NearestCentroid, r"Write suite\(NearestCentroid\(\)\)"),
        (3, "no laws for int"),
        (Ridge(), "regressor"),
        (create_callable(Divergence, compute_chi_square, "symetric"), "can claim .*symmetric"),
        (create_subject(Distribution, ["symmetric"], logpdf=None, sample=None), "can claim no optional law"),
    ],
)
def test_invalid_subject_is_rejected(subject, message):
    with pytest.raises(InputError, match=message):
        suite(subject)


def test_only_the_testing_package_requires_the_testing_extra():
    block_imports = "import sys; sys.modules.update(hypothesis=None, pytest=None)"
    code = f"{block_imports}; from probfs import *; import probfs; print('loaded'); probfs.testing"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert process.stdout.strip() == "loaded"
    assert 'pip install "probfs[testing]"' in process.stderr

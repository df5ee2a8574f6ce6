import inspect
import subprocess
import sys

import pytest
from sklearn.base import ClassifierMixin

import probfs
from probfs.cli.catalog import CLASSIFIERS, MODELS, SELECTORS
from probfs.cli.method_parser import MethodParser


def parse_method(text, catalog):
    return MethodParser().parse_method(text, catalog)


@pytest.mark.parametrize(("base", "catalog"), [(probfs.Selector, SELECTORS), (ClassifierMixin, CLASSIFIERS)])
def test_every_public_method_has_a_short_name(base, catalog):
    public_members = (getattr(probfs, name) for name in probfs.__all__)
    concrete_classes = {
        cls
        for cls in public_members
        if inspect.isclass(cls) and issubclass(cls, base) and not inspect.isabstract(cls)
    }
    assert {type(parse_method(name, catalog)) for name in catalog} == concrete_classes
    assert all(type(parse_method(cls.__name__, catalog)) is cls for cls in concrete_classes)


def test_parameters_are_parsed():
    chain = parse_method(
        "chain(stages=[anova(n_features=9), gain(divergence=RenyiDivergence(alpha=2))])", SELECTORS
    )
    assert chain.stages[0].n_features == 9
    assert chain.stages[1].divergence == probfs.RenyiDivergence(2)
    assert parse_method("Gain (quantizer__n_components=3)", SELECTORS).quantizer.n_components == 3
    model = parse_method("gaussian(covariance=per-class, class_weight=none, shrinkage=1e-1)", CLASSIFIERS)
    assert (model.covariance, model.class_weight, model.shrinkage) == ("per-class", None, 0.1)
    assert parse_method("sklearn.svm:SVC(C=3)", CLASSIFIERS).C == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("anuva", "Choose from .*anova"),
        ("anova(size=3)", "It takes n_features"),
        ("anova(n_features=", "Cannot parse"),
        ("anova(n_features=print('run'))", "Cannot parse"),
        ("anova(n_features=simulate())", "Cannot parse"),
        ("fvm(kernel=rbf)", "Choose from linear, polynomial, gaussian"),
        ("rfe(estimator__C=100)", r"Write estimator=NAME\(C=100\), with NAME from .*svm"),
        ("rfe(estimator__kernel__sigma=2)", "needs estimator to be set"),
        ("absent_module:Filter", "Cannot load"),
    ],
)
def test_invalid_expression_is_rejected_without_evaluation(text, message):
    with pytest.raises(probfs.InputError, match=message):
        parse_method(text, SELECTORS)


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("svm(kernel=gaussian)", "kernel", probfs.GaussianKernel()),
        ("svm(kernel=GaussianKernel)", "kernel", probfs.GaussianKernel()),
        ("svm(kernel=gaussian(sigma=2))", "kernel", probfs.GaussianKernel(2)),
        ("fvm(kernel=linear)", "kernel", probfs.LinearKernel()),
        ("gain(divergence=hellinger)", "divergence", probfs.HellingerDivergence()),
        ("gain(divergence=jensen-shannon)", "divergence", probfs.JensenShannonDivergence()),
        ("mrmr(quantizer=quantile)", "quantizer", probfs.QuantileQuantizer()),
        ("rfe(estimator=svm)", "estimator", probfs.SupportVectorClassifier()),
        ("rfe(estimator=svm, estimator__kernel=gaussian)", "estimator__kernel", probfs.GaussianKernel()),
        ("sequential(estimator=knn)", "estimator", probfs.NearestNeighborsClassifier()),
        ("stability(selector=hsic-lasso)", "selector", probfs.HSICLasso()),
        (
            "chain(stages=[anova(n_features=5),svm-weights()])",
            "stages",
            [probfs.AnovaFilter(n_features=5), probfs.SVMWeightSelector()],
        ),
        ("linear(penalty=ridge(2))", "penalty", probfs.RidgePenalty(2)),
        ("logistic(penalty=l1)", "penalty", "l1"),
        ("sklearn.svm:SVC(kernel=linear)", "kernel", "linear"),
        ("anova(keep=[HLA-A, 'a-b(c)', svm])", "keep", ["HLA-A", "a-b(c)", "svm"]),
    ],
)
def test_parameter_determines_the_meaning_of_a_name(text, key, expected):
    assert repr(parse_method(text, SELECTORS | MODELS).get_params()[key]) == repr(expected)


def test_import_loads_neither_sklearn_nor_numba():
    code = "import sys, probfs.cli.app, probfs.cli.method_parser; assert not {'sklearn', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_import_path_is_resolved_unless_it_is_a_string_literal():
    model = parse_method("gain(divergence=probfs:RenyiDivergence(alpha=2), keep=['chr1:5'])", SELECTORS)
    assert (model.divergence, model.keep) == (probfs.RenyiDivergence(2), ["chr1:5"])
    assert (
        parse_method("gain(divergence=probfs:TotalVariation)", SELECTORS).divergence
        == probfs.TotalVariation()
    )

"""Every public callable documents its parameters and its result, and every method has an example and a source."""

import inspect

import pytest
from numpydoc.docscrape import NumpyDocString

import probfs

PUBLIC_OBJECTS = {
    name: getattr(probfs, name)
    for name in probfs.__all__
    if getattr(getattr(probfs, name), "__module__", "").startswith("probfs.")
} | {"datasets.load": probfs.datasets.load, "testing.suite": probfs.testing.suite}
METHOD_BASES = (
    probfs.Selector,
    probfs.Distribution,
    probfs.Divergence,
    probfs.Quantizer,
    probfs.Kernel,
    probfs.Penalty,
    probfs.Basis,
    probfs.Partition,
    probfs.Preprocessor,
    probfs.Loss,
)
METHOD_FUNCTIONS = [
    "evaluate",
    "compare",
    "fit_panel",
    "lasso_path",
    "logistic_path",
    "information_gain",
    "blanket_score",
    "neighborhood_analysis",
]


def list_public_callables():
    callables = dict(PUBLIC_OBJECTS)
    for name, cls in PUBLIC_OBJECTS.items():
        for member_name, member in inspect.getmembers(cls, inspect.isroutine) if inspect.isclass(cls) else []:
            if not member_name.startswith("_") and getattr(member, "__module__", "").startswith("probfs."):
                callables[f"{name}.{member_name}"] = member
    return callables


def is_method_class(cls):
    return (
        inspect.isclass(cls)
        and not inspect.isabstract(cls)
        and (issubclass(cls, METHOD_BASES) or hasattr(cls, "set_params"))
    )


def parse_docstring(item):
    return NumpyDocString(inspect.getdoc(item) or "")


def test_parameters_and_results_are_documented():
    omissions = {}
    for name, item in list_public_callables().items():
        docstring = parse_docstring(item)
        signature = inspect.signature(item.__init__ if inspect.isclass(item) else item)
        entries = docstring["Parameters"] + docstring["Attributes"]
        # A subclass of Evaluation refers to the parameter list of its base.
        if inspect.isclass(item) and issubclass(item, probfs.Evaluation):
            entries += parse_docstring(probfs.Evaluation)["Parameters"]
        documented = {part.strip(" *\\") for entry in entries for part in entry.name.split(",")}
        expected = {parameter for parameter in signature.parameters if not parameter.startswith("_")}
        missing = expected - documented - {"self", "args", "kwargs"}
        has_result = not inspect.isclass(item) and signature.return_annotation not in (None, "None")
        if has_result and not (docstring["Returns"] or docstring["Yields"]):
            missing.add("Returns")
        if missing:
            omissions[name] = sorted(missing)
    assert not omissions


@pytest.mark.parametrize("section", ["Examples", "References"])
def test_every_method_has_the_section(section):
    names = METHOD_FUNCTIONS + [name for name, item in PUBLIC_OBJECTS.items() if is_method_class(item)]
    assert [
        name for name in names if not NumpyDocString(inspect.cleandoc(PUBLIC_OBJECTS[name].__doc__))[section]
    ] == []

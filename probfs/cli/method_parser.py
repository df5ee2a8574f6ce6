"""Parsing of method expressions, as in ``--selector "lasso(l1_ratio=0.5)"``."""

import ast
import importlib
import inspect
import re
import sys
from pathlib import Path
from typing import Any

import attrs

import probfs
from probfs.cli.catalog import CLASSIFIERS, COMPONENT_PARAMETERS, ESTIMATOR_PARAMETERS, MODELS, SELECTORS
from probfs.runtime.errors import InputError

_CONSTANTS = {"true": True, "false": False, "none": None}
# In both patterns the first group matches a string literal, which is left unchanged.
_IMPORT_PATH = re.compile(r"""('[^']*'|"[^"]*")|(?<==)\s*([\w./-]+:\w+)""")
# A following "(" or "=" shows that the hyphenated words name a class or a parameter, and are not a value.
_HYPHENATED_NAME = re.compile(r"""('[^']*'|"[^"]*")|(?<![\w.])([A-Za-z]\w*(?:-\w+)+)(\s*[(=])?""")


@attrs.define
class MethodParser:
    """Builds estimators from expressions, which it parses and never evaluates."""

    #: The standalone ``.py`` files that classes were imported from, which a cluster's workers also need.
    source_files: set[Path] = attrs.Factory(set)

    def parse_method(self, text: str, catalog: dict[str, str]) -> Any:
        """Build the estimator that ``NAME`` or ``NAME(parameter=value, ...)`` describes.

        NAME is a short name or class name in ``catalog``, or ``module:Class``. A value is a literal, an unquoted
        string, a list, or another expression, such as ``RenyiDivergence(alpha=2)``. The parameter determines what a
        short name refers to, as in ``kernel=gaussian`` and ``estimator=gaussian``.
        """
        name, parenthesis, arguments = (part.strip() for part in text.partition("("))
        cls = self._import_class(name) if ":" in name else _find_class(name, catalog)
        if cls is None:
            raise InputError(f"Unknown method {name!r}. Choose from {', '.join(catalog)} or module:Class.")
        source = f"method({arguments}" if parenthesis else "method()"
        source = _IMPORT_PATH.sub(lambda match: match[1] or repr(match[2]), source)
        try:
            call = ast.parse(_HYPHENATED_NAME.sub(_escape_hyphens, source), mode="eval").body
        except (SyntaxError, ValueError):
            call = None
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise InputError(f"Cannot parse {text!r}. Write it as {name}(parameter=value, other=value).")
        return self._build_instance(cls, call)

    def parse_model(self, text: str | None) -> Any:
        """Build the ``--classifier`` pipeline: standardisation, then the model, class-balanced by default."""
        if text is None:
            return None
        from sklearn.pipeline import make_pipeline

        from probfs.models.base import PredictorClassifier

        model = self.parse_method(text, MODELS)
        if isinstance(model, PredictorClassifier) and "class_weight" not in text:
            model.class_weight = "balanced"
        return make_pipeline(probfs.Standardizer(), model)

    def _import_class(self, import_path: str) -> Any:
        module_name, _, class_name = import_path.rpartition(":")
        path = Path(module_name) if module_name.endswith(".py") else Path.cwd() / f"{module_name}.py"
        sys.path.append(str(path.parent))
        try:
            cls = getattr(importlib.import_module(path.stem), class_name)
        except Exception as error:  # User code can raise anything.
            raise InputError(f"Cannot load {import_path}: {type(error).__name__}: {error}") from error
        if path.is_file():
            self.source_files.add(path)
        return cls

    def _build_instance(self, cls: Any, call: ast.Call | None) -> Any:
        nodes = {str(keyword.arg): keyword.value for keyword in call.keywords} if call else {}
        args = [self._parse_value(node, {}) for node in call.args] if call else []
        kwargs = {
            key: self._parse_value(node, _get_catalog(cls, key))
            for key, node in nodes.items()
            if "__" not in key
        }
        try:
            instance = cls(*args, **kwargs)
            for key in sorted(nodes.keys() - kwargs.keys()):
                self._set_nested_parameter(instance, key, nodes[key])
        except (TypeError, ValueError, AttributeError) as error:
            usage = f" It takes {', '.join(inspect.signature(cls).parameters)}." if callable(cls) else ""
            name = getattr(cls, "__name__", cls)
            raise InputError(f"Cannot construct {name}: {str(error).rstrip('.')}.{usage}") from error
        return instance

    def _set_nested_parameter(self, estimator: Any, key: str, node: ast.expr) -> None:
        params = estimator.get_params()
        for parent, value in params.items():
            if value is None and key.startswith(f"{parent}__"):
                example = f"{parent}=NAME({key.removeprefix(f'{parent}__')}={ast.unparse(node)})"
                catalogs = ESTIMATOR_PARAMETERS | COMPONENT_PARAMETERS
                names = ", ".join(catalogs.get(parent.rpartition("__")[2], ["a class"]))
                raise InputError(f"{key} needs {parent} to be set. Write {example}, with NAME from {names}")
        parent, _, parameter_name = key.rpartition("__")
        catalog = _get_catalog(type(params.get(parent)), parameter_name)
        estimator.set_params(**{key: self._parse_value(node, catalog)})

    def _parse_value(self, node: ast.expr, catalog: dict[str, str]) -> Any:
        if isinstance(node, ast.List | ast.Tuple):
            return [self._parse_value(item, catalog) for item in node.elts]
        if isinstance(node, ast.Name) and node.id.lower() in _CONSTANTS:
            return _CONSTANTS[node.id.lower()]
        call = node if isinstance(node, ast.Call) else None
        name_node = call.func if call else node
        name = name_node.id if isinstance(name_node, ast.Name) else getattr(name_node, "value", None)
        if isinstance(name, str):
            if not (call or catalog):
                return name
            if ":" in name:
                return self._build_instance(self._import_class(name), call)
            cls = _find_class(name, catalog or SELECTORS | CLASSIFIERS) or getattr(probfs, name, None)
            if isinstance(cls, type):
                return self._build_instance(cls, call)
            if catalog:
                raise InputError(f"{name!r} is not a valid value. Choose from {', '.join(catalog)}.")
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError):
            raise InputError(
                f"Cannot parse {ast.unparse(node)!r}. A value is a number, word, list or probfs class, as in "
                "divergence=RenyiDivergence(alpha=2)."
            ) from None


def _escape_hyphens(match: re.Match[str]) -> str:
    """Convert hyphenated words to an identifier if they name a class or parameter, and else to a string literal."""
    literal, words, delimiter = match.groups()
    return literal or (words.replace("-", "_") + delimiter if delimiter else repr(words))


def _normalize_name(name: str) -> str:
    return re.sub(r"[-_]", "", name).lower()


def _find_class(name: str, catalog: dict[str, str]) -> Any:
    for short_name, class_name in catalog.items():
        stem = re.sub("(Filter|Selector|Classifier)$", "", class_name)
        if _normalize_name(name) in map(_normalize_name, (short_name, class_name, stem)):
            return getattr(probfs, class_name)
    return None


def _get_catalog(cls: Any, parameter_name: str) -> dict[str, str]:
    """Return the short names that a parameter accepts; none if it takes a string, as SVC's ``kernel`` does."""
    if parameter_name not in COMPONENT_PARAMETERS or not callable(cls) or cls is type(None):
        return ESTIMATOR_PARAMETERS.get(parameter_name, {})
    parameter = inspect.signature(cls).parameters.get(parameter_name)
    type_names = f"{parameter.annotation} {type(parameter.default).__mro__}" if parameter else ""
    takes_component = re.search(rf"\b{parameter_name.title()}\b", type_names)
    return COMPONENT_PARAMETERS[parameter_name] if takes_component else {}

"""The schema of the fitted values in ``panel.json``.

The kinds and keys here are the file format: changing one needs a new version and a migration. When an attribute is
renamed, map its key to the new name, as in ``_define_kind(FillStep, values="fill_values")``.
"""

from collections.abc import Mapping
from types import UnionType
from typing import Any, TypeAlias, get_args, get_origin

import attrs
import numpy as np

from probfs.distributions.covariance import Covariance
from probfs.distributions.multivariate_gaussian import MultivariateGaussian
from probfs.kernels.gaussian import GaussianKernel
from probfs.kernels.linear import LinearKernel
from probfs.kernels.polynomial import PolynomialKernel
from probfs.models.gaussian import GaussianPredictor
from probfs.models.neighbors import NeighborsPredictor
from probfs.models.predictor import LinearPredictor
from probfs.models.svm import SupportVectorPredictor
from probfs.models.voting import VotingPredictor
from probfs.panel.level_baseline import LevelBaseline
from probfs.panel.quality_control import QualityControl
from probfs.preprocessing.common_steps import BypassStep, ClipStep, FillStep, LogStep, SelectStep
from probfs.preprocessing.dudoit import StandardizeSamplesStep
from probfs.preprocessing.generalized_log import ArcsinhStep
from probfs.preprocessing.log_cpm import NormalizeStep
from probfs.preprocessing.pipeline import FittedPipeline
from probfs.preprocessing.standardizer import ScaleStep
from probfs.resampling.calibration import Calibration
from probfs.runtime.errors import InputError

#: For each kind of value, a frozen attrs class and the attribute that each JSON key stores.
Schema: TypeAlias = Mapping[str, tuple[type, dict[str, str]]]


def _define_kind(value_type: type, /, *keys: str, **renamed_keys: str) -> tuple[type, dict[str, str]]:
    """Return the entry whose ``keys`` store attributes of the same name, and ``renamed_keys`` of another."""
    return value_type, {key: key for key in keys} | renamed_keys


SCHEMA: Schema = {
    "recipe": _define_kind(FittedPipeline, "steps", "inputs", "outputs"),
    "keep": _define_kind(SelectStep, "columns"),
    "fill": _define_kind(FillStep, "values"),
    "scale": _define_kind(ScaleStep, "means", "scales"),
    "clip": _define_kind(ClipStep, "floor", "ceiling"),
    "log": _define_kind(LogStep, "base", "offset"),
    "arcsinh": _define_kind(ArcsinhStep, "scales", "offsets"),
    "bypass": _define_kind(BypassStep, "step", "mask"),
    "normalize": _define_kind(NormalizeStep, "total"),
    "standardize-samples": _define_kind(StandardizeSamplesStep),
    "linear": _define_kind(LinearPredictor, "coefs", "intercepts", "n_iter"),
    "gaussian": _define_kind(GaussianPredictor, "gaussians", "priors"),
    "neighbors": _define_kind(NeighborsPredictor, "samples", "y", "class_weights", "n_neighbors", "metric"),
    "voting": _define_kind(VotingPredictor, "weights", "midpoints", "priors"),
    "support-vectors": _define_kind(
        SupportVectorPredictor, "kernel", "vectors", "coefs", "intercepts", "slope"
    ),
    "multivariate-gaussian": _define_kind(MultivariateGaussian, "mean", "covariance"),
    "covariance": _define_kind(Covariance, "scales", "axes", "spectrum", rest="complement_eigenvalue"),
    "linear-kernel": _define_kind(LinearKernel),
    "polynomial-kernel": _define_kind(PolynomialKernel, "degree", "offset"),
    "gaussian-kernel": _define_kind(GaussianKernel, "sigma"),
    "calibration": _define_kind(
        Calibration, "slope", "offsets", "prevalence", "thresholds", "overrides_calls"
    ),
    "quality-control": _define_kind(
        QualityControl,
        "minimums",
        "maximums",
        "deviations",
        "min_spreads",
        "min_peak",
        "weights",
        "has_non_detects",
        "excludes_zero",
        "tie_rates",
        "class_means",
        "within_deviations",
        "panel_levels",
        sentinels="control_levels",
        library_shares="library_shares",
        numbered_names="numbered_names",
    ),
    "sentinels": _define_kind(
        LevelBaseline,
        "names",
        "columns",
        "is_linear",
        "medians",
        "feature_deviation",
        "level_range",
        "level_deviation",
    ),
}


def encode_value(value: Any, schema: Schema = SCHEMA) -> Any:
    """Convert ``value`` to JSON types. Raise an InputError if its type is not in ``schema``."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, tuple):
        return [encode_value(item, schema) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    for kind, (value_type, attributes) in schema.items():
        if type(value) is value_type:
            fields = {key: encode_value(getattr(value, name), schema) for key, name in attributes.items()}
            return {"kind": kind} | fields
    raise InputError(
        f"A {type(getattr(value, 'transformer', value)).__name__} cannot be written as JSON, so this panel cannot "
        "be saved. To save one, use built-in preprocessors, and a built-in classifier or plain linear model."
    )


def decode_value(stored: Any, schema: Schema, type_hint: Any = None) -> Any:
    """Invert `encode_value`. A list becomes an array, unless the attribute's ``type_hint`` is a tuple."""
    if isinstance(stored, dict):
        value_type, attributes = schema[stored["kind"]]
        fields = attrs.fields_dict(value_type)
        return value_type(
            **{name: decode_value(stored[key], schema, fields[name].type) for key, name in attributes.items()}
        )
    if not isinstance(stored, list):
        return stored
    if isinstance(type_hint, UnionType):
        type_hint = get_args(type_hint)[0]
    if get_origin(type_hint) is tuple:
        return tuple(decode_value(item, schema) for item in stored)
    return np.array(stored, None if stored else np.intp)

"""The named preprocessing recipes, and the automatic choice among them."""

from collections.abc import Callable

import numpy as np

from probfs.matrix.protocol import FeatureMatrix
from probfs.matrix.validation import has_nan
from probfs.matrix.view import is_sparse
from probfs.preprocessing.base import Preprocessor
from probfs.preprocessing.dudoit import DudoitPreprocessor
from probfs.preprocessing.generalized_log import GeneralizedLog
from probfs.preprocessing.log_cpm import LogCPM
from probfs.preprocessing.log_intensity import LogIntensity
from probfs.preprocessing.non_detect_imputer import NonDetectImputer
from probfs.preprocessing.statistics import compute_sample_totals, subsample_values
from probfs.preprocessing.value_kind import ValueKind
from probfs.runtime.arguments import format_argument
from probfs.runtime.validation import check_choice

RECIPES: dict[str, Callable[[], list[Preprocessor]]] = {
    "none": list,
    "log": lambda: [GeneralizedLog()],
    "log1p": lambda: [LogIntensity(floor=0, offset=1)],
    "log-cpm": lambda: [LogCPM()],
    "log-cp10k": lambda: [LogCPM(total=1e4)],
    "dudoit": lambda: [DudoitPreprocessor()],
}
_LIBRARY_SIZE_RANGE = (1e2, 1e6)


def build_recipe(name: str, X: FeatureMatrix, kind: ValueKind) -> list[Preprocessor]:
    """Return the recipe ``name`` or, for "auto", that for ``kind``. An imputer is appended if ``X`` has NaN."""
    check_choice(f"{format_argument('preprocessing')}, if a name,", name, ("auto", *RECIPES))
    transformers = _choose_recipe(X, kind) if name == "auto" else RECIPES[name]()
    return [*transformers, NonDetectImputer()] if has_nan(X) else transformers


def _choose_recipe(X: FeatureMatrix, kind: ValueKind) -> list[Preprocessor]:
    if kind is ValueKind.COUNTS:
        # The pseudocount must equal at least one read in low-depth samples, or their zeros would encode depth.
        library_size = np.clip(np.quantile(compute_sample_totals(X), 0.1), *_LIBRARY_SIZE_RANGE)
        return [LogCPM(total=float(10 ** np.floor(np.log10(library_size))))]
    if not kind.is_linear:
        return []
    # "log1p" has no fitted values, so it is applied once instead of copying a sparse matrix in each fold.
    if is_sparse(X):
        values = subsample_values(X)
        if np.nanmin(values) >= 0 and np.nanquantile(values, 0.1) >= 1:
            return RECIPES["log1p"]()
    return RECIPES["log"]()

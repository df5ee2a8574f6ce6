"""The papers and software versions that a report cites."""

from functools import cache
from importlib.metadata import version
from platform import python_version

_CLASSES_BY_PAPER = {
    "Xing, Jordan and Karp 2001": ("ThreeStageFilter", "MarkovBlanketFilter", "MixtureOverlapFilter"),
    "Golub et al. 1999": ("SignalToNoiseFilter", "WeightedVotingClassifier"),
    "Guyon et al. 2002": ("RecursiveElimination",),
    "Li, Yang and Xing 2005": ("FeatureVectorMachine",),
    "Yamada et al. 2014": ("HSICLasso",),
    "Brown et al. 2012": ("MRMRFilter", "JMIFilter", "CMIMFilter"),
    "Meinshausen and Bühlmann 2010": ("StabilitySelection",),
}


@cache
def format_versions() -> str:
    """Format the versions that a result depends on."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn", "numba"))
    return f"probfs {version('probfs')} (Python {python_version()}, {libraries})"


def cite_method(method: str) -> str:
    """Append to an estimator's ``repr`` the papers of the classes in it."""
    papers = [
        paper for paper, names in _CLASSES_BY_PAPER.items() if any(f"{name}(" in method for name in names)
    ]
    return method.removesuffix("()") + (f" ({'; '.join(papers)})" if papers else "")

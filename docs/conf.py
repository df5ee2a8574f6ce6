"""Sphinx settings. `make docs` builds the site."""

from collections import defaultdict
from pathlib import Path

import probfs

project = "probfs"
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
html_theme = "furo"
default_role = "literal"
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
numpydoc_show_class_members = False
numpydoc_class_members_toctree = False

# What scikit-learn adds to every estimator has its reference there.
_INHERITED = "set_fit_request, set_score_request"


def _write_reference() -> None:
    """Write a page for each directory of the package, with every public name that it defines."""
    pages = defaultdict(list)
    for name in probfs.__all__:
        item = getattr(probfs, name)
        if getattr(item, "__module__", "").startswith("probfs."):  # Not a module or a type alias.
            options = f"\n   :members:\n   :show-inheritance:\n   :exclude-members: {_INHERITED}"
            entry = (
                f".. autoclass:: probfs.{name}{options}"
                if isinstance(item, type)
                else f".. autofunction:: probfs.{name}"
            )
            pages[item.__module__.split(".")[1]].append(entry)
    pages["datasets"].append(".. autofunction:: probfs.datasets.load")
    pages["testing"].append(".. automodule:: probfs.testing\n   :members:\n   :imported-members:")
    directory = Path(__file__).parent / "api"
    directory.mkdir(exist_ok=True)
    for page, entries in pages.items():
        (directory / f"{page}.rst").write_text("\n\n".join([f"{page}\n{'=' * len(page)}", *entries]) + "\n")


_write_reference()

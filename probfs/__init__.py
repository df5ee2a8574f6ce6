"""Probabilistic feature selection for thousands of features and few samples."""

import lazy_loader

# The public names are listed in __init__.pyi, and each loads on first use.
__getattr__, _, _public_names = lazy_loader.attach_stub(__name__, __file__)
# probfs.testing needs optional dependencies, so neither `import *` nor help() may load it.
__all__ = [name for name in _public_names if name != "testing"]


def __dir__() -> list[str]:
    return list(__all__)

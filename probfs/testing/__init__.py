"""Property tests (laws) for every extension point, and the hypothesis strategies that generate their inputs."""

try:
    import hypothesis  # noqa: F401
    import pytest  # noqa: F401
except ImportError as error:
    raise ImportError(
        f"probfs.testing needs hypothesis and pytest, and {error.name} is missing. "
        'Run pip install "probfs[testing]", which in the checkout is pip install ".[testing]".'
    ) from error

from probfs.testing import strategies
from probfs.testing.suites import suite

__all__ = ["strategies", "suite"]

import numpy as np
import pytest


@pytest.fixture(params=[2, 4], ids="{} classes".format)
def study(request):
    """41 samples in classes of unequal size, and 12 features."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(41) % 5 % request.param)
    return rng.normal(size=(41, 12)) + rng.normal(size=(request.param, 12))[y], y

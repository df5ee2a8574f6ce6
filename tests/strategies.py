"""Hypothesis strategies that the tests use in addition to those of `probfs.testing.strategies`."""

import numpy as np

from probfs.testing.strategies import seeds

rngs = seeds.map(np.random.default_rng)

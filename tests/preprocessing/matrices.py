"""Simulated matrices for the preprocessing tests."""

import numpy as np
import pytest
from scipy import sparse

from probfs.preprocessing.value_kind import ValueKind

parametrize_layout = pytest.mark.parametrize("layout", [np.array, sparse.csr_array, sparse.csc_array])


def simulate_counts(seed, missing_rate=0.0):
    """Return 21 samples of 40 genes with increasing mean counts."""
    rng = np.random.default_rng(seed)
    X = rng.poisson(np.geomspace(0.02, 3000, 40) * rng.lognormal(size=(21, 40))).astype(float)
    return np.where(rng.random(X.shape) < missing_rate, np.nan, X)


rng = np.random.default_rng(0)
NOISE = rng.normal(size=(30, 1000))
LEVELS = np.exp(2 * rng.normal(size=1000) + NOISE / 2)
DEPTHS = rng.lognormal(0, 0.4, (30, 1))
PROPORTIONS = LEVELS / LEVELS.sum(axis=1, keepdims=True)
#: Each matrix with its expected kind.
MATRICES = {
    "bulk counts": (rng.poisson(100 * LEVELS), ValueKind.COUNTS),
    "partly fractional counts": ((100 * LEVELS).round() + (NOISE > 0) * abs(NOISE), ValueKind.COUNTS),
    "fractional counts": (rng.gamma(30 * LEVELS * DEPTHS), ValueKind.COUNTS),
    "targeted counts": (rng.poisson(100 * LEVELS * DEPTHS)[:, :40], ValueKind.COUNTS),
    "targeted counts of equal genes": (rng.poisson(80 * DEPTHS, (30, 40)), ValueKind.COUNTS),
    "cell counts": (rng.poisson(LEVELS / 20), ValueKind.COUNTS),
    "sparse cell counts": (sparse.csr_array(rng.poisson(LEVELS / 20)), ValueKind.COUNTS),
    "intensities to one decimal": ((300 * LEVELS).round(1), ValueKind.INTENSITIES),
    "TPM": (np.where(LEVELS > 0.3, 5 * LEVELS, 0), ValueKind.INTENSITIES),
    "background-subtracted intensities": (300 * LEVELS + 30 * NOISE, ValueKind.INTENSITIES),
    "rounded intensities": ((50 + 300 * LEVELS).round(), ValueKind.INTENSITIES),
    "small concentrations": (LEVELS[:, :40] / 100, ValueKind.INTENSITIES),
    "proteins with missing values": (np.where(NOISE < -1, np.nan, 1e7 * LEVELS), ValueKind.INTENSITIES),
    "fractions": (PROPORTIONS, ValueKind.ABUNDANCES),
    "percentages": (100 * PROPORTIONS, ValueKind.ABUNDANCES),
    "methylation": (rng.beta(0.3, 0.3, NOISE.shape), ValueKind.BETA_VALUES),
    "Ct values": ((rng.uniform(18, 34, 1000) + NOISE)[:, :60], ValueKind.CT_VALUES),
    "logs": (np.log2(300 * LEVELS), ValueKind.LOGGED),
    "log of one plus TPM": (np.log2(1 + LEVELS), ValueKind.LOGGED),
    "sparse logs": (sparse.csr_array(np.log1p(rng.poisson(LEVELS / 20))), ValueKind.LOGGED),
    "scores": (NOISE, ValueKind.LOGGED),
    "wide scores": (200 * NOISE, ValueKind.LOGGED),
    "genotypes": (rng.binomial(2, 0.1, NOISE.shape), ValueKind.LOGGED),
    "zeros": (0 * NOISE, ValueKind.LOGGED),
}

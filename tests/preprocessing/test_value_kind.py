import numpy as np
import pytest

import probfs
from probfs.preprocessing.off_scale import find_off_scale_samples
from probfs.preprocessing.value_kind import ValueKind, detect_value_kind
from tests.preprocessing.matrices import MATRICES


@pytest.mark.parametrize("name", MATRICES)
def test_detects_kind_of_simulated_matrix(name):
    X, expected = MATRICES[name]
    assert detect_value_kind(X) is expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [("alon", ValueKind.INTENSITIES), ("golub", ValueKind.INTENSITIES), ("khan", ValueKind.LOGGED)],
)
def test_detects_kind_of_microarray_study(shared, name, expected):
    assert detect_value_kind(probfs.datasets.load(name, shared).X) is expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("alzheimer_csf", ValueKind.INTENSITIES),
        ("asthma_rnaseq", ValueKind.LOGGED),
        ("cervical_mirna", ValueKind.COUNTS),
        ("cirrhosis_microbiome", ValueKind.ABUNDANCES),
        ("covid_proteomics", ValueKind.LOGGED),
        ("crc_metabolomics", ValueKind.INTENSITIES),
        ("crc_microbiome", ValueKind.ABUNDANCES),
        ("ssi_cytof", ValueKind.LOGGED),
        ("tcga_kirc", ValueKind.LOGGED),
    ],
)
def test_detects_kind_of_omics_study_and_flags_no_sample(shared, name, expected):
    X = np.load(shared / "data" / "cohorts" / f"{name}.npz")["X"]
    assert detect_value_kind(X) is expected
    assert not find_off_scale_samples(X, expected).any()

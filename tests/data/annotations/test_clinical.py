"""Clinical columns are found among omics features, and no feature is classified as one."""

import numpy as np
import pytest
from scipy.sparse import csc_array, csr_array

from probfs.data.annotations.clinical import find_clinical_columns, find_integer_columns

GENES = [f"G{index}" for index in range(200)]
CLINICAL_HEADINGS = [
    "tumor_volume",
    "follow_up_days",
    "fu_months",
    "OS.time",
    "OS",
    "time_to_relapse",
    "psa_level",
    "lymph_nodes_positive",
    "ki67_percent",
    "Tumour Size (cm)",
    "TumorVolume",
    "AGE",
    "age_dx",
    "Overall Survival (Months)",
    "futime",
    "fustat",
    "e.rfs",
    "vital_status",
    "systolic_bp",
    "gleason_sum",
    "wbc_count",
    "ecog_ps",
    "disease_duration",
    "Patient no.",
    "pid",
    "batch2",
    "_t-tau",
]
FEATURE_NAMES = [
    "NODAL",
    "Nodal",
    "AGER",
    "BMI1",
    "OS9",
    "EFS",
    "IDS",
    "PID1",
    "STAT3",
    "TIMELESS",
    "PIGS",
    "MOS",
    "TTR",
    "EGFR",
    "CRP",
    "KIT",
    "SET",
    "age-1",
    "mt-Co1",
    "Ki-67",
    "tumor necrosis factor",
    "programmed cell death 1",
    "sex hormone binding globulin",
    "Glucose",
    "Creatinine",
    "HDL_size",
    "s__Streptococcus_cristatus",
    "Lactobacillus casei",
    "CD4_T_cells",
    "Mouse IgG",
    "PC(34:1)",
    "hsa-miR-21",
    "C1orf112",
]


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(8, 1, (30, len(GENES) + 1))


@pytest.mark.parametrize("heading", CLINICAL_HEADINGS)
def test_clinical_heading_is_found_at_any_position(X, heading):
    assert find_clinical_columns([*GENES[:100], heading, *GENES[100:]], X).tolist() == [100]


@pytest.mark.parametrize("name", FEATURE_NAMES)
def test_feature_name_is_not_clinical(X, name):
    assert find_clinical_columns([*GENES, name], X).size == 0


@pytest.mark.parametrize("convert", [np.asarray, csr_array, csc_array])
@pytest.mark.parametrize("heading", ["tumorgroesse", "HbA1c", "EFS"])
def test_unrecognised_heading_needs_atypical_values(X, convert, heading):
    X[0, ::3] = np.nan
    assert find_clinical_columns([*GENES, heading], convert(X)).size == 0
    X[:, -1] = np.arange(30) * 7.5
    assert find_clinical_columns([*GENES, heading], convert(X)).tolist() == [200]


def test_mainly_clinical_table_has_no_exclusions(X):
    names = ["age", "bmi", "tumor_volume", "glucose", "psa_level", "albumin"]
    assert find_clinical_columns(names, X[:, :6]).size == 0


@pytest.mark.parametrize("template", ["site_{}", "IL{}_level", "marker{}_status"])
def test_naming_scheme_of_all_features_is_not_clinical(X, template):
    names = [template.format(index) for index in range(200)]
    assert find_clinical_columns([*names, "age"], X).tolist() == [200]


def test_metabolite_without_an_id_is_a_feature(X):
    names = [f"C{index:05}_metabolite {index}" for index in range(200)]
    assert find_clinical_columns([*names, "_Diazoxide"], X).size == 0


def test_integer_columns_are_found_among_fractions_only(X):
    X[:, 5] = np.arange(30) % 2
    assert find_integer_columns(X).tolist() == [5]
    assert find_integer_columns(X.round()).size == 0


def test_no_feature_of_a_real_cohort_is_clinical(shared):
    paths = sorted((shared / "data" / "cohorts").glob("*.npz"))
    assert paths
    for path in paths:
        with np.load(path) as cohort:
            names = cohort["features"]
            assert names[find_clinical_columns(names, cohort["X"])].tolist() == [], path.name

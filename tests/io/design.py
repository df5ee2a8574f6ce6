"""Sample annotations for the 24 samples of the ``wide_table`` fixture."""

import numpy as np

PATIENT_NUMBERS = np.repeat(np.arange(1, 13), 2)
PATIENT_IDS = [f"P{number}" for number in PATIENT_NUMBERS]
MONTHS = np.arange(24) * 2.5 + 1


def get_caution_codes(data):
    return [caution.code for caution in data.cautions]

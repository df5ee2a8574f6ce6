"""Measure the coverage of the 95% interval of the error: python benchmarks/intervals.py --help

The true error is the final panel's balanced error, or RMSE, on a large test set from the same simulation.
"""

import argparse
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from harness import print_header, print_row
from joblib import Parallel, delayed
from sklearn.metrics import balanced_accuracy_score, root_mean_squared_error

import probfs

FEATURE_COUNT = 1000
INFORMATIVE_COUNT = 6
TEST_SUBJECT_COUNT = 6000
# The interval's constants were tuned on lower seeds.
FIRST_SEED = 2000


class Setting(NamedTuple):
    """A simulation with ``class_sizes`` subjects, in which each informative gene is shifted by ``effect``."""

    class_sizes: tuple[int, ...]
    effect: float
    samples_per_subject: int = 1
    is_continuous: bool = False


SETTINGS = {
    "no signal": Setting((30, 30), 0),
    "weak": Setting((30, 30), 0.7),
    "medium": Setting((30, 30), 1.1),
    "strong": Setting((30, 30), 2),
    "24 samples": Setting((12, 12), 1.5),
    "200 samples": Setting((100, 100), 0.5),
    "imbalanced": Setting((50, 10), 1.3),
    "four classes": Setting((15, 15, 15, 15), 2),
    "groups": Setting((15, 15), 1.3, samples_per_subject=3),
    "continuous, weak": Setting((60,), 0.4, is_continuous=True),
    "continuous, strong": Setting((60,), 1, is_continuous=True),
}


def simulate_samples(setting, columns, rng):
    """Return X with only ``columns``, y, and the groups or None."""
    class_count = len(setting.class_sizes)
    y = np.repeat(np.arange(class_count), setting.class_sizes)
    X = rng.normal(size=(len(y), len(columns)))
    if setting.is_continuous:
        y = rng.normal(size=len(y))
    signal = y[:, None] if setting.is_continuous else y[:, None] == columns % class_count
    X += setting.effect * signal * (columns < INFORMATIVE_COUNT)
    has_groups = setting.samples_per_subject > 1
    groups = np.arange(len(y)).repeat(setting.samples_per_subject)
    X = X[groups] + 0.3 * has_groups * rng.normal(size=(len(groups), len(columns)))
    return pd.DataFrame(X, columns=columns), y[groups], groups if has_groups else None


def run_trial(setting, selector, seed):
    """Return the estimate, the two interval bounds and the true error of one simulated study."""
    rng = np.random.default_rng(seed)
    X, y, groups = simulate_samples(setting, np.arange(FEATURE_COUNT), rng)
    with warnings.catch_warnings(action="ignore"):
        result = probfs.evaluate(X, y, selector=selector, groups=groups, random_state=seed, n_jobs=1)
    class_count = len(setting.class_sizes)
    test_setting = setting._replace(class_sizes=(TEST_SUBJECT_COUNT // class_count,) * class_count)
    X_test, y_test, _ = simulate_samples(test_setting, result.panel.columns, rng)
    predicted = result.panel.predict(X_test, quality_control=False)
    if setting.is_continuous:
        return result.rmse, *result.interval, root_mean_squared_error(y_test, predicted)
    return result.balanced_error, *result.interval, 1 - balanced_accuracy_score(y_test, predicted)


def report_coverage(setting_name, selector, study_count, n_jobs):
    setting = SETTINGS[setting_name]
    if setting.is_continuous and not selector.supports_continuous:
        selector = probfs.CorrelationFilter()
    seeds = range(FIRST_SEED, FIRST_SEED + study_count)
    trials = Parallel(n_jobs)(delayed(run_trial)(setting, selector, seed) for seed in seeds)
    estimates, lower_bounds, upper_bounds, true_errors = np.transpose(trials)
    is_above = true_errors > upper_bounds
    is_below = true_errors < lower_bounds
    is_covered = (lower_bounds <= true_errors) & (true_errors <= upper_bounds)
    print_row(
        setting_name,
        type(selector).__name__,
        *(f"{mask.mean():.1%}" for mask in (is_covered, is_above, is_below)),
        *(f"{values.mean():.3f}" for values in (true_errors, estimates, upper_bounds - lower_bounds)),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "selector", nargs="?", default="AnovaFilter", help="the name of a probfs selector class"
    )
    parser.add_argument(
        "--studies", type=int, default=200, help="the number of simulated studies per setting"
    )
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=SETTINGS, metavar="NAME")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    print_header("Setting", "Selector", "Covered", "Truth above", "Truth below", "Truth", "Estimate", "Width")
    for name in options.settings:
        report_coverage(name, getattr(probfs, options.selector)(), options.studies, options.jobs)

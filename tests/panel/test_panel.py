"""`Panel`: prediction, and the ``panel.json`` format."""

import copy
import json
import warnings
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import probfs
from probfs import InputError, load_panel
from probfs.panel.schema import SCHEMA
from probfs.preprocessing.recipes import RECIPES
from tests.evaluation.studies import simulate_intensities

# Written by version 1 of the format, from simulated data. Never rewrite them: every release must open them.
FIXTURES = Path(__file__).parent / "panels" / "v1"
CLASSIFIERS = [
    probfs.LogisticClassifier(),
    probfs.LogisticClassifier(penalty="l1"),
    probfs.GaussianClassifier(),
    probfs.GaussianClassifier(covariance="pooled"),
    probfs.GaussianClassifier(penalty="l1"),
    probfs.NearestNeighborsClassifier(metric="correlation"),
    probfs.WeightedVotingClassifier(),
    probfs.SupportVectorClassifier(),
    probfs.SupportVectorClassifier(kernel=probfs.GaussianKernel()),
    probfs.SupportVectorClassifier(kernel=probfs.PolynomialKernel()),
]


def fit_small_panel(X, y, **settings):
    defaults = {"selector": probfs.AnovaFilter(n_features=4), "size": 4, "preprocessing": "log"}
    return probfs.fit_panel(X, y, **defaults | settings)


def assert_round_trip(panel, X_new, directory):
    panel.save(directory / "panel.json")
    loaded = load_panel(directory / "panel.json")
    shuffled = X_new[loaded.inputs].sample(frac=1, axis=1, random_state=0).assign(note="text")
    pd.testing.assert_frame_equal(
        loaded.predict_table(shuffled), panel.predict_table(X_new), rtol=1e-12, atol=0
    )
    assert_array_equal(*(loaded.predict(X, quality_control=False) for X in (X_new.to_numpy(), X_new)))
    assert loaded.to_json() == panel.to_json()


@pytest.mark.parametrize(("class_count", "size"), [(2, 1), (3, 8)])
@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=str)
def test_every_classifier_round_trips_through_json(classifier, class_count, size, tmp_path):
    classifier = make_pipeline(probfs.Standardizer(), classifier)
    panel = fit_small_panel(*simulate_intensities(18, class_count), classifier=classifier, size=size)
    assert_round_trip(panel, simulate_intensities(seed=1)[0], tmp_path)


@pytest.mark.parametrize("has_missing", [False, True])
@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_round_trips_through_json(recipe, has_missing, tmp_path):
    X, y = simulate_intensities()
    X_new, _ = simulate_intensities(seed=1)
    if has_missing:
        X.iloc[:30, 8] = X.iloc[0, 0] = X_new.iloc[3, :2] = np.nan
    panel = fit_small_panel(X, y, preprocessing=recipe, classifier=probfs.GaussianClassifier())
    assert panel.needs_other_features == (recipe in ("log-cpm", "log-cp10k", "dudoit"))
    assert_round_trip(panel, X_new, tmp_path)


@pytest.mark.parametrize("labels", [[False, True], [3, 10], [1.0, 2.0], ["1", "NA"], [1, "one"]], ids=str)
def test_labels_keep_their_type(labels, tmp_path):
    X, y = simulate_intensities()
    fit_small_panel(X, [labels[int(label == "AML")] for label in y]).save(tmp_path / "panel.json")
    assert set(map(repr, load_panel(tmp_path / "panel.json").predict(X).tolist())) == set(map(repr, labels))


def test_a_continuous_panel_round_trips_through_json(tmp_path):
    X, _ = simulate_intensities()
    panel = fit_small_panel(X, np.log(X["gène 6"]), selector=None)
    assert_round_trip(panel, X, tmp_path)
    with pytest.raises(InputError, match="no probabilities"):
        panel.predict_proba(X)


@pytest.mark.parametrize(
    "component", [{"classifier": LogisticRegression()}, {"preprocessing": MinMaxScaler()}]
)
def test_a_scikit_learn_component_predicts_but_cannot_be_saved(component, tmp_path):
    X, y = simulate_intensities()
    panel = fit_small_panel(X, y, **component)
    assert (panel.predict(X) == y).mean() > 0.8
    with pytest.raises(InputError, match=f"{type(*component.values()).__name__} cannot be written as JSON"):
        panel.save(tmp_path / "panel.json")
    assert not list(tmp_path.iterdir())


def test_errors_name_the_features_that_new_samples_lack():
    X, y = simulate_intensities()
    panel = fit_small_panel(X, y, preprocessing=probfs.LogIntensity())
    for X_new, message in [
        (X.drop(columns="gène 1"), "lacks 1 feature.*'gène 1'"),
        (X.assign(**{"gène 1": np.nan}), "Sample '0' has no value for 'gène 1'"),
        (pd.concat([X, X["gène 1"]], axis=1), "more than one column named 'gène 1'"),
        (X.to_numpy()[:, :4], "all 12 training columns"),
    ]:
        with pytest.raises(InputError, match=message):
            panel.predict(X_new)
    with pytest.raises(InputError, match="reads more genes"):
        fit_small_panel(X, y, preprocessing="log-cpm").predict(X[panel.features])


@pytest.mark.parametrize("path", sorted(FIXTURES.parent.glob("*/*.json")), ids=lambda path: path.stem)
def test_stored_files_still_predict_the_same(path, tmp_path):
    samples = pd.read_csv(path.with_name("samples.csv"), index_col=0)
    actual = load_panel(path).predict_table(samples)
    load_panel(path).save(tmp_path / "migrated.json")
    pd.testing.assert_frame_equal(load_panel(tmp_path / "migrated.json").predict_table(samples), actual)
    assert set(actual.pop("status")) == {"ok"}
    expected = pd.read_csv(path.with_suffix(".csv"), dtype={"predicted": actual["predicted"].dtype})
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-9, atol=1e-12)


def test_the_fixtures_contain_every_kind():
    text = "".join(path.read_text("utf-8") for path in FIXTURES.parent.glob("*/*.json"))
    assert not [kind for kind in SCHEMA if f'"kind": "{kind}"' not in text]


@pytest.mark.parametrize("kind", SCHEMA)
def test_the_schema_stores_every_attribute(kind):
    value_type, attributes = SCHEMA[kind]
    assert sorted(attributes.values()) == sorted(attrs.fields_dict(value_type))


def test_renaming_an_attribute_leaves_the_format_unchanged(monkeypatch):
    path = FIXTURES.with_name("v2") / "intensities.json"
    renamed = attrs.make_class("Renamed", ["fill_values"])
    monkeypatch.setitem(SCHEMA, "fill", (renamed, {"values": "fill_values"}))
    panel = load_panel(path)
    assert renamed in map(type, panel.recipe.steps)
    assert panel.to_json() == path.read_text("utf-8")


def generate_corruptions(value):
    """Yield each copy of a JSON value with one part deleted, shortened, changed or of the wrong type."""
    yield from (other for other in (None, "text", [], {}, -7, float("nan")) if other != value)
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value))[-1:]:
            changed = copy.copy(value)
            for part in generate_corruptions(value[key]) if key != "source" else ():
                changed[key] = part
                yield changed
            del changed[key]
            yield changed


@pytest.mark.parametrize("name", ["logistic", "gaussian"])
def test_any_corruption_is_rejected(name, tmp_path):
    text = (FIXTURES / f"{name}.json").read_text("utf-8")
    path = tmp_path / "panel.json"
    truncated = [text[:end] for end in range(0, len(text) - 2, 97)]
    for corrupted in [*truncated, "[" * 10**5, *map(json.dumps, generate_corruptions(json.loads(text)))]:
        path.write_text(corrupted, "utf-8")
        with pytest.raises(InputError, match=r"corrupt|not a probfs panel"):
            load_panel(path)


def test_reformatting_and_notes_keep_the_checksum_valid(tmp_path):
    stored = json.loads((FIXTURES / "logistic.json").read_text("utf-8"))
    stored["source"]["note"] = "checked"
    (tmp_path / "panel.json").write_text(json.dumps(stored, indent=4, sort_keys=True).replace(".0,", ","))
    X = simulate_intensities()[0]
    assert_allclose(
        *(load_panel(path).predict_proba(X) for path in (tmp_path / "panel.json", FIXTURES / "logistic.json"))
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": "probfs-panel", "version": 3}', "version 3.*Upgrade"),
        (b"\x80\x04", "not JSON"),
        (None, "Cannot read"),
    ],
)
def test_other_files_get_a_clear_error(content, message, tmp_path):
    if content:
        (tmp_path / "panel.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_panel(tmp_path / "panel.json")


@pytest.mark.parametrize("size", [1, 4])
@pytest.mark.parametrize("effect", [2, 8])
@pytest.mark.parametrize("recipe", ["logged before", "none", "log", "log-cpm", "dudoit"])
def test_another_scale_fails_quality_control_and_a_valid_cohort_passes(recipe, effect, size):
    X, y = simulate_intensities(60, effect=effect)
    X_new, labels = simulate_intensities(60, seed=1, effect=effect)
    X_rescaled = np.log2(X_new)
    if recipe == "logged before":
        X = np.log2(X)
        X_new, X_rescaled = X_rescaled, X_new
        recipe = "none"
    is_subsampled = (y == "ALL") | (np.arange(60) < 8)
    for panel in (
        fit_small_panel(X, y, preprocessing=recipe, size=size),
        fit_small_panel(X[is_subsampled], y[is_subsampled], preprocessing=recipe, size=size),
    ):
        with warnings.catch_warnings(action="error"):
            for cohort in X_new, X_new[labels == "ALL"], X_new[labels == "AML"], X_new[:1], X_new[1:2]:
                panel.predict(cohort)
        with pytest.raises(InputError, match=r"60 of 60.*another scale"):
            panel.predict(X_rescaled)


@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_array])
def test_samples_are_preprocessed_in_blocks_however_they_are_stored(convert, monkeypatch):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.uniform(0.2, 6, 30), (40, 30)).astype(np.float32)
    panel = fit_small_panel(counts, np.arange(40) % 2, preprocessing="log-cp10k")
    counts[[0, 17, 39]] = 0
    expected = panel.predict_table(counts)
    assert expected.index[expected["status"] == "missing: nothing was measured"].tolist() == [0, 17, 39]
    monkeypatch.setattr("probfs.panel.panel.STREAM_BLOCK_SIZE", 100)
    pd.testing.assert_frame_equal(panel.predict_table(convert(counts)), expected, rtol=1e-5)


def test_predict_without_quality_control_computes_no_status(monkeypatch):
    X, y = simulate_intensities()
    panel = fit_small_panel(X, y)
    expected = panel.predict(X)
    monkeypatch.delattr(type(panel.quality), "assess_samples")
    assert_array_equal(panel.predict(X, quality_control=False), expected)


def test_extend_source_leaves_the_original_unchanged():
    panel = load_panel(FIXTURES / "logistic.json")
    assert panel.extend_source(note="checked").source == panel.source | {"note": "checked"}
    assert "note" not in panel.source

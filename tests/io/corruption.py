"""The oracle of the file-corruption tests."""

import numpy as np


def assert_no_misread(expected, actual, max_changed_count):
    """Assert that at most ``max_changed_count`` values and labels differ, under the names that both share."""
    assert actual.X.shape == (len(actual.sample_ids), len(actual.feature_names))
    # If one occurrence of a duplicate name is altered, the next takes its name.
    duplicate_names = [name for name in expected.feature_names if f"{name} (2)" in expected.feature_names]
    expected_values, actual_values = (
        expected.to_frame().drop(columns=duplicate_names).align(actual.to_frame(), join="inner")
    )
    expected_values = expected_values.to_numpy(float)
    actual_values = actual_values.to_numpy(float)
    changed_count = np.count_nonzero(
        (expected_values != actual_values) & ~(np.isnan(expected_values) & np.isnan(actual_values))
    )
    if expected.y is not None and actual.y is not None and expected.label == actual.label:
        labels = dict(zip(expected.sample_ids, expected.y, strict=True))
        # A label that changed to another class is a misread; one whose text was corrupted is not.
        changed_count += sum(
            labels.get(sample, label) != label and label in labels.values()
            for sample, label in zip(actual.sample_ids, actual.y, strict=True)
        )
    assert changed_count <= max_changed_count, f"{expected_values} was read as {actual_values}"
    # A transposed reading shares no cell with the original, and would pass the comparison above.
    assert not set(actual.sample_ids) & set(expected.feature_names) - set(expected.sample_ids)


def count_edited_cells(removed, inserted):
    """Return an upper bound on the number of cells whose text an edit changes."""
    return 1 + sum(character in ",;\t\n\r {}" for character in removed + inserted)

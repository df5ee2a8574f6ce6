"""Technical strata among the annotations."""

from probfs import read


def test_batches_are_the_technical_strata(read_annotated):
    columns = {
        "Plate2": [1, 2, 3] * 8,
        "collection site": ["Kiel", "Berlin"] * 12,
        "tumor site": ["x", "y"] * 12,
        "site": ["liver", "lung"] * 12,
        "lab": ["one"] * 24,
        "slide": [f"n{index}" for index in range(24)],
        "batch": ["u", "v"] * 12,
    }
    data = read_annotated(columns, label="condition", ignore=["batch"])
    assert sorted(data.batches) == ["Plate2", "collection site"]
    assert list(data.batches.index) == data.sample_ids
    assert data.X.shape[1] == 60
    assert sorted(read_annotated(columns, label="batch").batches) == ["Plate2", "collection site"]


def test_numeric_batches_are_found_among_counts(wide_table):
    counts = (wide_table * 10).round()
    assert list(read(counts.assign(run=[71, 72] * 12, chip=[75, 76, 77] * 8)).batches) == ["run", "chip"]


def test_repeated_batch_ids_are_not_sample_ids(wide_table):
    data = read(wide_table.reset_index(drop=True).assign(plate_id=["p", "q"] * 12))
    assert list(data.batches) == ["plate_id"]


def test_batch_does_not_make_the_label_ambiguous(read_annotated):
    assert read_annotated({"centre": ["u", "v"] * 12}).label == "condition"

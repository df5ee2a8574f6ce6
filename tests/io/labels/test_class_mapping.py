"""The ``classes`` argument."""

import pytest

from probfs import InputError, read


def test_case_variants_named_separately_are_not_merged(wide_table):
    data = read(wide_table.assign(condition=["Wt", "WT", "ko"] * 8), classes=["Wt", "WT"])
    assert set(data.y) == {"Wt", "WT"}


def test_classes_are_kept_and_merged(study):
    table = study.assign(type=["CD4+ T", "B", "CD8+ T", "NK", "b", "B"])
    for classes in (["T=CD4+ T+cd8+ t", "b"], {"T": ["CD4+ T", "CD8+ T"], "B": "B"}):
        assert list(read(table, classes=classes).y) == list("TBTBB")
        assert list(read(table, classes=classes, require_labels=False).y) == [*"TBT", None, *"BB"]
    with pytest.raises(InputError, match=r"no class 'T'.*'NK'"):
        read(table, classes=["T", "B"])
    with pytest.raises(InputError, match="'NK' in two classes"):
        read(table, classes=["x=NK+B", "NK"])


@pytest.mark.parametrize(
    ("options", "expected_classes"),
    [
        ({}, {"II"}),
        ({"classes": ["N/A", "II"]}, {"n/a", "II"}),
        ({"classes": ["healthy=n/a", "II"]}, {"healthy", "II"}),
        ({"known_classes": ["n/a", "II"]}, {"n/a", "II"}),
    ],
)
def test_missing_code_is_a_class_if_named(study, options, expected_classes):
    data = read(study, ["n/a", "II", "n/a", "II", "", "NA"], **options)
    assert set(data.y) == expected_classes
    assert all(f"{name} 2" in " ".join(data.notes) for name in expected_classes)
    assert any("'NA'" in note and "`classes`" in note for note in data.notes)

"""Selection of the label, and its classes."""

import numpy as np
import pandas as pd
import pytest

from probfs import InputError, read
from tests.io.design import MONTHS, get_caution_codes


def test_patterns_extract_labels_and_groups(study):
    table = study.set_axis(pd.Index(["T_p1", "N_p1", "T_p2", "N_p2", "T_p3", "blank"], name="sample"))
    data = read(table, label_pattern="^([TN])_", group_pattern=r"p\d")
    assert (list(data.y), list(data.groups)) == (list("TNTNT"), ["p1", "p1", "p2", "p2", "p3"])
    assert list(data.keep_samples([4, 0]).groups) == ["p3", "p1"]
    assert list(read(table, label=data.label, label_pattern="^[TN]").y) == list("TNTNT")
    data = read(study.assign(who=["1A", "1B", "2A", "2B", "3A", "3B"]), label="who", label_pattern="[AB]")
    assert list(data.y) == list("ABABAB")
    for options, message in [
        ({"label_pattern": "("}, "invalid regex"),
        ({"label_pattern": "z"}, "matches none"),
        ({"group_pattern": r"p\d"}, "blank for 'blank'"),
        ({"groups": "ward"}, "no sample annotation named 'ward'"),
    ]:
        with pytest.raises(InputError, match=message):
            read(table, **options)


@pytest.mark.parametrize(
    ("time", "event", "values"),
    [
        ("os_time", "event", [0, 1]),
        ("OS_MONTHS", "OS_STATUS", ["0:LIVING", "1:DECEASED"]),
        ("time", "status", [1, 2]),
        ("days_to_death", "vital_status", ["Alive", "Dead"]),
        ("OS.time", "OS", [0, 1]),
        ("fu_months", "dead", ["no", "yes"]),
    ],
)
def test_time_and_event_are_labels_only_on_request(read_annotated, time, event, values):
    columns = {time: MONTHS, event: values * 12}
    data = read_annotated(columns)
    assert (data.label, list(data.label_candidates()), data.X.shape[1]) == ("condition", ["condition"], 60)
    for label in columns:
        assert "censoring-ignored" in get_caution_codes(read_annotated(columns, label=label))


def test_status_without_a_time_is_a_label(wide_table):
    assert read(wide_table.assign(status=[0, 1] * 12)).label == "status"


def test_survival_columns_alone_are_rejected(wide_table):
    with pytest.raises(InputError, match="follow-up times or events"):
        read(wide_table.assign(time=MONTHS, status=[0, 1] * 12), require_labels=True)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["AA", "Aa", "aa"], {"AA", "Aa", "aa"}),
        (["BB", "Bb", "Bb"], {"BB", "Bb"}),
        (["Tumour", "tumour", "TUMOUR", "Tumour", "normal", "normal"], {"Tumour", "normal"}),
        (["II", "ii", "II", "I"], {"II", "I"}),
    ],
)
def test_letter_case_distinguishes_genotypes_only(wide_table, cells, expected):
    assert set(read(wide_table.assign(condition=np.resize(cells, 24))).y) == expected


def test_ambiguous_label_error_lists_the_candidates(write_file, study, outcome):
    path = write_file(study.join(outcome).assign(arm=list("ababab")).to_csv())
    with pytest.raises(InputError, match=r"could be 'state', 'arm'.*label='state'"):
        read(path, require_labels=True)
    assert read(path).y is None
    assert read(path).label_candidates() == {"state": {"normal": 3, "tumour": 3}, "arm": {"a": 3, "b": 3}}
    with pytest.raises(InputError, match=r"'stat'.*'state', 'arm'"):
        read(path, label="stat")
    assert list(read(path, label="arm").y) == list("ababab")


def test_absent_label_is_an_error_only_if_required(write_file, study):
    with pytest.raises(InputError, match=r"no labels.*`labels`"):
        read(write_file(study.to_csv()), require_labels=True)
    assert read(write_file(study.to_csv())).y is None


def test_spellings_of_a_class_are_merged_and_noted(write_file, study):
    data = read(
        write_file(study.assign(group=["No drug", "no  drug ", "No drug", "None", "-", "None"]).to_csv())
    )
    assert list(data.y) == ["No drug"] * 3 + ["None", "-", "None"]
    assert any("'no  drug' as 'No drug'" in note for note in data.notes)

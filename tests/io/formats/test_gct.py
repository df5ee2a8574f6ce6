import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probfs import InputError, read

VERSION_1_2 = '#1.2\n2\t2\nNAME\tDescription\ts1\ts2\n007\t"a, b"\t1.5\t\n007\t"5 long\t-666\t4\n'
VERSION_1_3 = (
    "#1.3\n2\t2\t1\t2\nid\tmass\ts1\ts2\nkind\tna\tx\ty\ndose\tna\t-666\t5\ng1\t9\t1\t2\ng2\t-666\t3\t4\n"
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("all_aml_train", ((38, 7129), 172776501, 0, {"ALL": 27, "AML": 11})),
        ("all_aml_test", ((35, 7129), 149943617, 0, {"ALL": 21, "AML": 14})),
    ],
)
def test_leukemia_file_matches_its_summary(shared, summarize_dataset, name, expected):
    directory = shared / "files/genepattern"
    assert summarize_dataset(read(directory / f"{name}.gct", directory / f"{name}.cls")) == expected


def test_lincs_file_matches_its_summary(shared, summarize_dataset):
    data = read(shared / "files/genepattern/test_p100.gct", label="pert_type")
    assert summarize_dataset(data) == ((96, 96), -16065.16718, 1, {"trt_cp": 93, "ctrl_vehicle": 3})
    assert (data.annotations.shape[1], data.feature_annotations.shape[1]) == (19, 11)


@pytest.mark.parametrize(
    "content",
    [
        VERSION_1_2,
        gzip.compress(VERSION_1_2.encode(), mtime=0),
        VERSION_1_2.replace("\n", "\t\t\r\n") + "\t\t\t\r\n",
        VERSION_1_2.replace("1.5", "1,5"),
        VERSION_1_2.replace("1.5\t", '"1.5"\tn.a.').replace("#1.2", '"#1.2"').replace("2\t2", "2 2"),
    ],
)
def test_spreadsheet_variants_are_accepted(read_content, content):
    data = read_content(content)
    np.testing.assert_array_equal(data.X, [[1.5, -666], [np.nan, 4]])
    assert data.feature_annotations["Description"].to_dict() == {"007": "a, b", "007 (2)": '"5 long'}


def test_annotations_are_not_values(read_content):
    data = read_content(VERSION_1_3)
    assert data.X.tolist() == [[1, 3], [2, 4]]
    assert data.annotations.to_dict("list") == {"kind": ["x", "y"], "dose": ["", "5"]}
    assert data.feature_annotations["mass"].tolist() == ["9", ""]


def test_values_and_line_numbers_are_correct_across_blocks(read_content):
    X = np.arange(600_000).reshape(-1, 300)
    text = "#1.3\n2000\t300\t0\t0\n" + pd.DataFrame(X).to_csv(sep="\t", index_label="id")
    np.testing.assert_array_equal(read_content(text).X, X.T)
    with pytest.raises(InputError, match="line 2,003, column '298': 'x'"):
        read_content(text.replace("599998", "x"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2\t2", "99999999999\t2", "line 2: it declares 99,999,999,999 genes, but the file has 2"),
        ("2\t2", "2\t99999999999", "line 2: it declares 99,999,999,999 samples"),
        ("2\t2\n", "", "line 2: expected the counts"),
        ("\t4\n", "", "line 5: 3 cells where the header requires 4.*truncated"),
        ("\t4\n", "\t4\t5\n", "line 5: 5 cells"),
        ("1.5", "TRUE", "line 4, column 's1': 'TRUE' is not a finite number"),
        ("1.5", "inf", "line 4, column 's1': 'inf'"),
        ("1.5", '1"5', "line 4, column 's1'"),
        ("s2", "s1", "line 3 repeats the sample ID 's1', first in columns 3 and 4"),
    ],
)
def test_invalid_file_is_rejected(read_content, old, new, message):
    with pytest.raises(InputError, match=f"study, {message}"):
        read_content(VERSION_1_2.replace(old, new))


@given(st.data())
def test_round_trip(check_round_trip, data):
    def write_text(X, samples, features):
        table = pd.DataFrame(X.T, pd.MultiIndex.from_arrays([features, features]), samples)
        header = f"#1.2\n{len(features)}\t{len(samples)}\n"
        return header + table.to_csv(sep="\t", index_label=["Name", "Description"], lineterminator="\n")

    check_round_trip(data, write_text)


@settings(max_examples=200)
@given(st.data(), st.sampled_from([VERSION_1_2, VERSION_1_3]))
def test_corruption_is_rejected_or_leaves_other_cells_unchanged(check_corruption, read_content, data, text):
    check_corruption(data, text, read_content)

"""Delimited files in the styles that programs and users save."""

import contextlib
import csv
import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from probfs import InputError, read
from tests.io.corruption import assert_no_misread, count_edited_cells


def map_lines(frame, transform):
    return "".join(transform(line) + "\n" for line in frame.to_csv().splitlines())


def format_r_table(frame):
    return frame.to_csv(sep=" ", quoting=csv.QUOTE_NONNUMERIC, index_label=False)


STYLES = {
    "plain": lambda frame: frame.to_csv(),
    "tabs": lambda frame: frame.to_csv(sep="\t"),
    "decimal commas": lambda frame: frame.to_csv(sep=";", decimal=","),
    "quoted decimal commas": lambda frame: frame.to_csv(decimal=","),
    "all quoted": lambda frame: frame.to_csv(quoting=csv.QUOTE_ALL),
    "write.table": format_r_table,
    "write.csv": lambda frame: frame.to_csv(index_label="", quoting=csv.QUOTE_NONNUMERIC),
    "short header": lambda frame: frame.to_csv(index_label=False),
    "row counter": lambda frame: frame.reset_index().to_csv(),
    "gzip": lambda frame: gzip.compress(frame.to_csv().encode()),
    "BOM and CRLF": lambda frame: "\ufeff" + frame.to_csv(lineterminator="\r\n"),
    "CR": lambda frame: frame.to_csv(lineterminator="\r"),
    "padding": lambda frame: frame.to_csv().replace(",", " , "),
    "title": lambda frame: "Study 12\n" + frame.to_csv(),
    "title with a comma": lambda frame: "Study 12, final\n\n" + frame.to_csv(),
    "padded title": lambda frame: "Study 12" + "," * frame.shape[1] + "\n" + frame.to_csv(),
    "comments": lambda frame: "# saved today, by me\n#v2\n" + frame.to_csv() + "#end\n",
    "row of dashes": lambda frame: (
        frame.to_csv() + ",-" * frame.shape[1] * (frame.index.name == "gene") + "\n"
    ),
    "empty rows": lambda frame: map_lines(frame, lambda line: line + "\n,,\n"),
    "empty columns": lambda frame: map_lines(frame, lambda line: "," + line.replace(",", ",,", 1) + ","),
    "rows end in a comma": lambda frame: map_lines(frame, lambda line: line + ",").replace(",\n", "\n", 1),
}


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize("layout", ["label column", "label row", "sheet", "sheet, genes in rows"])
def test_every_style_gives_the_same_dataset(write_file, study, outcome, style, layout):
    table = study.T if "row" in layout else study
    sheet = write_file(style(outcome.sort_index().to_frame()), "sheet.csv") if "sheet" in layout else None
    if layout == "label column":
        table = study.join(outcome)
    elif layout == "label row":
        table = pd.concat([outcome.to_frame().T, table]).rename_axis("gene")
    data = read(write_file(style(table)), labels=sheet)
    assert_array_equal(data.X, study)
    assert (data.sample_ids, data.feature_names) == (list(study.index), list(study.columns))
    assert (data.label, list(data.y)) == ("state", list(outcome))


@pytest.mark.parametrize("code", ["", " ", "NA", "na", "NaN", "n/a", "NULL", "#N/A", "None", "?", "-", "."])
def test_missing_codes_are_nan(write_file, code):
    data = read(write_file(f"sample,a,b,class\ns1,1,{code},x\ns2,{code},4.5,y\n"))
    assert_array_equal(data.X, [[1, np.nan], [np.nan, 4.5]])


def test_quoted_cells_keep_separators_quotes_and_line_breaks(write_file):
    text = 'gene,description,s1,s2\na,"one, ""two""\n\n# three",1,2\nb,5" end,3,4\n'
    data = read(write_file(text), require_labels=False)
    assert list(data.feature_annotations["description"]) == ['one, "two"\n\n# three', '5" end']
    assert_array_equal(data.X, [[1, 3], [2, 4]])


VALID_TEXT = "gene,s1,s2,s3\nclass,x,y,x\na,1,2,3\nb,4,5,6\nc,7,8,9\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "is empty"),
        ("Dear colleague\n", "no rows"),
        ("gene,s1,s2\n", "no rows"),
        (b"PK\x03\x04\x00\x00", "binary"),
        (gzip.compress(VALID_TEXT.encode(), mtime=0)[:-12], "truncated"),
        (VALID_TEXT[:-3], "line 5: 3 cells, expected 4.*truncated"),
        (VALID_TEXT.replace("5", "5,5"), "line 4: 5 cells"),
        (VALID_TEXT.replace("b", '"b'), "line 4: a quote is never closed"),
        (VALID_TEXT.replace("5", "high"), "line 4, column 's2', row 'b': 'high'"),
        (VALID_TEXT.replace("4,5", "ND,ND"), "line 4, column 's1', row 'b': 'ND'"),
        (VALID_TEXT.replace(",2", ",ND").replace("5", "ND"), "line 3, column 's2', row 'a': 'ND'"),
        (VALID_TEXT.replace("4,5,6", "#REF!,#REF!,#REF!"), "line 4, column 's1', row 'b': '#REF!'"),
        (VALID_TEXT.replace("5", "-Inf"), "line 4, column 's2', row 'b': '-Inf' is not a finite"),
        (VALID_TEXT.replace("4,5,6", '"4,000","5,000","6,000"'), "'4,000'.*thousands"),
        (VALID_TEXT.replace("s3", "s1"), "repeats the sample ID 's1', first in columns 2 and 4"),
        (VALID_TEXT.replace("s2", ""), "column 3: a sample has no ID"),
        ("sample,a,class\ns1,1,x\ns2,2,y\ns1,3,x\n", "repeats the sample ID 's1', first in lines 2 and 4"),
        ("g1,1,2,3\ng2,4,5,6\n", "line 1: expected a header"),
    ],
)
def test_invalid_file_error_names_the_file_and_the_cause(write_file, content, message):
    with pytest.raises(InputError, match=f"data.csv.*{message}"):
        read(write_file(content))


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    start=st.integers(0, 45),
    length=st.integers(0, 12),
    inserted=st.text(',;\t\n "#a1.', max_size=3),
    corrupts_sheet=st.booleans(),
)
def test_corruption_is_rejected_or_leaves_other_cells_unchanged(
    write_file, start, length, inserted, corrupts_sheet
):
    def read_text(text):
        return (
            read(write_file(VALID_TEXT), write_file(text, "sheet.csv"))
            if corrupts_sheet
            else read(write_file(text))
        )

    text = "sample,class\ns1,x\ns2,y\ns3,x\n" if corrupts_sheet else re.sub(r"(,\d)", r"\1.5", VALID_TEXT)
    expected = read_text(text)
    with contextlib.suppress(InputError):
        actual = read_text(text[:start] + inserted + text[start + length :])
        assert_no_misread(expected, actual, count_edited_cells(text[start : start + length], inserted))


def test_header_with_a_missing_name_is_not_read_as_an_r_header(write_file):
    with pytest.raises(InputError, match="Name every column"):
        read(write_file("gene,s1,s3\na,1.5,2.5,3.5\nb,4.5,5.5,6.5\n"))


def test_title_with_the_table_width_is_not_the_header(write_file):
    table = write_file("Gene counts 2024\ngene s1 s2\na 1 2\nb 3 4\n")
    data = read(table, write_file("Our samples\nwho,arm\ns2,y\ns1,x\n", "sheet.csv"))
    assert (data.sample_ids, data.label, list(data.y)) == (["s1", "s2"], "arm", ["x", "y"])

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probfs import InputError, read

HEADER = """% A study
@RELATION 'a study'
@attribute class{'no, never', yes}
@attribute 'gene \\'a\\'' NUMERIC % a comment
@attribute "g%"\treal [0, 9]
@attribute g% integer
@attribute age numeric
@attribute seen date "yyyy-MM-dd"
@data
"""
DENSE = HEADER + "'no, never',1.5,0,?,50,?\n% between\nyes, 0, 2, 3, 60, '2001-01-01' % after\n"
SPARSE = HEADER + "{1 1.5, 3 ?, 4 50}\n{0 'yes',2 2,3 3,4 60, 5 '2001-01-01'}, {2}\n"


def test_lymphoma_file_matches_its_summary(shared, summarize_dataset):
    expected = (66, 4026), 7756.37, 12269, {"DLBCL": 46, "CLL": 11, "FL": 9}
    assert summarize_dataset(read(shared / "files/arff/Lym.arff")) == expected


@pytest.mark.parametrize(
    "text",
    [DENSE, SPARSE, DENSE.replace(",?\n", ",?,\n"), DENSE.replace("yes, 0, 2, 3, 60,", "yes\t0 2 3 60")],
)
def test_syntax_variants_are_accepted(read_content, text):
    data = read_content(text)
    np.testing.assert_array_equal(data.X, [[1.5, 0, np.nan], [0, 2, 3]])
    assert (data.feature_names, data.y.tolist()) == (["gene 'a'", "g%", "g% (2)"], ["no, never", "yes"])
    assert data.annotations[["age", "seen"]].to_numpy().tolist() == [["50", ""], ["60", "2001-01-01"]]


@pytest.mark.parametrize(
    ("declarations", "features"),
    [
        ("a {0,1,2}|b {0,1,2}|sick {0,1}", ["a", "b"]),
        ("sick {0,1}|a {0,1,2}|b {0,1,2}", ["a", "b"]),
        ("a {0,1}|class {0,1}|b {0,1}", ["a", "b"]),
        ("a real|smoker {0,1}|b real", ["a", "b"]),
        ("id numeric|a real|class numeric", ["a"]),
    ],
)
def test_features_are_selected_by_type_and_name(read_content, declarations, features):
    header = "".join(f"@attribute {line}\n" for line in declarations.split("|"))
    assert read_content(f"@relation r\n{header}@data\n0,1,'1'\n1,0,0\n").feature_names == features


def test_sheet_is_not_joined_to_row_numbers(read_content, write_file):
    with pytest.raises(InputError, match="no sample IDs"):
        read_content(DENSE, labels=write_file("sample,state\n1,a\n2,b\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no rows.*truncated"),
        (DENSE.replace("integer", "relational"), "line 6: cannot read"),
        (DENSE.replace(",50,?", ""), "line 10: 4 cells where the header requires 6"),
        (DENSE.replace("0, 2", "0, two"), "line 12, column 'g%': 'two' is not a finite number"),
        (DENSE.replace("yes, 0", "ye, 0"), "line 12: 'ye' is not among the values declared for 'class'"),
        (SPARSE.replace("4 50}", "4 5"), "line 10: a sparse row"),
        (SPARSE.replace("4 50", "99999999999 50"), "line 10: .*below 6"),
        ("@relation r\n@attribute a {x,y}\n@data\nx\n", "no numeric attributes"),
    ],
)
def test_invalid_file_is_rejected(read_content, text, message):
    with pytest.raises(InputError, match=f"study.*{message}"):
        read_content(text)


def quote_name(name):
    return "'" + re.sub(r"(['\\])", r"\\\1", name) + "'"


@given(st.data(), st.booleans())
def test_round_trip(check_round_trip, data, is_sparse):
    def write_text(X, samples, features):
        lines = ["@relation r", "@attribute sample string"]
        lines += [*(f"@attribute {quote_name(name)} numeric" for name in features), "@data"]
        for sample, values in zip(samples, X.astype(str), strict=True):
            cells = [quote_name(sample), *np.char.replace(values, "nan", "?")]
            pairs = ", ".join(f"{index} {cell}" for index, cell in enumerate(cells) if cell != "0.0")
            lines.append(f"{{{pairs}}}" if is_sparse else ",".join(cells))
        return "\n".join(lines)

    check_round_trip(data, write_text)


@settings(max_examples=200)
@given(st.data(), st.sampled_from([DENSE, SPARSE]))
def test_corruption_is_rejected_or_leaves_other_cells_unchanged(check_corruption, read_content, data, text):
    check_corruption(data, text, read_content)

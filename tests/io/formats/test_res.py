import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probfs import InputError, read

TEXT = "Description\tAccession\ts1\t\ts2\t\n\tscan 1\t\tscan 2\n2\nfirst\tg1\t1\tA\t2\tP\n\tg2\t3\tM\t4\tP\n"


def test_leukemia_file_equals_its_gct_version(shared, summarize_dataset):
    stem = shared / "files/genepattern/all_aml_train"
    res, gct = (read(stem.with_suffix(suffix), stem.with_suffix(".cls")) for suffix in (".res", ".gct"))
    assert summarize_dataset(res) == ((38, 7129), 172776501, 0, {"ALL": 27, "AML": 11})
    assert res.to_frame().equals(gct.to_frame())


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\tscan 1\t\tscan 2", ""),
        TEXT.replace("\n", "\t\t\n"),
        TEXT.replace("Acc", "Gene acc"),
    ],
)
def test_detection_calls_are_omitted(read_content, text):
    assert read_content(text).to_frame().to_dict() == {"g1": {"s1": 1, "s2": 2}, "g2": {"s1": 3, "s2": 4}}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\n2\n", "\n3\n", "line 3: it declares 3 genes, but the file has 2"),
        ("\n2\n", "\n", "line 3: expected the count"),
        ("\t4\tP\n", "\t4", "line 5: 5 cells where the header requires 6"),
        ("\t2\tP", "\tP\t2", "line 4, column 's2': 'P' is not a finite number"),
        ("s1\t\ts2\t", "s1\ts2\ts3\ts4", "line 1: .*two tabs apart"),
    ],
)
def test_invalid_file_is_rejected(read_content, old, new, message):
    with pytest.raises(InputError, match=f"study, {message}"):
        read_content(TEXT.replace(old, new))


@given(st.data())
def test_round_trip(check_round_trip, data):
    def write_text(X, samples, features):
        cells = np.char.add(X.T.astype(str), "\tP")
        rows = ["\t".join(["a gene", name, *row]) for name, row in zip(features, cells, strict=True)]
        return "\n".join(["Description\tAccession\t" + "\t\t".join(samples), "", str(len(rows)), *rows])

    check_round_trip(data, write_text)


@settings(max_examples=200)
@given(st.data())
def test_corruption_is_rejected_or_leaves_other_cells_unchanged(check_corruption, read_content, data):
    check_corruption(data, TEXT, read_content)

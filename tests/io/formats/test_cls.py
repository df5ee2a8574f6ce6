import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probfs import InputError
from probfs.io.formats.cls import is_cls, read_cls


@pytest.fixture(scope="module")
def read_labels(tmp_path_factory):
    path = tmp_path_factory.mktemp("cls") / "labels.cls"

    def read_labels(text):
        path.write_bytes(text.encode())
        return read_cls(path, "utf-8")

    return read_labels


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 2 1\n# a b\n0 1 0", "a|b|a"),
        ("3\t2\t1\t\n#a\tb\t\n0\t1\t0\n\n", "a|b|a"),
        ("3 2 1\n# a b\nb a b", "b|a|b"),
        ("3 2 1\n# a b\n1 2\n1", "a|b|a"),
        ("3 2 1\n# 0 1\n1 0 1", "1|0|1"),
        ("3 3 1\n# 1 2 3\n0 1 2", "1|2|3"),
        ("3 3 1\n# a b c\n0 1 0", "a|b|a"),
        ("3 2 1\n# normal tumour\nT N T", "T|N|T"),
        ("3 2 1\n#\tno relapse\trelapse\n0\t1\t0", "no relapse|relapse|no relapse"),
        ('3 2 1\n# "a b" c\n"a b" c c', "a b|c|c"),
        ("3 2 1\n1 0 1\n", "1|0|1"),
        ("#numeric\n#dose\n0.50 30\nNA\n", "0.50|30|NA"),
    ],
)
def test_syntax_variants_are_accepted(read_labels, text, expected):
    assert is_cls(text)
    assert read_labels(text) == read_labels("\ufeff" + text.replace("\n", "\r\n")) == expected.split("|")


@pytest.mark.parametrize("text", ["sample,class\ns1,a\n", "# a sheet\nid\tclass\n", "1\t2\n2\t1\n3\t1\n", ""])
def test_sample_sheet_is_not_cls(text):
    assert not is_cls(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2 1\n# a b\n1 0 0", "line 3: the codes are ambiguous.*class name instead"),
        ("3 3 1\n# a b c\n1 2 1", "ambiguous"),
        ("99999999999 2 1\n# a b\n0 1", "line 1: it declares 99,999,999,999 samples, but 2 labels"),
        ("3 2 1\n# a b c\n0 1 0", "line 2: it names 3 classes"),
        ("3 2 1\n# ALL AML\nALL AML AM", "line 1: it declares 2 classes"),
        ("#numeric\n#dose\n1 2\n#time\n3 4", "2 profiles: 'dose', 'time'"),
        ("#numeric\n#dose\n1 high", "value 2: 'high'"),
    ],
)
def test_invalid_file_is_rejected(read_labels, text, message):
    with pytest.raises(InputError, match=f"labels.cls.*{message}"):
        read_labels(text)


@given(st.lists(st.text("ab+/é", min_size=1, max_size=3), min_size=1), st.sampled_from([None, 0, 1]))
def test_round_trip(read_labels, y, first_code):
    names = list(dict.fromkeys(y))
    tokens = y if first_code is None else [str(first_code + names.index(name)) for name in y]
    assert read_labels(f"{len(y)} {len(names)} 1\n# {' '.join(names)}\n{' '.join(tokens)}\n") == y


@settings(max_examples=200)
@given(st.data(), st.sampled_from(["4 2 1\n# a b\n0 0 1 1\n", "#numeric\n#dose\n1 2.5 3\n"]))
def test_corruption_is_rejected_or_leaves_other_cells_unchanged(check_corruption, read_labels, data, text):
    check_corruption(data, text, read_labels)

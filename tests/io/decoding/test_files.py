"""Encodings and unreadable paths."""

import pytest

from probfs import InputError, read


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encoding_must_be_passed(write_file, encoding):
    path = write_file("sample,µ,class\ns1,1,bénin\ns2,2,malin\n".encode(encoding))
    with pytest.raises(InputError, match="encoding='cp1252'"):
        read(path)
    assert list(read(path, encoding=encoding).y) == ["bénin", "malin"]
    with pytest.raises(InputError, match="unknown encoding: klingon"):
        read(path, encoding="klingon")


def test_missing_file_and_directory_are_rejected(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv does not exist"):
        read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="Is a directory"):
        read(tmp_path)


def test_zero_byte_is_rejected_with_its_line(write_file):
    with pytest.raises(InputError, match="line 3 holds a zero byte"):
        read(write_file("gene,s1,s2\na,1,2\nb,3\0,4\n"))

"""Rows and columns that the arguments exclude."""

import pytest
from numpy.testing import assert_array_equal

from probfs import InputError, read


def test_columns_and_ignore_exclude_data(write_file, study):
    path = write_file("gene,a_count,b_count,a_TPM,b_TPM\ng1,1,2,3,4\ng2,5,6,7,8\nspike,1,bad,1,1\n")
    with pytest.raises(InputError, match=r"several measures.*columns="):
        read(path, ignore=["spike"])
    assert_array_equal(read(path, columns="TPM", ignore=["spike"]).X, [[3, 7], [4, 8]])
    data = read(study, ignore=["gc", "s1"])
    assert_array_equal(data.X, study.drop(index="s1", columns="GC"))
    with pytest.raises(InputError, match="no row or column 'typo'"):
        read(study, ignore=["typo"])
    with pytest.raises(InputError, match="matches no column"):
        read(path, columns="FPKM")


@pytest.mark.parametrize("transpose", [False, True])
def test_numeric_label_is_not_a_feature(write_file, study, transpose):
    table = study.assign(relapse=list("010011"))
    path = write_file((table.T if transpose else table).to_csv(index_label="id"))
    data = read(path, label="Relapse")
    assert (data.label, list(data.y)) == ("relapse", list("010011"))
    assert_array_equal(data.X, study)
    assert_array_equal(read(path, labels=write_file(table["relapse"].to_csv(), "sheet.csv")).X, study)

"""Number parsing by the compiled scanner."""

import numpy as np
import pytest

from probfs import InputError, read
from probfs.io.decoding import files, scanner


@pytest.mark.parametrize("name", ["NA", "NAT1", '"A,NAT1"'])
def test_missing_code_is_nan_among_values_and_verbatim_among_names(tmp_path, name):
    (tmp_path / "t.csv").write_text(f"gene,s1,s2\n{name},1.5,NA\nMYC,NA,2.5\nTP53,3.5,4.5\n")
    data = read(tmp_path / "t.csv")
    assert data.feature_names == [name.strip('"'), "MYC", "TP53"]
    np.testing.assert_array_equal(data.X, [[1.5, np.nan, 3.5], [np.nan, 2.5, 4.5]])


def read_column(cells, directory):
    (directory / "t.csv").write_text(
        "gene,s1,s2\n" + "".join(f"g{index},{cell},0\n" for index, cell in enumerate(cells))
    )
    return read(directory / "t.csv").X[0]


@pytest.mark.parametrize("template", ["{!r}", "{:.18e}", "{:.15g}", "{:.4f}", '"{:.7E}"', " {:+.25g} "])
def test_values_are_rounded_as_by_python_float(tmp_path, template):
    rng = np.random.default_rng(0)
    values = (
        rng.normal(size=20_000) * 10.0 ** np.r_[rng.integers(-8, 8, 15_000), rng.integers(-320, 307, 5000)]
    )
    cells = list(map(template.format, values.tolist()))
    assert read_column(cells, tmp_path).tolist() == [float(cell.strip('"')) for cell in cells]


def test_halfway_cases_and_rare_notations_match_python_float(tmp_path):
    cells = ["9007199254740993", "9007199254740993.0", "9007199254740993.01", "1e23", "18446744073709551616"]
    cells += ["9999999999999999999", "4.9e-324", "0e999", "0." + "0" * 40 + "1"]
    cells += [".5", "5.", "-0", "007", "1E+2"]
    assert read_column(cells, tmp_path).tolist() == list(map(float, cells))


@pytest.mark.parametrize(
    "cell", ["1e", "1e+", "-.", "1.2.3", "1-2", "1 2", "1_0", "e5", "0x10", "1e999", '"1"x']
)
def test_cell_with_a_numeric_prefix_is_rejected(tmp_path, cell):
    with pytest.raises(InputError, match=r"line 4.*not a finite number"):
        read_column([1, 2, cell, 3], tmp_path)


def test_decimal_comma_in_a_comma_separated_file_needs_quotes(write_file):
    data = read(write_file('gene,s1,s2,s3\nTP53,"1,5",2,3\nMYC,4,5,"6,25"\n'))
    assert data.X.T.tolist() == [[1.5, 2, 3], [4, 5, 6.25]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_buffer_and_block_sizes_do_not_change_the_result(write_file, study, monkeypatch, encoding):
    monkeypatch.setattr(scanner, "BLOCK_SIZE", 5)
    monkeypatch.setattr(files, "_BUFFER_SIZE", 7)
    table = study.mask(study > 30).add_suffix('µ,"\n1').rename_axis(columns="gene")
    data = read(write_file(table.T.to_csv(lineterminator="\r\n").encode(encoding)), encoding=encoding)
    assert data.feature_names == list(table.columns)
    np.testing.assert_array_equal(data.X, table)

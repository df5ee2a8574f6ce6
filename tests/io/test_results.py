"""Atomic writing of result files."""

import csv
import io
import os
from pathlib import Path

import pandas as pd
import pytest

from probfs import InputError
from probfs.io.results import check_output_directory, format_csv, write_results

FILES = {"features.csv": "feature\nµ\n", "result.json": "{}"}


def read_directory(directory):
    return {path.name: path.read_text(encoding="utf-8") for path in directory.iterdir()}


def test_check_creates_nothing_and_write_creates_the_directories(tmp_path):
    output_directory = tmp_path / "runs" / "first"
    check_output_directory(output_directory)
    assert not read_directory(tmp_path)
    write_results(output_directory, FILES)
    assert read_directory(output_directory) == FILES


def test_bytes_are_written_unchanged_and_never_overwritten(tmp_path):
    write_results(tmp_path, {"plot.png": b"\x89PNG\r\n"})
    with pytest.raises(InputError, match=r"already holds results.*plot\.png"):
        write_results(tmp_path, {"plot.png": b""})
    assert (tmp_path / "plot.png").read_bytes() == b"\x89PNG\r\n"


def test_existing_files_are_never_overwritten(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write_results(tmp_path, FILES)
    with pytest.raises(InputError, match=r"already holds results.*features\.csv"):
        write_results(tmp_path, {"panel.json": "{}"})
    assert read_directory(tmp_path) == FILES | {"notes.txt": "mine"}


@pytest.mark.parametrize("output_directory", ["data.csv", "data.csv/results"])
def test_file_is_rejected_as_a_directory(write_file, tmp_path, output_directory):
    write_file("")
    with pytest.raises(InputError, match=r"data\.csv is a file"):
        check_output_directory(tmp_path / output_directory)


def test_unwritable_directory_is_rejected(tmp_path, monkeypatch):
    # Permission bits would not stop a test run as root.
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(InputError, match="no permission"):
        check_output_directory(tmp_path / "results")


@pytest.mark.parametrize("method", ["write_bytes", "touch", "replace"])
@pytest.mark.parametrize(
    ("failure", "expected_error"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "Disk full"), InputError)],
)
def test_failure_at_the_second_file_is_rolled_back(tmp_path, monkeypatch, method, failure, expected_error):
    original_method = getattr(Path, method)

    def call_and_fail(path, *args, **kwargs):
        original_method(path, *args, **kwargs)
        if path.name == "result.json":
            raise failure

    monkeypatch.setattr(Path, method, call_and_fail)
    with pytest.raises(expected_error):
        write_results(tmp_path / "runs" / "first", FILES)
    assert not read_directory(tmp_path)


def test_concurrently_created_file_is_kept(tmp_path, monkeypatch):
    original_method = Path.write_bytes

    def write_concurrently(path, *args, **kwargs):
        original_method(tmp_path / "result.json", b"theirs")
        original_method(path, *args, **kwargs)

    monkeypatch.setattr(Path, "write_bytes", write_concurrently)
    with pytest.raises(InputError):
        write_results(tmp_path, FILES)
    assert read_directory(tmp_path) == {"result.json": "theirs"}


def test_only_formulas_are_escaped():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1"]
    literals = ["HLA-A", "007", "-1", "-", 'a,"b"']
    frame = pd.DataFrame({"feature": formulas + literals, "=score": -0.5, "rank": range(10)})
    header, *rows = csv.reader(io.StringIO(format_csv(frame)))
    assert header == ["feature", "'=score", "rank"]
    expected = ["'" + name for name in formulas] + literals
    assert rows == [[name, "-0.5", str(rank)] for rank, name in enumerate(expected)]
    assert list(frame["feature"]) == formulas + literals

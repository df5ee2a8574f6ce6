"""A new format is one file and one registration."""

import runpy

import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from probfs import InputError, read, register_format
from probfs.cli.app import app
from probfs.io.formats.registry import FORMATS

# It imports public names only, and has no code for labels, groups or exclusions.
FORMAT_MODULE = """
import pandas as pd

import probfs


class JsonFormat(probfs.Format):
    name = "json"

    def recognises(self, head):
        return head.text.startswith('{"columns":')

    def load(self, path, options):
        frame = pd.read_json(path, orient="split", convert_axes=False)
        return probfs.Dataset(
            X=frame.to_numpy(float),
            sample_ids=list(frame.index),
            feature_names=list(frame.columns),
            source=str(path),
        )
"""


@pytest.fixture
def json_format(write_file):
    """An instance of the new format. The registry is restored after the test."""
    original_formats = FORMATS.copy()
    yield runpy.run_path(str(write_file(FORMAT_MODULE, "json_format.py")))["JsonFormat"]()
    FORMATS[:] = original_formats


@pytest.fixture
def json_path(write_file, study):
    return write_file(study.to_json(orient="split"), "study.json")


def test_instance_is_accepted_without_registration(json_format, json_path, sheet_path, outcome):
    assert list(read(json_path, sheet_path, format=json_format).y) == list(outcome)
    with pytest.raises(InputError, match=r"one of .*'table', not 'json'"):
        read(json_path, format="json")


@pytest.mark.parametrize("name", [None, "JSON"])
def test_read_applies_its_arguments_to_a_registered_format(
    json_format, json_path, sheet_path, study, outcome, name
):
    register_format(json_format)
    data = read(json_path, sheet_path, format=name, ignore=["s1", "GC"])
    assert data.format == "json"
    assert_array_equal(data.X, study.drop(index="s1", columns="GC"))
    assert list(data.y) == list(outcome.drop("s1"))


def test_inspect_command_reads_a_registered_format(json_format, json_path, sheet_path):
    register_format(json_format)
    result = CliRunner().invoke(app, ["inspect", str(json_path), "--labels", str(sheet_path)])
    assert result.exit_code == 0
    assert "6 samples x 4 features (json)" in result.output
    assert "probfs select" in result.output


def test_registering_a_class_is_rejected(json_format):
    with pytest.raises(InputError, match=r"Write format=JsonFormat\(\)"):
        register_format(type(json_format))

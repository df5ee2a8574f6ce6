"""The sweep has a case for every public method, format and command. Listing its cases requires no peer library."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from sklearn.base import ClassifierMixin
from typer.main import get_command

import probfs
from probfs.cli.app import app
from probfs.io.formats.registry import FORMATS

SWEEP_SCRIPT = Path(__file__).parents[1] / "benchmarks" / "sweep.py"


@pytest.fixture(scope="module")
def names_by_interface():
    pytest.importorskip("sklearn", minversion="1.8", reason="The peers use parameters of scikit-learn 1.8.")
    output = subprocess.check_output([sys.executable, SWEEP_SCRIPT, "--list"], text=True)
    names = {}
    for interface, method_name, _ in map(str.split, output.splitlines()):
        names.setdefault(interface, set()).add(method_name)
    return names


@pytest.mark.parametrize("interface", ["class", "pipeline", "evaluate", "select"])
def test_sweep_covers_every_selector_and_classifier(names_by_interface, interface):
    members = {name: getattr(probfs, name) for name in probfs.__all__}
    assert names_by_interface[interface] == {
        name
        for name, member in members.items()
        if inspect.isclass(member) and issubclass(member, (probfs.Selector, ClassifierMixin))
        if not inspect.isabstract(member)
    }


def test_sweep_covers_every_path_function(names_by_interface):
    # The named paths are fit_path with a built-in Loss.
    expected = {name for name in probfs.__all__ if name.endswith("_path")} - {"plot_path", "fit_path"}
    assert names_by_interface["path"] == expected


def test_sweep_covers_every_format(names_by_interface):
    assert names_by_interface["read"] == {file_format.name for file_format in FORMATS}


def test_sweep_covers_every_command(names_by_interface):
    assert names_by_interface["command"] | {"select"} == set(get_command(app).commands)

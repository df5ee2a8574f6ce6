import sys
import warnings
from types import SimpleNamespace

import pytest

from probfs.cli.app import main


@pytest.fixture
def run_cli(monkeypatch, capsys):
    """A function that runs the command line in this process, and returns its exit code and output."""

    def run_cli(*args):
        monkeypatch.setattr(sys, "argv", ["probfs", *map(str, args)])
        with warnings.catch_warnings(), pytest.raises(SystemExit) as exit_info:
            main()
        stdout, stderr = capsys.readouterr()
        return SimpleNamespace(exit_code=exit_info.value.code, stdout=stdout, stderr=stderr)

    return run_cli

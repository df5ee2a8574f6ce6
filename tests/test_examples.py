import runpy
from pathlib import Path

import pytest

import probfs

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_every_example_runs_and_prints(path, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out.strip()


@pytest.mark.parametrize("name", ["new_divergence.py", "new_filter.py"])
def test_an_extension_puts_an_informative_feature_first(name):
    best = runpy.run_path(str(EXAMPLES / name))["selector"].order_[0]
    assert probfs.simulate().feature_annotations["description"].iloc[best] != "noise"

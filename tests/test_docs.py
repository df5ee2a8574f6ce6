"""Every Python block and every probfs command in the manual runs, page by page, beside a small study."""

import doctest
import importlib
import pkgutil
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import probfs
from probfs.cli.app import app
from probfs.io.formats.registry import FORMATS
from probfs.resampling.tasks import registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def find_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def _restore_registries(monkeypatch):
    monkeypatch.setattr(registry, "_task_types", dict(registry._task_types))
    original_formats = FORMATS.copy()
    yield
    FORMATS[:] = original_formats


@pytest.fixture(autouse=True)
def _write_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = probfs.simulate(50, 80)
    table = data.to_frame().rename(columns={"gene0001": "TP53", "gene0002": "MYC"}).T.rename_axis("gene")
    table.iloc[:, :40].to_csv("expression.csv")
    table.iloc[:, :40].to_csv("expression.tsv", sep="\t")
    table.iloc[:, 40:].to_csv("new.csv")
    condition = np.where(data.y == "type1", "tumour", "normal")
    sheet = {
        "sample": data.sample_ids,
        "condition": condition,
        "patient": [f"p{index // 2}" for index in range(50)],
    }
    pd.DataFrame(sheet).to_csv("samples.csv", index=False)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.name
)
def test_a_page_runs(page, request, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    code = "\n".join(find_code_blocks(page, "python"))
    commands = "".join(find_code_blocks(page, "sh")).replace("\\\n", "")
    if "datasets.load" in code or set(commands.split()) & set(probfs.datasets.STUDIES):
        monkeypatch.setenv("PROBFS_DATA", str(request.getfixturevalue("shared")))  # Never a download.
    Path("extensions.py").write_text(code)
    if "__main__" in code:  # It starts worker processes, which import the script.
        subprocess.run([sys.executable, "extensions.py"], check=True, timeout=300)
    else:
        runpy.run_path("extensions.py")
    for line in commands.splitlines():
        if line.startswith("probfs "):
            result = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
            assert result.exit_code == 0, result.output


def test_docstring_examples_pass():
    names = [module.name for module in pkgutil.walk_packages(probfs.__path__, "probfs.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names if name != "probfs.__main__"]
    assert sum(result.attempted for result in results)
    assert not sum(result.failed for result in results)


def test_link_targets_exist():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_examples_pass_mypy_and_a_misspelt_parameter_does_not(tmp_path):
    sources = {page.stem.replace("-", "_"): "\n".join(find_code_blocks(page, "python")) for page in PAGES}
    sources |= {path.stem: path.read_text() for path in ROOT.glob("examples/*.py")}
    sources["misspelt"] = "import probfs\nprobfs.JMIFilter(n_feature=3)\nprobfs.Standardizer(centre=1)\n"
    # Inline options relax the strict configuration without invalidating the cache of `make lint`.
    options = (
        "# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-calls, allow-untyped-decorators\n"
    )
    paths = [tmp_path / f"example_{name}.py" for name in sources]
    for path, source in zip(paths, sources.values(), strict=True):
        path.write_text(options + source)
    process = subprocess.run([sys.executable, "-m", "mypy", *paths], cwd=ROOT, capture_output=True, text=True)
    # The package's own errors depend on the installed numpy's stubs, and `make lint` reports them.
    errors = [
        line for line in process.stdout.splitlines() if re.search(r"example_\w+\.py:\d+: error: ", line)
    ]
    assert len(errors) == 2, process.stdout + process.stderr
    assert 'Unexpected keyword argument "n_feature"' in errors[0]
    assert 'Unexpected keyword argument "centre"' in errors[1]

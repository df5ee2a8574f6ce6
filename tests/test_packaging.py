import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    shutil.copytree(ROOT / "probfs", tmp_path / "probfs", ignore=shutil.ignore_patterns("__pycache__"))
    expected = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()}
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "."], cwd=tmp_path, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert expected | {"probfs/py.typed"} <= set(wheel.namelist())


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "probfs", "select", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "sample sheet" in process.stdout
    assert "typer" in imported
    assert not imported & {"sklearn", "numba", "pandas", "matplotlib"}


def test_only_a_first_run_reports_compilation(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    command = [sys.executable, "-m", "probfs", "demo", "--out"]
    runs = (
        subprocess.run([*command, tmp_path / name], capture_output=True, text=True, check=True)
        for name in "ab"
    )
    assert [process.stderr.count("happens once") for process in runs] == [1, 0]

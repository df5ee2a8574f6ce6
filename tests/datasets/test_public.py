import subprocess
import sys
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread
from types import SimpleNamespace

import numpy as np
import pooch
import pytest
from numpy.testing import assert_array_equal

from probfs import InputError, read
from probfs.datasets import STUDIES, load, public

#: The feature count and the sorted class sizes of each study.
EXPECTED_SIZES = {
    "alon": (2000, [22, 40]),
    "golub": (7129, [25, 47]),
    "gravier": (2905, [57, 111]),
    "khan": (2308, [8, 12, 20, 23]),
    "pomeroy": (7128, [21, 39]),
    "shipp": (7129, [19, 58]),
    "singh": (12600, [50, 52]),
    "sorlie": (456, [11, 13, 14, 15, 32]),
}


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """Redirect downloads to a loopback server and an empty cache directory."""
    requests = []
    document_root = tmp_path / "document_root"
    document_root.mkdir()
    cache_directory = tmp_path / "cache"

    class RecordingHandler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(RecordingHandler, directory=document_root)) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(public, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(pooch, "os_cache", lambda _: cache_directory)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PROBFS_DATA", str(tmp_path))
        yield SimpleNamespace(
            server=server,
            requests=requests,
            served_file=document_root / "sorlie.RData",
            cache_directory=cache_directory,
        )
        server.shutdown()


@pytest.fixture
def sorlie_bytes(shared):
    return (shared / "data" / "microarray" / "sorlie.RData").read_bytes()


@pytest.mark.parametrize("name", STUDIES)
def test_study_has_expected_sizes_names_and_credit(name, shared, mirror, monkeypatch):
    monkeypatch.setenv("PROBFS_DATA", str(shared))
    data = load(name)
    n_features, class_sizes = EXPECTED_SIZES[name]
    assert data.X.shape == (sum(class_sizes), n_features)
    assert data.X.shape == (len(set(data.sample_ids)), len(set(data.feature_names)))
    assert sorted(np.unique(data.y, return_counts=True)[1]) == class_sizes
    assert {type(text) for text in [*data.y, *data.sample_ids, *data.feature_names]} == {str}
    assert f"{name.title()} et al." in data.notes[0]
    assert not mirror.requests


def test_leukemia_subsets_equal_the_csv_files(shared):
    golub = load("golub", shared)
    csv_directory = shared / "data" / "golub-csv"
    for subset, suffix in [("train", "train"), ("test", "independent")]:
        actual = golub.keep_samples(golub.annotations["set"].to_numpy() == subset)
        expected = read(csv_directory / f"data_set_ALL_AML_{suffix}.csv", csv_directory / "actual.csv")
        assert actual.sample_ids == expected.sample_ids
        assert actual.feature_names == expected.feature_names
        assert_array_equal(actual.X, expected.X)
        assert_array_equal(actual.y, expected.y)


def test_download_is_cached_and_repeated_if_the_cache_is_corrupt(mirror, sorlie_bytes):
    mirror.served_file.write_bytes(sorlie_bytes)
    expected = load("sorlie").X
    assert_array_equal(load("sorlie").X, expected)
    assert mirror.requests == ["/sorlie.RData"]
    (mirror.cache_directory / "sorlie.RData").write_bytes(sorlie_bytes[:100])
    assert_array_equal(load("sorlie").X, expected)
    assert len(mirror.requests) == 2


@pytest.mark.parametrize(
    ("failure", "cause"),
    [("missing file", "404"), ("corrupt file", "corrupt"), ("stopped server", "refused")],
)
def test_failed_download_reports_the_cause_and_caches_nothing(mirror, failure, cause):
    if failure == "corrupt file":
        mirror.served_file.write_text("<html>Log in to this network</html>")
    if failure == "stopped server":
        mirror.server.shutdown()
        mirror.server.server_close()
    with pytest.raises(InputError, match=f"Cannot download.*: .*{cause}.*PROBFS_DATA"):
        load("sorlie")
    assert not list(mirror.cache_directory.iterdir())


def test_local_copy_is_verified_and_used(mirror, sorlie_bytes, tmp_path):
    with pytest.raises(InputError, match=r"does not contain sorlie\.RData"):
        load("sorlie", tmp_path)
    (tmp_path / "sorlie.RData").write_bytes(sorlie_bytes)
    assert load("sorlie").X.shape == (85, 456)
    (tmp_path / "sorlie.RData").write_bytes(sorlie_bytes[:-1])
    with pytest.raises(InputError, match="is corrupt"):
        load("sorlie")
    assert not mirror.requests


def test_error_for_an_unknown_name_lists_the_studies():
    with pytest.raises(InputError, match=r"'golub'.*not 'leukemia'"):
        load("leukemia")


def test_pooch_and_rdata_are_imported_lazily():
    code = "import probfs, sys; probfs.datasets.load; assert not {'pooch', 'rdata'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from probfs.data.annotations.names import number_duplicate_names
from probfs.data.dataset import Dataset
from probfs.io.reader import read
from probfs.runtime.errors import InputError
from tests.io.corruption import assert_no_misread, count_edited_cells

_NAMES = st.one_of(
    st.sampled_from(["007", "NA", "1e5", "TP53", "#5", "5'UTR"]),
    st.text("bkq19 ,;:%{}#'\"\\é", max_size=5).map("g{}1".format),
)
_INSERTIONS = st.sampled_from(
    [*"\t\n\r\"',{}%#!@?: x0-.\0\\", "", "9" * 30, "99999999999", "inf", "²", "\t\t"]
)


@pytest.fixture(scope="session")
def read_content(tmp_path_factory):
    """Write text or bytes to a file and read it, with optional labels. All examples reuse one file."""
    path = tmp_path_factory.mktemp("formats") / "study"

    def read_content(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, **{"require_labels": False, **options})

    return read_content


@pytest.fixture(scope="session")
def check_round_trip(read_content):
    """Check that a drawn study is recovered from the text that ``write_text(X, samples, features)`` returns."""

    def check_round_trip(data, write_text):
        cells = st.integers(-(10**6), 10**6).map(lambda n: n / 8) | st.just(np.nan)
        X = data.draw(arrays(float, array_shapes(min_dims=2, max_dims=2), elements=cells, fill=st.nothing()))
        samples = data.draw(st.lists(_NAMES, min_size=len(X), max_size=len(X), unique=True))
        features = data.draw(st.lists(_NAMES, min_size=X.shape[1], max_size=X.shape[1]))
        terminator = data.draw(st.sampled_from(["\n", "\r\n", "\r"]))
        text = write_text(X, samples, features).replace("\n", terminator)
        actual = read_content(data.draw(st.sampled_from(["", "\ufeff"])) + text)
        np.testing.assert_array_equal(actual.X, X)
        assert (actual.sample_ids, actual.feature_names) == (samples, number_duplicate_names(features))

    return check_round_trip


@pytest.fixture(scope="session")
def check_corruption():
    """Corrupt a text at a drawn index. ``parse_text`` must raise InputError or read the rest correctly."""

    def check_corruption(data, text, parse_text):
        start = data.draw(st.sampled_from(range(len(text) + 1)))
        stop = start + data.draw(st.sampled_from([0, 1, 1, 2, 8, len(text)]))
        inserted = data.draw(_INSERTIONS)
        expected = parse_text(text)
        try:
            actual = parse_text(text[:start] + inserted + text[stop:])
        except InputError:
            return
        # Truncation changes only the last remaining cell, but an inserted separator can add another.
        max_changed_count = count_edited_cells(text[start:stop] if stop < len(text) else "", inserted)
        if isinstance(expected, Dataset):
            assert_no_misread(expected, actual, max_changed_count)
        elif len(actual) == len(expected):  # A CLS file's labels. The join rejects any other count.
            pairs = list(zip(expected, actual, strict=True))
            swapped_count = sum(old != new and new in expected for old, new in pairs)
            assert swapped_count <= max_changed_count

    return check_corruption


@pytest.fixture(scope="session")
def summarize_dataset():
    """Return a Dataset's shape, sum, number of missing values and class sizes."""

    def summarize_dataset(data):
        classes, sizes = np.unique(data.y, return_counts=True)
        total = pytest.approx(np.nansum(data.X), abs=1e-3)
        return data.X.shape, total, np.isnan(data.X).sum(), dict(zip(classes, sizes, strict=True))

    return summarize_dataset

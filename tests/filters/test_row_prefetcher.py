import pytest
from numpy.testing import assert_allclose, assert_array_equal

import probfs
from probfs.filters.row_prefetcher import RowPrefetcher


@pytest.mark.parametrize("cls", [probfs.PanelFilter, probfs.MRMRFilter, probfs.CMIMFilter])
def test_prefetching_reduces_passes_without_changing_the_result(cls, monkeypatch):
    data = probfs.simulate(240, 300)
    with monkeypatch.context() as patch:
        patch.setattr("probfs.filters.row_prefetcher._MAX_BATCH_ROWS", 1)
        expected = cls(n_features=40, keep=[7]).fit(data.X, data.y)

    batches = []
    fetch_row = RowPrefetcher.fetch_row

    def fetch_and_record(self, compute_rows, *args):
        def record_batch(batch):
            batches.append(batch)
            return compute_rows(batch)

        return fetch_row(self, record_batch, *args)

    monkeypatch.setattr(RowPrefetcher, "fetch_row", fetch_and_record)
    actual = cls(n_features=40, keep=[7]).fit(data.X, data.y)
    assert_array_equal(actual.order_, expected.order_)
    assert_allclose(actual.scores_, expected.scores_, atol=1e-8)
    assert 0 < len(batches) < 30

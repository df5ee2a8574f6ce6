"""Size limits."""

import gzip

import pytest

from probfs import InputError, read
from probfs.io import limits
from tests.io.writers import WRITERS


@pytest.mark.parametrize("write", [*WRITERS.values(), lambda frame: gzip.compress(frame.to_csv().encode())])
@pytest.mark.parametrize("limit", ["_MAX_CELL_COUNT", "_MAX_BYTE_COUNT"])
def test_size_limits_are_enforced(write_file, study, monkeypatch, write, limit):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(InputError, match=r"data\.csv.*limit"):
        read(write_file(write(study)))


def test_decompression_bomb_is_rejected(write_file):
    with pytest.raises(InputError, match="expands to over 400 times"):
        read(write_file(gzip.compress(b"0," * 2**23) * 2000))

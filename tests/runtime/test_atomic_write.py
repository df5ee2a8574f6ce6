from pathlib import Path

import pytest

from probfs import InputError
from probfs.runtime.atomic_write import write_new_file


def test_text_is_written_unchanged_and_never_overwrites(tmp_path):
    path = tmp_path / "out.csv"
    write_new_file(path, "α\r\nb\n")
    with pytest.raises(InputError, match="already exists"):
        write_new_file(path, "other")
    assert path.read_bytes() == "α\r\nb\n".encode()
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_directory_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot write .*absent"):
        write_new_file(tmp_path / "absent" / "out.csv", "text")


@pytest.mark.parametrize("completes_step", [False, True])
@pytest.mark.parametrize("step", ["write_text", "touch", "replace"])
def test_an_interrupt_leaves_no_file(tmp_path, monkeypatch, step, completes_step):
    original = getattr(Path, step)

    def raise_interrupt(*args, **kwargs):
        if completes_step:
            original(*args, **kwargs)
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, step, raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_new_file(tmp_path / "out.csv", "text")
    assert not list(tmp_path.iterdir())

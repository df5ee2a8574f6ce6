"""Atomic file creation that never overwrites."""

import errno
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from probfs.runtime.errors import InputError


def write_new_file(path: Path, text: str) -> None:
    """Write ``text`` to a file that does not exist yet, atomically."""
    try:
        with TemporaryDirectory(dir=path.parent, prefix=".partial-") as staging_directory:
            Path(staging_directory, path.name).write_text(text, encoding="utf-8", newline="")
            publish_file(Path(staging_directory, path.name), path)
    except FileExistsError:
        raise InputError(f"{path} already exists. Move it, or specify another path.") from None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Specify another path.") from None


def publish_file(staged_path: Path, path: Path) -> None:
    """Move ``staged_path`` to ``path``, or raise FileExistsError where a plain rename would overwrite."""
    if os.path.lexists(path):  # Otherwise an interrupt before the touch would delete the existing file.
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
    try:
        path.touch(exist_ok=False)
        staged_path.replace(path)
    except FileExistsError:
        raise
    except BaseException:
        with suppress(OSError):
            if not staged_path.exists() or path.stat().st_size == 0:
                path.unlink()
        raise

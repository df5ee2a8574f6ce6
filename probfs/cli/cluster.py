"""The ``--scheduler`` flag."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import joblib

from probfs.runtime.errors import InputError

_CONNECT_TIMEOUT_SECONDS = 10


@contextmanager
def use_scheduler(address: str | None, source_files: Iterable[Path]) -> Iterator[None]:
    """Run the block's folds on the Dask cluster at ``address``, if given, after uploading ``source_files``."""
    if address is None:
        yield
        return
    try:
        import distributed
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. In the probfs checkout, run: pip install ".[dask]"'
        ) from None
    logger = logging.getLogger("distributed")  # It would print a traceback for each lost connection.
    logger.handlers = [logging.NullHandler()]
    logger.propagate = False
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot connect to a Dask scheduler at {address!r} ({error}). Pass the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error
    with client, joblib.parallel_config("dask", client=client):
        try:
            client.wait_for_workers(1, timeout=_CONNECT_TIMEOUT_SECONDS)
        except TimeoutError:
            raise InputError(f"The scheduler has no workers. Start one with: dask worker {address}") from None
        _check_versions(client)
        for path in source_files:
            client.upload_file(str(path))
        try:
            yield
        except distributed.KilledWorker as error:
            raise InputError("A fold killed every worker that ran it. Increase their memory.") from error
        except (CancelledError, OSError, distributed.client.ClosedClientError) as error:
            component = "last worker" if client.status == "running" else "scheduler"
            raise InputError(
                f"The cluster at {address} lost its {component}. Restart it and retry."
            ) from error


def _check_versions(client: Any) -> None:
    versions = client.get_versions(packages=["probfs"])
    expected = versions["client"]["packages"]["probfs"]
    for name, node in {"the scheduler": versions["scheduler"], **versions["workers"]}.items():
        actual = node["packages"].get("probfs")
        if actual != expected:
            raise InputError(
                f"Install probfs {expected} on the whole cluster: {name} has {actual or 'none'}."
            )

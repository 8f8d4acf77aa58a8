"""Workers on a Dask cluster."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..common.errors import InputError
from ..common.workers import Workers

CONNECT_SECONDS = 10


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "SCHEDULER needs Dask's distributed package, which is not installed."
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    with client:

        def share(shared: Any) -> Any:
            # As a task's result, not scattered: the scheduler can then replace a lost copy.
            return client.submit(lambda: shared, pure=False)

        yield Workers(
            client.get_executor(pure=False), max(sum(client.nthreads().values()), 1), share
        )

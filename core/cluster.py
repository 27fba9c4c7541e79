"""A Dask cluster in place of the local worker pool."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from ugcmill.core.errors import MissingExtraError, UgcmillError

TIMEOUT = 10  # seconds, for the scheduler and its first worker


class Cluster:
    """A connected Dask cluster, as an executor."""

    def __init__(self, client: Any, death: type[Exception]) -> None:
        self._client = client
        self.death = death  # what a job raises that killed several workers
        self.executor: Executor = client.get_executor(pure=False)

    def slots(self) -> int:
        """Count how many jobs can run at once. Workers may come and go."""
        return max(1, sum(self._client.nthreads().values()))


async def _check_reachable(dask: Any, address: str) -> None:
    security = dask.Security().get_connection_args("client")
    await (await dask.comm.connect(address, timeout=TIMEOUT, **security)).close()


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=TIMEOUT)
        theirs = client.run(version, "ugcmill")
    except TimeoutError:
        raise UgcmillError(f"{address} has no workers. Start some: dask worker {address}") from None
    except PackageNotFoundError:
        raise UgcmillError(f"A worker of {address} lacks ugcmill. Install it there.") from None
    for worker, installed in theirs.items():
        if installed != version("ugcmill"):
            raise UgcmillError(f"{worker} has ugcmill {installed}. Install {version('ugcmill')}.")


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    """Connect to a Dask scheduler, or say why it cannot be used."""
    try:
        import distributed
    except ImportError:
        raise MissingExtraError("cluster", "--cluster") from None
    import asyncio

    dask: Any = distributed
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we name the causes ourselves
    try:
        # First, since a client that fails to connect takes long to close.
        asyncio.run(_check_reachable(dask, address))
        client = dask.Client(address, timeout=TIMEOUT, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise UgcmillError(
            f"--cluster {address}: could not connect. Check the address, and for tls:// the "
            f"certificates in Dask's configuration. Dask says: {str(error)[:200]}"
        ) from None
    try:
        _check_workers(client, address)
        yield Cluster(client, dask.KilledWorker)
    except dask.KilledWorker:
        raise UgcmillError("One job killed several workers, perhaps short of memory.") from None
    except (CancelledError, dask.comm.CommClosedError, dask.client.FutureCancelledError):
        raise UgcmillError(f"Lost the scheduler {address}. The same command continues.") from None
    finally:
        client.close()

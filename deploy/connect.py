"""From a profile to a Dask client."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from distributed import Client

from oncosift.deploy.local import local_cluster
from oncosift.deploy.profile import ClusterError, Profile

_CONNECT_SECONDS = 10
_WAIT_FOR_WORKER_SECONDS = 300


@contextmanager
def connect(profile: Profile) -> Iterator[Client]:
    """Closes only what it opened: a running scheduler goes on."""
    with ExitStack() as stack:
        target = stack.enter_context(local_cluster(profile)) if profile.kind == "local" else profile.address
        try:
            client = stack.enter_context(Client(target, timeout=_CONNECT_SECONDS, set_as_default=False))
            client.wait_for_workers(1, _WAIT_FOR_WORKER_SECONDS)
        except (OSError, ValueError) as error:
            raise ClusterError(f"cannot use the scheduler at {target}: {error}") from None
        yield client

"""A cluster on this machine, sized to what the process may really use."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import dask
import dask.system
from dask.utils import format_bytes
from distributed import LocalCluster
from distributed.system import memory_limit

from oncosift.deploy.profile import ClusterError, Profile

WORKER_MEMORY = 1 << 30
_LEAST_WORKER_MEMORY = 600 << 20
_CLIENT_MEMORY = 512 << 20
_LOOPBACK = "127.0.0.1"
_SETTINGS = {
    # Dask's own setting returns every freed array to the system, and each new one then faults its pages in.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 128 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 32 << 20,
    "distributed.worker.profile.enabled": False,
}


def local_size(profile: Profile) -> tuple[int, int]:
    """The number of workers and each one's memory, within CPU affinity and cgroup limits."""
    memory = min(profile.memory or memory_limit(), memory_limit() - _CLIENT_MEMORY)
    workers = profile.workers or max(min(dask.system.cpu_count(), memory // WORKER_MEMORY), 1)
    if memory // workers < _LEAST_WORKER_MEMORY:
        raise ClusterError(
            f"{workers} workers would have {format_bytes(max(memory, 0) // workers)} each and need "
            f"{format_bytes(_LEAST_WORKER_MEMORY)}; use fewer workers or more memory"
        )
    return workers, memory // workers


@contextmanager
def local_cluster(profile: Profile) -> Iterator[LocalCluster]:
    """Every port is on loopback: by default Dask's dashboards listen on all interfaces."""
    workers, memory = local_size(profile)
    with (
        dask.config.set(_SETTINGS),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory,
            host=_LOOPBACK,
            scheduler_port=0,
            dashboard_address=f"{_LOOPBACK}:0",
            worker_dashboard_address=f"{_LOOPBACK}:0",
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster

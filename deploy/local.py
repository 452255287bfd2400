"""A cluster on this machine."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import dask
from distributed import LocalCluster

from oncosift.deploy.profile import Profile
from oncosift.deploy.sizing import local_size
from oncosift.deploy.workers import ENVIRONMENT, LOOPBACK

_SETTINGS = {f"distributed.nanny.pre-spawn-environ.{name}": value for name, value in ENVIRONMENT.items()} | {
    "distributed.worker.profile.enabled": False
}


@contextmanager
def local_cluster(profile: Profile, worker_bytes: int = 0) -> Iterator[LocalCluster]:
    """Every port is on loopback: by default Dask's dashboards listen on all interfaces."""
    workers, memory = local_size(profile, worker_bytes)
    with (
        dask.config.set(_SETTINGS),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory,
            host=LOOPBACK,
            scheduler_port=0,
            dashboard_address=profile.dashboard,
            worker_dashboard_address=f"{LOOPBACK}:0",
            preload=["oncosift.deploy.workers"],
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster

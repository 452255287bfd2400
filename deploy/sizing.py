"""How many workers a profile gives and how large, and whether a job fits them."""

import dask.system
from dask.utils import format_bytes

from oncosift.deploy.profile import Profile, TooSmallError

WORKER_MEMORY = 1 << 30
_LEAST_WORKER_MEMORY = 600 << 20
_CLIENT_MEMORY = 512 << 20


def memory_limit() -> int:
    from distributed.system import memory_limit  # slow to import, and small jobs never ask

    return memory_limit()


def local_size(profile: Profile, worker_bytes: int = 0) -> tuple[int, int]:
    """The number of workers and each one's memory, within CPU affinity and cgroup limits."""
    available = memory_limit() - _CLIENT_MEMORY
    memory = max(min(profile.memory or available, available), 0)
    workers = profile.workers or max(min(dask.system.cpu_count(), memory // max(WORKER_MEMORY, worker_bytes)), 1)
    check_fits(memory // workers, max(worker_bytes, _LEAST_WORKER_MEMORY))
    return workers, memory // workers


def check_profile(profile: Profile, worker_bytes: int) -> None:
    """A running scheduler's workers are checked on connecting."""
    if profile.kind in ("slurm", "kubernetes"):
        check_fits(profile.worker_memory, worker_bytes)
    elif profile.kind == "local" and (profile.memory or worker_bytes > _LEAST_WORKER_MEMORY):
        local_size(profile, worker_bytes)


def check_fits(each: int, needed: int) -> None:
    if each < needed:
        raise TooSmallError(
            f"the profile is too small: a worker would have {format_bytes(each)} of memory and needs "
            f"{format_bytes(needed)}; use fewer workers or more memory"
        )

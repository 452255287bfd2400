"""What every worker that we start is given, wherever it runs."""

import signal

LOOPBACK = "127.0.0.1"
ENVIRONMENT = {
    # Dask's own setting returns every freed array to the system, and each new one then faults its pages in.
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}
# By default a worker's own dashboard listens on all interfaces, without TLS.
ARGUMENTS = ("--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0")
DEATH_SECONDS = 60  # how long a worker waits for a scheduler that is gone
ALLOWED_FAILURES = 10  # workers that may die under one task; on a batch system that is rarely the task's fault


def dask_setup(worker: object) -> None:
    """Preloaded by local workers. Ctrl-C reaches all of a terminal's processes, and it is the client's to act on."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

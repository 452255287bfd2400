"""Workers as SLURM jobs, as many as the work needs, behind TLS."""

import asyncio
import logging
import math
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dask
from dask_jobqueue import SLURMCluster
from distributed import Security

from oncosift.deploy import workers
from oncosift.deploy.jobs import call, job_name, state_folder
from oncosift.deploy.profile import ClusterError, Profile


def clock(seconds: int) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


@contextmanager
def slurm_cluster(profile: Profile, run: str) -> Iterator[SLURMCluster]:
    """Workers retire before their walltime, staggered so that their results have somewhere to go."""
    if not shutil.which("sbatch"):
        raise ClusterError("there is no sbatch here; a SLURM profile runs on one of the cluster's nodes")
    name, folder = f"{job_name(run)}-workers", state_folder(run)
    lifetime = [
        "--lifetime",
        f"{int(0.85 * profile.walltime)}s",
        "--lifetime-stagger",
        f"{int(0.05 * profile.walltime)}s",
    ]
    with (
        tempfile.TemporaryDirectory(prefix="keys-", dir=folder) as keys,
        dask.config.set({"distributed.scheduler.allowed-failures": workers.ALLOWED_FAILURES}),
        _closing(
            name,
            SLURMCluster(
                job_name=name,
                queue=profile.queue,
                account=profile.account,
                cores=profile.cores,
                processes=profile.cores,
                memory=profile.worker_memory * profile.cores,
                walltime=clock(profile.walltime),
                interface=profile.interface,
                python=shlex.quote(sys.executable),
                job_script_prologue=[
                    *profile.prologue,
                    *(f"export {key}={value}" for key, value in workers.ENVIRONMENT.items()),
                ],
                job_extra_directives=list(profile.directives),
                log_directory=str(Path(folder, "workers")),
                death_timeout=workers.DEATH_SECONDS,
                worker_extra_args=[*workers.ARGUMENTS, *lifetime],
                security=_new_keys(Path(keys)),
                scheduler_options={"dashboard_address": profile.dashboard, "port": 0},
                silence_logs=logging.CRITICAL,
            ),
        ) as cluster,
    ):
        try:
            call(["sbatch", "--test-only"], cluster.job_script())  # Dask would swallow a refusal, and wait
        except ClusterError as error:
            raise ClusterError(f"SLURM refused a worker job: {error}") from None
        # Any backlog asks for all the workers: our tasks are few and long, which Dask cannot know beforehand.
        jobs = math.ceil(profile.most_workers / profile.cores)
        cluster.adapt(minimum_jobs=1, maximum_jobs=jobs, target_duration="500ms", wait_count=60)
        loop: Any = cluster.loop
        watch = asyncio.run_coroutine_threadsafe(
            _forget_ended_jobs(cluster, name, profile.poll_seconds), loop.asyncio_loop
        )
        try:
            yield cluster
        finally:
            watch.cancel()


def _new_keys(folder: Path) -> Security:
    made = Security.temporary()
    cert, key = folder / "tls.crt", folder / "tls.key"
    for path, content in ((cert, made.tls_client_cert), (key, made.tls_client_key)):
        path.touch(0o600)
        path.write_text(content)
    files = {
        f"tls_{role}_{name}": str(path)
        for role in ("client", "scheduler", "worker")
        for name, path in (("cert", cert), ("key", key))
    }
    return Security(require_encryption=True, tls_ca_file=str(cert), **files)


@contextmanager
def _closing(name: str, cluster: SLURMCluster) -> Iterator[SLURMCluster]:
    """Dask's own closing trips over a job that is still being submitted, so SLURM is told directly too."""
    try:
        yield cluster
    finally:
        with suppress(AssertionError, RuntimeError):
            cluster.close()
        with suppress(ClusterError):
            call(["scancel", "--me", "--name", name])


async def _forget_ended_jobs(cluster: SLURMCluster, name: str, seconds: int) -> None:
    """Dask goes on counting a job that was cancelled in the queue or had several workers, and never replaces it."""
    while True:
        await asyncio.sleep(seconds)
        submitted = {key: job for key, job in cluster.workers.items() if job.job_id}
        with suppress(RuntimeError):  # a busy controller is asked again
            queued = (await cluster.job_cls._call(["squeue", "--noheader", "--name", name, "--format", "%i"])).split()
            for key, job in submitted.items():
                if job.job_id not in queued:
                    cluster.worker_spec.pop(key, None)
            await cluster._correct_state()

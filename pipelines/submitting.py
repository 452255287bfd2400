"""A study or script as a job on any target, and what has become of it."""

import json
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from oncosift.deploy import detached
from oncosift.deploy.jobs import Job, Work, job_name
from oncosift.deploy.profile import ClusterError, Profile
from oncosift.pipelines.study import Study
from oncosift.storage.errors import InputError
from oncosift.storage.folder import OutputFolder
from oncosift.storage.locations import is_remote, location
from oncosift.storage.locks import is_alive
from oncosift.storage.secrets import scrubbed
from oncosift.storage.tables.text import decode, read_bytes

ACTIVE = ("pending", "running")


def study_work(study: Study, out: str, profile: Profile, arguments: tuple[str, ...] = ()) -> Work:
    """The study with its paths made absolute, as the driver starts elsewhere."""
    content = json.dumps(
        study.model_dump(mode="json", exclude_unset=True, exclude_none=True), indent=2, ensure_ascii=False
    )
    _check_reach(profile, [location(out), *_paths(study.model_dump())])
    return Work("run", "study.json", content, str(location(out)), uuid4().hex, arguments)


def script_work(script: Path, out: str, profile: Profile, arguments: tuple[str, ...]) -> Work:
    _check_reach(profile, [location(out)])
    return Work(
        "run-script", "script.py", decode(read_bytes(script)), str(location(out)), uuid4().hex, ("--", *arguments)
    )


def _paths(settings: Any) -> Iterator[Any]:
    if isinstance(settings, dict):
        for value in settings.values():
            yield from _paths(value)
    elif hasattr(settings, "joinpath"):
        yield settings


def _check_reach(profile: Profile, paths: list[Path]) -> None:
    for path in paths:
        if scrubbed(str(path)) != str(path):
            raise InputError(
                f"{path} holds credentials, which would be written into the job; give them by the environment"
            )
        mounted = not is_remote(path) and any(path.is_relative_to(mount) for mount in profile.volumes.values())
        if profile.kind == "kubernetes" and not is_remote(path) and not mounted:
            raise InputError(
                f"pods cannot see {path}; use a URL such as s3://…, or a path under one of the profile's `volumes`"
            )


def submit(work: Work, profile: Profile) -> Job:
    earlier = Job.find(job_name(work.out))
    if earlier and earlier.kind != "kubernetes" and earlier.state() in ACTIVE:
        raise InputError(f"another run is writing to {work.out}; cancel it or use another --out")
    return Job.submit(work, profile)


def follow(job: Job, show: Callable[[str], None]) -> bool:
    """Shows the log until the job ends, and says whether it completed. Stopping this stops the job."""
    shown, state = 0, "pending"
    try:
        while state in ACTIVE:
            time.sleep(1)
            state, text = job.state(), job.logs()
            show(text[shown:])
            shown = max(shown, len(text))
    except KeyboardInterrupt:
        job.cancel()
        raise
    if state == "failed" and not shown:
        job.cancel()
        raise ClusterError("the run's pod never started, or was deleted")
    return bool((status(job.out)["state"] if state == "ended" and job.kind != "kubernetes" else state) == "complete")


def _find(run: str) -> tuple[Job | None, OutputFolder, dict[str, Any] | None]:
    """By a job's name or an output folder: the job, the folder, and the status there if it is the latest run's."""
    job = Job.find(run) or Job.find(job_name(str(location(run))))
    folder, inside = OutputFolder(job.out if job else run), None
    with suppress(Exception if job else OSError):  # a pod's volume, or a bucket whose keys only the pods have
        inside = folder.recall("status")
    if job and inside and inside["token"] != job.token:
        job, inside = (job, None) if job.submitted > inside["seen"] or job.state() in ACTIVE else (None, inside)
    if not job and not inside:
        raise InputError(f"no run is known at {run}; give its --out folder or its job's name")
    return job, folder, inside


def status(run: str) -> dict[str, Any]:
    job, folder, inside = _find(run)
    if job:
        state: str = job.state()
        if state == "ended" and inside:
            inside = _find(run)[2]  # it may have written its last status since
    else:
        state = "running" if inside and is_alive(inside) else "ended"
    inside = inside or {}
    if inside.get("state", "running") != "running" and (state != "running" or not job):
        state = inside["state"]
    elif state == "ended":
        state = "cancelled" if job and job.was_cancelled() else "killed" if inside else "failed"
    error = inside.get("error")
    if state == "failed" and job and not error:
        error = "\n".join(job.logs().splitlines()[-10:])
    return {
        "job": job and job_name(job.out),
        "out": str(folder.path),
        "target": job.kind if job else "foreground",
        "state": state,
        "error": error,
        "stages": inside.get("stages", []),
        "dashboard": _dashboard(job, inside) if state == "running" else None,
    }


def _dashboard(job: Job | None, inside: dict[str, Any]) -> str | None:
    if job and "dashboard" in job.handle:
        return str(job.handle["dashboard"])
    if not (link := inside.get("dashboard")):
        return None
    if job and job.kind == "scheduler":
        return str(link)
    port = urlsplit(link).port
    here = f"http://127.0.0.1:{port}/status"
    tunnel = f"ssh -N -L {port}:127.0.0.1:{port} {inside['host']}"
    return (
        f"{here} (from another machine, after {tunnel})"
        if inside["host"] == socket.gethostname()
        else f"{tunnel}, then {here}"
    )


def logs(run: str) -> str:
    job, folder, _ = _find(run)
    text = job.logs() if job else ""
    return scrubbed(
        text or ((folder.path / "run.log").read_text("utf-8") if (folder.path / "run.log").exists() else "")
    )


def cancel(run: str) -> bool:
    """Whether there was anything to stop."""
    job, _, inside = _find(run)
    active = status(run)["state"] in ACTIVE
    if job and (active or job.kind == "slurm"):  # a killed driver can leave workers in the queue
        job.cancel()
    elif inside and active:
        detached.cancel(inside)
    return active

"""Starting, watching and ending a DaskJob, with the user's kubeconfig or a pod's service account."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from oncosift.deploy.jobs import State, Work, job_name
from oncosift.deploy.kubernetes.daskjob import API, DASHBOARD_PORT, OWNER_NAME, OWNER_UID, dask_job, files_secret
from oncosift.deploy.profile import ClusterError, Profile

try:
    import httpx
    import kr8s
    from kr8s.objects import Pod, Secret, new_class
except ImportError:
    raise ClusterError('Kubernetes needs an extra: in the clone, pip install ".[kubernetes]"') from None


_STATES: dict[str, State] = {"Running": "running", "Successful": "complete", "Failed": "failed"}
_DaskJob: Any = new_class("DaskJob", API, asyncio=False, plural="daskjobs")


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except (kr8s.ServerError, kr8s.APITimeoutError, httpx.HTTPError, ValueError) as error:
        raise ClusterError(f"Kubernetes: {error}. Is the Dask operator installed, and the kubeconfig right?") from None


def _existing(kind: Any, name: str, namespace: str) -> Any:
    """By name alone, which needs no right to list."""
    found = kind({"metadata": {"name": name, "namespace": namespace}})
    try:
        found.refresh()
    except kr8s.NotFoundError:
        return None
    return found


def start(work: Work, profile: Profile) -> dict[str, Any]:
    name, namespace = job_name(work.out), profile.namespace
    handle = {"name": name, "namespace": namespace, "wait_seconds": profile.wait_seconds}
    # Inside a CronJob, the run is deleted with the pod that launched it.
    launcher = {"apiVersion": "v1", "kind": "Pod", "name": os.environ.get(OWNER_NAME), "uid": os.environ.get(OWNER_UID)}
    with _talking():
        if state(handle) in ("pending", "running"):
            raise ClusterError(f"the DaskJob {name} is still working on {work.out}")
        cancel(handle)
        job = _DaskJob(dask_job(work, profile, [launcher] if launcher["uid"] else []))
        job.create()
        Secret(files_secret(work, profile, job.metadata.uid)).create()
    forward = f"kubectl -n {namespace} port-forward deployment/{name}-scheduler {DASHBOARD_PORT}"
    return handle | {"dashboard": f"{forward}, then http://127.0.0.1:{DASHBOARD_PORT}/status"}


def state(handle: dict[str, Any]) -> State:
    """The operator never ends a job whose driver is deleted or never starts, so those count as failed."""
    with _talking():
        job = _existing(_DaskJob, handle["name"], handle["namespace"])
        if job is None:
            return "ended"
        found = _STATES.get(job.raw.get("status", {}).get("jobStatus"), "pending")
        if found == "running" and _driver(handle) is None:
            return "failed"
    waited = datetime.now(UTC) - datetime.fromisoformat(job.metadata.creationTimestamp)
    return "failed" if found == "pending" and waited.total_seconds() > handle["wait_seconds"] else found


def _driver(handle: dict[str, Any]) -> Any:
    return _existing(Pod, f"{handle['name']}-runner", handle["namespace"])


def logs(handle: dict[str, Any]) -> str:
    with _talking(), suppress(kr8s.ServerError):  # a pod that has not started has none
        if driver := _driver(handle):
            return "".join(f"{line}\n" for line in driver.logs())
    return ""


def cancel(handle: dict[str, Any]) -> None:
    """In the foreground, so that the name is free again, and its pods gone, on return."""
    with _talking():
        if job := _existing(_DaskJob, handle["name"], handle["namespace"]):
            job.delete(propagation_policy="Foreground")
        deadline = time.monotonic() + handle["wait_seconds"]
        while _existing(_DaskJob, handle["name"], handle["namespace"]):
            if time.monotonic() > deadline:
                raise ClusterError(f"the DaskJob {handle['name']} is still being deleted")
            time.sleep(0.5)

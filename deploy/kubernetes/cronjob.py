"""A CronJob whose pod submits the run and waits for it."""

import re

from oncosift.deploy.jobs import Work, job_name
from oncosift.deploy.kubernetes.daskjob import OWNER_NAME, OWNER_UID
from oncosift.deploy.kubernetes.pods import FILES, Manifest, pod_spec
from oncosift.deploy.profile import Profile

_LAUNCHER_MEMORY = 768 << 20
_FIELDS = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 6))
_MACROS = ("@hourly", "@daily", "@midnight", "@weekly", "@monthly", "@yearly", "@annually")


def check_schedule(schedule: str) -> None:
    if schedule in _MACROS:
        return
    fields = schedule.split()
    part = r"(\*|\?|(\d+|[A-Za-z]{3})(-(\d+|[A-Za-z]{3}))?)(/[1-9]\d*)?"
    if len(fields) != len(_FIELDS) or not all(
        re.fullmatch(f"{part}(,{part})*", field)
        and all(low <= int(n) <= high for n in re.findall(r"(?<![/\d])\d+", field))
        for field, (low, high) in zip(fields, _FIELDS, strict=True)
    ):
        raise ValueError(f"'{schedule}' is no schedule: give minute, hour, day, month and weekday, such as '0 2 * * *'")


def cron_manifests(work: Work, profile: Profile, schedule: str, hours: int) -> list[Manifest]:
    check_schedule(schedule)
    name = job_name(work.out)
    command = [
        "oncosift",
        "submit",
        f"{FILES}/profile.json",
        f"{FILES}/{work.file_name}",
        "--out",
        work.out,
        "--wait",
        "--snapshot",
    ]
    pod = pod_spec(profile, "launcher", command, _LAUNCHER_MEMORY, {"configMap": {"name": name}}, {}, with_data=False)
    pod["containers"][0]["env"] += [
        {"name": variable, "valueFrom": {"fieldRef": {"fieldPath": field}}}
        for variable, field in ((OWNER_NAME, "metadata.name"), (OWNER_UID, "metadata.uid"))
    ]
    pod |= {"serviceAccountName": name, "automountServiceAccountToken": True, "restartPolicy": "Never"}
    dask_jobs = {"apiGroups": ["kubernetes.dask.org"], "resources": ["daskjobs"]}
    rules = [
        dask_jobs | {"verbs": ["create"]},  # Kubernetes cannot limit creation by name
        dask_jobs | {"verbs": ["get", "delete"], "resourceNames": [name]},
        {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create"]},
        {"apiGroups": [""], "resources": ["pods", "pods/log"], "verbs": ["get"], "resourceNames": [f"{name}-runner"]},
    ]
    rbac = "rbac.authorization.k8s.io"

    def manifest(api: str, kind: str, **fields: object) -> Manifest:
        return {"apiVersion": api, "kind": kind, "metadata": {"name": name, "namespace": profile.namespace}, **fields}

    job = {"backoffLimit": 1, "activeDeadlineSeconds": 3600 * hours, "template": {"spec": pod}}
    return [
        manifest("v1", "ServiceAccount"),
        manifest(f"{rbac}/v1", "Role", rules=rules),
        manifest(
            f"{rbac}/v1",
            "RoleBinding",
            roleRef={"apiGroup": rbac, "kind": "Role", "name": name},
            subjects=[{"kind": "ServiceAccount", "name": name, "namespace": profile.namespace}],
        ),
        manifest("v1", "ConfigMap", data=work.files(profile)),
        manifest(
            "batch/v1",
            "CronJob",
            spec={
                "schedule": schedule,
                "concurrencyPolicy": "Forbid",
                "startingDeadlineSeconds": 3600,
                "jobTemplate": {"spec": job},
            },
        ),
    ]

"""A run as a DaskJob. The operator deletes its cluster when the driver's pod ends, however it ends."""

from distributed import Security

from oncosift.deploy import workers
from oncosift.deploy.detached import TOKEN_VARIABLE
from oncosift.deploy.jobs import Work, job_name
from oncosift.deploy.kubernetes.pods import FILES, Manifest, pod_spec
from oncosift.deploy.profile import Profile, Tls

API = "kubernetes.dask.org/v1"
DASHBOARD_PORT = 8787
OWNER_NAME, OWNER_UID = "ONCOSIFT_POD_NAME", "ONCOSIFT_POD_UID"
_PORT = 8786
_SCHEDULER_MEMORY = 2 << 30
_TLS = Tls(ca=f"{FILES}/tls.crt", cert=f"{FILES}/tls.crt", key=f"{FILES}/tls.key")


def _address(work: Work, profile: Profile) -> str:
    return f"tls://{job_name(work.out)}-scheduler.{profile.namespace}.svc:{_PORT}"


def _secret_name(work: Work) -> str:
    return f"{job_name(work.out)}-{work.token[:8]}"


def dask_job(work: Work, profile: Profile, owners: list[Manifest]) -> Manifest:
    name = job_name(work.out)
    files = {"secret": {"secretName": _secret_name(work), "defaultMode": 0o440}}
    secure = [
        "--host",
        "$(POD_IP)",
        "--protocol",
        "tls",
        "--tls-ca-file",
        _TLS.ca,
        "--tls-cert",
        _TLS.cert,
        "--tls-key",
        _TLS.key,
    ]
    # Port forwarding reaches a pod's loopback, and nothing else does.
    scheduler = [
        "dask",
        "scheduler",
        *secure,
        "--port",
        str(_PORT),
        "--dashboard-address",
        f"{workers.LOOPBACK}:{DASHBOARD_PORT}",
    ]
    worker = ["dask", "worker", _address(work, profile), *secure, *workers.ARGUMENTS]
    worker += [
        "--nthreads",
        "1",
        "--memory-limit",
        str(profile.worker_memory),
        "--death-timeout",
        str(profile.wait_seconds),
    ]
    driver = pod_spec(
        profile,
        "driver",
        ["oncosift", *work.driver_arguments(FILES)],
        profile.driver_memory,
        files,
        {TOKEN_VARIABLE: work.token},
    )
    tolerant = {"DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": str(workers.ALLOWED_FAILURES)}
    scheduler_pod = pod_spec(profile, "scheduler", scheduler, _SCHEDULER_MEMORY, files, tolerant, with_data=False)
    scheduler_pod["containers"][0]["ports"] = [{"name": "tcp-comm", "containerPort": _PORT, "protocol": "TCP"}]
    return {
        "apiVersion": API,
        "kind": "DaskJob",
        "metadata": {"name": name, "namespace": profile.namespace, "ownerReferences": owners},
        "spec": {
            "job": {"spec": driver | {"restartPolicy": "Never"}},
            "cluster": {
                "spec": {
                    "worker": {
                        "replicas": profile.most_workers,
                        "spec": pod_spec(profile, "worker", worker, profile.worker_memory, files, workers.ENVIRONMENT),
                    },
                    "scheduler": {
                        "spec": scheduler_pod,
                        "service": {
                            "type": "ClusterIP",
                            "selector": {"dask.org/cluster-name": name, "dask.org/component": "scheduler"},
                            "ports": [{"name": "tcp-comm", "protocol": "TCP", "port": _PORT, "targetPort": "tcp-comm"}],
                        },
                    },
                }
            },
        },
    }


def files_secret(work: Work, profile: Profile, job_uid: str) -> Manifest:
    """The study and this run's own keys. It is deleted with its DaskJob."""
    keys = Security.temporary()
    inside = Profile(
        kind="scheduler",
        address=_address(work, profile),
        tls=_TLS,
        wait_seconds=profile.wait_seconds,
        connect_seconds=profile.wait_seconds,
    )
    owner = {"apiVersion": API, "kind": "DaskJob", "name": job_name(work.out), "uid": job_uid}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": _secret_name(work), "namespace": profile.namespace, "ownerReferences": [owner]},
        "stringData": work.files(inside) | {"tls.crt": keys.tls_client_cert, "tls.key": keys.tls_client_key},
    }

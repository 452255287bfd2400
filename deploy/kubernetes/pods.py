"""The one shape of all our pods: not root, bounded, and with nothing writable but scratch and the user's volumes."""

from collections.abc import Sequence
from typing import Any

from oncosift.deploy.profile import Profile

FILES = "/etc/oncosift"
Manifest = dict[str, Any]


def pod_spec(
    profile: Profile,
    name: str,
    command: Sequence[str],
    memory: int,
    files: Manifest,
    env: dict[str, str],
    with_data: bool = True,
) -> Manifest:
    """`files` is the volume source that is mounted at FILES. Only pods `with_data` get volumes and credentials."""
    resources = {"cpu": "1", "memory": str(int(memory))}
    claims = profile.volumes if with_data else {}
    values = {"HOME": "/tmp", "NUMBA_CACHE_DIR": "/tmp/numba", "PYTHONUNBUFFERED": "1", **profile.env, **env}
    container = {
        "name": name,
        "image": profile.image,
        # Kubernetes would expand $(NAME) in a user's text.
        "command": [part if part == "$(POD_IP)" else part.replace("$", "$$") for part in command],
        "env": [
            *({"name": key, "value": value.replace("$", "$$")} for key, value in values.items()),
            {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
        ],
        "envFrom": [{"secretRef": {"name": profile.secret}}] if with_data and profile.secret else [],
        "resources": {"requests": dict(resources), "limits": dict(resources)},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [
            {"name": "files", "mountPath": FILES, "readOnly": True},
            {"name": "scratch", "mountPath": "/tmp"},
            *({"name": f"data-{place}", "mountPath": path} for place, path in enumerate(claims.values())),
        ],
    }
    return {
        "automountServiceAccountToken": False,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": profile.user,
            "runAsGroup": profile.user,
            "fsGroup": profile.user,
            "fsGroupChangePolicy": "OnRootMismatch",
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "containers": [container],
        "volumes": [
            {"name": "files", **files},
            {"name": "scratch", "emptyDir": {}},
            *(
                {"name": f"data-{place}", "persistentVolumeClaim": {"claimName": claim}}
                for place, claim in enumerate(claims)
            ),
        ],
    }

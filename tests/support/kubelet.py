"""A stand-in for the kubelet: each pod's command and environment, run as a local process."""

import base64
import json
import os
import subprocess
import threading
from contextlib import ExitStack, suppress

from servers import free_port, running


def kubectl(*arguments, text=None, check=True):
    done = subprocess.run(["kubectl", *map(str, arguments)], input=text, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr
    return done.stdout.strip()


class Kubelet(threading.Thread):
    def __init__(self, folder, namespace, kubeconfig):
        super().__init__(daemon=True)
        self.folder, self.namespace, self.kubeconfig = folder, namespace, kubeconfig
        self.pods, self.finished, self.ports = {}, threading.Event(), {"8786": free_port(), "8787": free_port()}

    def run(self):
        while not self.finished.wait(0.5):
            items = json.loads(kubectl("get", "pods,secrets,configmaps", "-n", self.namespace, "-o", "json"))["items"]
            objects = {(item["kind"], item["metadata"]["name"]): item for item in items}
            listed = {item["metadata"]["uid"]: item for item in items if item["kind"] == "Pod"}
            for uid in self.pods.keys() - listed.keys():
                self.pods.pop(uid)[0].close()
            for uid, pod in listed.items():
                if uid not in self.pods:
                    with suppress(KeyError):  # its Secret is not there yet
                        self.pods[uid] = self.launch(pod, objects)
                elif pod["status"]["phase"] == "Pending":
                    self.set_phase(pod, "Running")
                elif pod["status"]["phase"] == "Running" and (code := self.pods[uid][1].poll()) is not None:
                    self.set_phase(pod, "Failed" if code else "Succeeded")
        for stack, _, _ in self.pods.values():
            stack.close()

    def set_phase(self, pod, phase):
        patch = json.dumps({"status": {"phase": phase}})
        kubectl(
            "patch",
            "pod",
            pod["metadata"]["name"],
            "-n",
            self.namespace,
            "--subresource=status",
            "-p",
            patch,
            check=False,
        )

    def process(self, container):
        return next((process for _, process, name in [*self.pods.values()] if name == container), None)

    def launch(self, pod, objects):
        spec, metadata = pod["spec"], pod["metadata"]
        container, source, home = spec["containers"][0], spec["volumes"][0], self.folder / metadata["uid"]

        def secret(name):
            return {key: base64.b64decode(value).decode() for key, value in objects["Secret", name]["data"].items()}

        def here(text):
            """The mount, the Service's name and its ports, as they are on this machine."""
            text = text.replace("/etc/oncosift", str(home)).replace("$(POD_IP)", "127.0.0.1").replace("$$", "$")
            text = text.replace(
                f"{metadata.get('labels', {}).get('dask.org/cluster-name')}-scheduler.{self.namespace}.svc", "127.0.0.1"
            )
            for port, free in self.ports.items():
                text = str(free) if text == port else text.replace(f"127.0.0.1:{port}", f"127.0.0.1:{free}")
            return text

        files = (
            secret(source["secret"]["secretName"])
            if "secret" in source
            else objects["ConfigMap", source["configMap"]["name"]]["data"]
        )
        home.mkdir(exist_ok=True)
        for name, content in files.items():
            (home / name).write_text(here(content))
        fields = {"metadata.name": metadata["name"], "metadata.uid": metadata["uid"], "status.podIP": "127.0.0.1"}
        env = {
            own["name"]: own.get("value") or fields[own["valueFrom"]["fieldRef"]["fieldPath"]]
            for own in container["env"]
        }
        for reference in container.get("envFrom", []):
            env |= secret(reference["secretRef"]["name"])
        env |= {"PATH": os.environ["PATH"], "HOME": str(home), "NUMBA_CACHE_DIR": str(self.folder / "numba")}
        if spec["automountServiceAccountToken"]:
            token = kubectl("create", "token", spec["serviceAccountName"], "-n", self.namespace)
            env["KUBECONFIG"] = str(self.kubeconfig(home / "kubeconfig", token))
        stack = ExitStack()
        log = stack.enter_context((self.folder / f"{container['name']}.log").open("a"))
        process = stack.enter_context(
            running(map(here, container["command"]), env=env, stdout=log, stderr=log, cwd=home)
        )
        return stack, process, container["name"]

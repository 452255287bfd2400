"""A real API server, controller manager and Dask operator. No kubelet can run here, so pods are local processes."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from importlib.resources import files
from pathlib import Path

import pytest
import s3fs
import yaml
from kubelet import Kubelet, kubectl
from servers import assert_same_results, command, ended, free_port, need, running, status, wait_for

NAMESPACE = "research"


@pytest.fixture(scope="module")
def kubelet(tmp_path_factory):
    need("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl")
    folder, (store, peer, port) = tmp_path_factory.mktemp("kubernetes"), (free_port() for _ in range(3))
    key, certificate, etcd = folder / "key.pem", folder / "cert.pem", f"http://127.0.0.1:{store}"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    (folder / "tokens.csv").write_text("dummy-token,admin,1,system:masters\n")

    def kubeconfig(path, token):
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(certificate)}
        parts = {"cluster": cluster, "user": {"token": token}, "context": {"cluster": "test", "user": "test"}}
        lists = {f"{kind}s": [{"name": "test", kind: value}] for kind, value in parts.items()}
        path.write_text(yaml.safe_dump({"apiVersion": "v1", "kind": "Config", "current-context": "test", **lists}))
        return path

    api = (
        f"kube-apiserver --etcd-servers {etcd} --bind-address 127.0.0.1 --advertise-address 127.0.0.1"
        f" --secure-port {port} --endpoint-reconciler-type none --tls-cert-file {certificate} "
        f"--tls-private-key-file {key} "
        f"--token-auth-file {folder}/tokens.csv --authorization-mode RBAC --service-account-key-file {key} "
        f"--service-account-signing-key-file {key} --service-account-issuer test "
        "--service-cluster-ip-range 127.96.0.0/24"
    )
    manager = (
        f"kube-controller-manager --kubeconfig {kubeconfig(folder / 'admin', 'dummy-token')} --secure-port 0 "
        f"--leader-elect=false --service-account-private-key-file {key} --root-ca-file {certificate}"
    )
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setenv("KUBECONFIG", str(folder / "admin"))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        urls = f"--listen-client-urls {etcd} --advertise-client-urls {etcd} --listen-peer-urls http://127.0.0.1:{peer}"
        stack.enter_context(running(["etcd", "--data-dir", folder / "etcd", *urls.split()], port=store))
        stack.enter_context(running(api.split(), port=port))
        wait_for(lambda: kubectl("get", "--raw", "/readyz", check=False) == "ok")
        kubectl(
            "apply",
            "--server-side",
            "-f",
            files("dask_kubernetes") / "operator/deployment/helm/dask-kubernetes-operator/crds",
        )
        kubectl("wait", "--for", "condition=established", "crd", "--all")
        kubectl("create", "namespace", NAMESPACE)
        kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
        stack.enter_context(running(manager.split()))
        stack.enter_context(
            running(["kopf", "run", "-m", "dask_kubernetes.operator.controller", "--all-namespaces", "--standalone"])
        )
        wait_for(lambda: kubectl("get", "serviceaccounts", "-n", NAMESPACE, "-o", "name"))
        runner = Kubelet(folder, NAMESPACE, kubeconfig)
        runner.start()
        yield runner
        runner.finished.set()
        runner.join()


@pytest.fixture
def profile(tmp_path, tmp_path_factory, s3, kubelet):
    keys = [f"--from-literal={name}={os.environ[name]}" for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")]
    kubectl("create", "secret", "generic", "keys", "-n", NAMESPACE, *keys, check=False)
    settings = {
        "kind": "kubernetes",
        "namespace": NAMESPACE,
        "image": "oncosift",
        "workers": 2,
        "secret": "keys",
        "volumes": {"data": str(tmp_path_factory.getbasetemp())},
        "env": {name: os.environ[name] for name in ("AWS_ENDPOINT_URL", "AWS_EC2_METADATA_DISABLED")},
    }
    (tmp_path / "profile.yaml").write_text(yaml.safe_dump(settings))
    return tmp_path / "profile.yaml"


def names(kind):
    return kubectl("get", kind, "-n", NAMESPACE, "-o", "name").split()


def test_the_demo_runs_as_a_daskjob_whose_cluster_then_ends(kubelet, profile, demo, out):
    command("submit", profile, demo[0], "--out", out)
    assert "port-forward" in wait_for(lambda: status(out)["dashboard"])
    assert ended(out)["state"] == "complete", (kubelet.folder / "driver.log").read_text()
    assert_same_results(out, demo[1])
    assert "tls://" in (kubelet.folder / "scheduler.log").read_text()
    assert "screen: done" in command("logs", out)
    wait_for(lambda: not names("daskclusters,deployments"))


@pytest.mark.parametrize("ending", ["killed", "cancelled"])
def test_the_cluster_ends_with_a_killed_or_cancelled_driver(kubelet, profile, out, tmp_path, ending):
    (tmp_path / "wait.py").write_text("import time\ntime.sleep(300)\n")
    job = command("submit", profile, tmp_path / "wait.py", "--out", out).split()[0]
    wait_for(lambda: status(out)["state"] == "running" and names("deployments"))
    if ending == "killed":
        uid = kubectl("get", "pod", f"{job}-runner", "-n", NAMESPACE, "-o", "jsonpath={.metadata.uid}")
        kubelet.pods[uid][1].kill()
    else:
        command("cancel", job)
    wait_for(lambda: not names("daskclusters,deployments"))
    assert ended(out)["state"] == {"killed": "failed"}.get(ending, ending)


def test_a_cronjob_has_few_rights_and_does_only_new_work(kubelet, profile, sheet, s3):
    sheet.with_name("study.yaml").write_text("images: {sheet: sheet.csv, features: {wavelets: db1, keep_tiles: false}}")
    text = command(
        "deploy",
        "cronjob",
        sheet.with_name("study.yaml"),
        "--profile",
        profile,
        "--schedule",
        "0 2 29 2 *",
        "--out",
        f"{s3}/$(HOME) nightly",
    )
    assert os.environ["AWS_SECRET_ACCESS_KEY"] not in text
    kubectl("apply", "--warnings-as-errors", "-f", "-", text=text)
    cron = [*yaml.safe_load_all(text)][-1]
    name = cron["metadata"]["name"]
    assert cron["spec"]["concurrencyPolicy"] == "Forbid"
    rights = {
        "create daskjobs": "yes",
        f"delete daskjobs/{name}": "yes",
        "delete daskjobs/other": "no",
        "get secrets": "no",
        "list pods": "no",
        "create pods": "no",
    }
    account = f"--as=system:serviceaccount:{NAMESPACE}:{name}"
    assert {
        right: kubectl("auth", "can-i", *right.split(), "-n", NAMESPACE, account, check=False) for right in rights
    } == rights
    whole = sheet.read_text()
    for night, rows in enumerate(("".join(whole.splitlines(keepends=True)[:15]), whole)):
        sheet.write_text(rows)
        kubectl("create", "job", f"night-{night}", f"--from=cronjob/{name}", "-n", NAMESPACE)
        query = "get", "job", f"night-{night}", "-n", NAMESPACE, "-o", "json"
        counts = wait_for(lambda query=query: {"succeeded", "failed"} & {*json.loads(kubectl(*query))["status"]})
        assert counts == {"succeeded"}, (kubelet.folder / "launcher.log").read_text()
    bucket = s3fs.S3FileSystem(use_listings_cache=False)
    assert "10 images to compute, 14 already done" in bucket.read_text("bucket/$(HOME) nightly/run.log")
    assert len(bucket.ls("bucket/$(HOME) nightly/snapshots")) == 3


def test_what_pods_could_not_use_is_refused(profile, demo):
    deploy = "deploy", "cronjob", demo[0], "--profile", profile
    assert "pods cannot see" in command(*deploy, "--schedule", "@daily", "--out", "/elsewhere", code=2)
    assert "is no schedule" in command(*deploy, "--schedule", "0 25 * * *", "--out", "s3://bucket/x", code=2)

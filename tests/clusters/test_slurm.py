import subprocess

import psutil
import pytest
import yaml
from servers import assert_same_results, command, ended, status, wait_for

pytestmark = pytest.mark.usefixtures("slurm")


@pytest.fixture
def profile(tmp_path):
    def write(**settings):
        usual = {"kind": "slurm", "interface": "lo", "workers": 2, "poll_seconds": 1, "driver_memory": "2GB"}
        (tmp_path / "slurm.yaml").write_text(yaml.safe_dump(usual | settings))
        return tmp_path / "slurm.yaml"

    return write


def queue():
    return subprocess.getoutput("squeue -h -o %j").split()


def test_the_demo_survives_the_cancelling_of_all_its_workers(demo, profile, out, tmp_path):
    job = command("submit", profile(cores=2), demo[0], "--out", out).split()[0]
    wait_for(lambda: any(stage.get("done") for stage in status(out)["stages"]))
    assert "ssh -N -L" in command("status", job)
    keys = list(tmp_path.glob("state/**/keys-*/*"))
    assert keys
    assert not any(key.stat().st_mode & 0o077 for key in keys)
    ours = [
        p
        for p in psutil.process_iter(["cmdline", "environ"])
        if (p.info["environ"] or {}).get("SLURM_JOB_NAME", "").startswith(job)
    ]
    assert any("tls://127.0.0.1" in " ".join(p.info["cmdline"]) and "--lifetime" in p.info["cmdline"] for p in ours)
    assert {c.laddr.ip for p in ours for c in p.net_connections() if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    subprocess.run(["scancel", "--name", f"{job}-workers"], check=True)
    assert ended(out)["state"] == "complete", command("logs", out)
    assert_same_results(out, demo[1])
    wait_for(lambda: not queue())


def test_cancel_ends_the_driver_and_the_workers(demo, profile, out):
    command("submit", profile(), demo[0], "--out", out)
    wait_for(lambda: len(queue()) > 1)
    assert "another run" in command("submit", profile(), demo[0], "--out", out, code=2)
    command("cancel", out)
    wait_for(lambda: not queue())
    assert status(out)["state"] == "cancelled"


def test_workers_end_with_a_killed_client(profile, out, tmp_path):
    (tmp_path / "die.py").write_text(
        "import os, distributed\nprint(distributed.Client().submit(abs, -7).result())\nos.kill(os.getpid(), 9)\n"
    )
    command("submit", profile(), tmp_path / "die.py", "--out", out)
    assert ended(out)["state"] == "killed"
    assert "\n7\n" in command("logs", out)
    wait_for(lambda: not queue(), 100)


@pytest.mark.parametrize(
    ("settings", "code", "message"),
    [
        ({"directives": ["--hold"], "wait_seconds": 2}, 1, "no worker for 2 s"),
        ({"queue": "absent"}, 1, "SLURM refused"),
        ({"memory": "300MB"}, 2, "too small"),
    ],
)
def test_workers_that_cannot_come_are_a_clear_failure(sheet, profile, out, settings, code, message):
    assert message in command("images", "features", sheet, "--profile", profile(**settings), "--out", out, code=code)
    wait_for(lambda: not queue())

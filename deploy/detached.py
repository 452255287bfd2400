"""A driver as a process of this machine, in a session of its own."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from oncosift.deploy.jobs import State, Work, write_files
from oncosift.deploy.profile import ClusterError, Profile

ONCOSIFT = (sys.executable, "-m", "oncosift.pipelines.cli")
TOKEN_VARIABLE = "ONCOSIFT_JOB"


def start(work: Work, profile: Profile) -> dict[str, Any]:
    folder = write_files(work, profile)
    with (folder / "driver.log").open("a") as log:
        process = subprocess.Popen(
            [*ONCOSIFT, *work.driver_arguments(folder)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | {TOKEN_VARIABLE: work.token, "PYTHONUNBUFFERED": "1"},
            start_new_session=True,
        )
    born = psutil.Process(process.pid).create_time()
    return {"host": socket.gethostname(), "pid": process.pid, "born": born, "log": str(folder / "driver.log")}


def _process(handle: dict[str, Any]) -> psutil.Process | None:
    """Its birth time tells it from a later process with the same id."""
    if handle["host"] == socket.gethostname():
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(handle["pid"])
            if abs(process.create_time() - handle["born"]) < 2 and process.status() != psutil.STATUS_ZOMBIE:
                return process
    return None


def state(handle: dict[str, Any]) -> State:
    return "running" if _process(handle) else "ended"


def logs(handle: dict[str, Any]) -> str:
    return Path(handle["log"]).read_text(errors="replace")


def cancel(handle: dict[str, Any]) -> None:
    if handle["host"] != socket.gethostname():
        raise ClusterError(f"the run is on {handle['host']}; cancel it there")
    if process := _process(handle):
        process.terminate()

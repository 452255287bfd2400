"""A driver as a SLURM job of its own, which then submits the workers."""

import math
import shlex
from typing import Any

from oncosift.deploy.detached import ONCOSIFT, TOKEN_VARIABLE, logs
from oncosift.deploy.jobs import State, Work, call, job_name, write_files
from oncosift.deploy.profile import Profile

__all__ = ["cancel", "logs", "start", "state"]


def start(work: Work, profile: Profile) -> dict[str, Any]:
    folder, name = write_files(work, profile), job_name(work.out)
    options = {
        "job-name": name,
        "output": str(folder / "driver.log").replace("%", "%%"),
        "time": math.ceil(profile.driver_walltime / 60),
        "mem": f"{math.ceil(profile.driver_memory / 2**20)}M",
        "partition": profile.queue,
        "account": profile.account,
    }
    script = [
        "#!/usr/bin/env bash",
        *(f"#SBATCH {directive}" for directive in profile.directives),
        *profile.prologue,
        # Or the workers' sbatch would take this job's size for its own.
        "unset SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU SLURM_CPUS_PER_TASK",
        f"export {TOKEN_VARIABLE}={work.token} PYTHONUNBUFFERED=1",
        f"exec {shlex.join([*ONCOSIFT, *work.driver_arguments(folder)])}",
    ]
    command = ["sbatch", "--parsable", *(f"--{key}={value}" for key, value in options.items() if value)]
    number = call(command, "\n".join(script) + "\n").strip().partition(";")[0]
    return {"id": number, "name": name, "log": str(folder / "driver.log")}


def state(handle: dict[str, Any]) -> State:
    """By name, as squeue fails for an id that it has forgotten."""
    listed = call(["squeue", "--noheader", "--name", handle["name"], "--format", "%i %T"]).splitlines()
    found = dict(line.split() for line in listed).get(handle["id"])
    return "ended" if found is None else "pending" if found == "PENDING" else "running"


def cancel(handle: dict[str, Any]) -> None:
    for name in (handle["name"], f"{handle['name']}-workers"):
        call(["scancel", "--me", "--name", name])

"""A study or script as a job on any target, whose driver can reach all that it needs."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from uuid import uuid4

from oncosift.deploy.jobs import ACTIVE, Job, Work, job_name
from oncosift.deploy.profile import Profile
from oncosift.pipelines.study import Study
from oncosift.storage.errors import InputError
from oncosift.storage.locations import is_remote, location
from oncosift.storage.secrets import scrubbed
from oncosift.storage.tables.text import decode, read_bytes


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
    if isinstance(settings, dict | tuple):
        for value in settings.values() if isinstance(settings, dict) else settings:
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

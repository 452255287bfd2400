"""A profile: the resources that a study runs on."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ByteSize, ConfigDict, Field, PositiveInt, model_validator


class ClusterError(Exception):
    """The resources that a profile asks for cannot be had."""


class TooSmallError(ClusterError):
    """The profile cannot hold the job."""


def _seconds(value: Any) -> int:
    """YAML reads 12:00:00 as a number of seconds by itself."""
    if isinstance(value, int):
        return value
    if not (match := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", str(value))):
        raise ValueError("give [days-]hours:minutes:seconds")
    return sum(int(part or 0) * unit for part, unit in zip(match.groups(), (86400, 3600, 60, 1), strict=True))


Walltime = Annotated[int, BeforeValidator(_seconds), Field(ge=120)]
Word = Annotated[str, Field(pattern=r"^[\w.,:+-]+$")]  # it goes into a job script
Label = Annotated[str, Field(pattern=r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$")]
_KEYS = {
    "local": {"workers", "memory", "dashboard"},
    "scheduler": {"address", "tls", "connect_seconds"},
    "slurm": {
        *("workers", "memory", "dashboard", "cores", "queue", "account", "walltime", "interface", "prologue"),
        *("directives", "driver_memory", "driver_walltime", "poll_seconds"),
    },
    "kubernetes": {"workers", "memory", "image", "namespace", "secret", "volumes", "env", "driver_memory", "user"},
}
_NEEDED = {"scheduler": "address", "kubernetes": "image"}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Tls(_Strict):
    ca: str
    cert: str
    key: str


class Profile(_Strict):
    kind: Literal["local", "scheduler", "slurm", "kubernetes"] = "local"
    wait_seconds: PositiveInt = 1800
    workers: PositiveInt | None = None
    memory: ByteSize | None = None
    dashboard: str = "127.0.0.1:0"

    address: str | None = None
    tls: Tls | None = None
    connect_seconds: PositiveInt = 10

    cores: PositiveInt = 1
    queue: Word | None = None
    account: Word | None = None
    walltime: Walltime = 3600
    interface: Word | None = None
    prologue: tuple[str, ...] = ()
    directives: tuple[str, ...] = ()
    driver_memory: ByteSize = ByteSize(4 << 30)
    driver_walltime: Walltime = 86400
    poll_seconds: PositiveInt = 30

    image: str | None = None
    namespace: Label = "default"
    secret: Label | None = None
    volumes: dict[Label, str] = {}
    env: dict[str, str] = {}
    user: PositiveInt = 1000

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if foreign := self.model_fields_set - _KEYS[self.kind] - {"kind", "wait_seconds"}:
            raise ValueError(f"{', '.join(sorted(foreign))} cannot apply to a profile of the kind {self.kind}")
        if self.kind in _NEEDED and not getattr(self, _NEEDED[self.kind]):
            raise ValueError(f"a profile of the kind {self.kind} needs `{_NEEDED[self.kind]}`")
        if self.tls and not str(self.address).startswith("tls://"):
            raise ValueError("with `tls`, the address starts with tls://")
        if secrets := [name for name in self.env if re.search("SECRET|TOKEN|PASSWORD|_KEY", name.upper())]:
            raise ValueError(f"{secrets[0]} would be written into manifests; put it in the Secret that `secret` names")
        return self

    @property
    def most_workers(self) -> int:
        """Of a cluster that a batch system starts."""
        return self.workers or 4 * self.cores

    @property
    def worker_memory(self) -> int:
        """Of such a cluster. SLURM's `memory` is for a whole job."""
        return self.memory // self.cores if self.memory else 2 << 30

"""A profile: the resources that a study runs on."""

from typing import Literal, Self

from pydantic import BaseModel, ByteSize, ConfigDict, Field, PositiveInt, model_validator


class ClusterError(Exception):
    """The resources that a profile asks for cannot be had."""


class Profile(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["local", "scheduler"] = "local"
    workers: PositiveInt | None = Field(None, description="Local worker processes; by default, what fits.")
    memory: ByteSize | None = Field(None, description="Memory for all local workers, such as 8GB.")
    address: str | None = Field(None, description="A running Dask scheduler, for the kind `scheduler`.")

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if (self.kind == "scheduler") != bool(self.address):
            raise ValueError("`address` and `kind: scheduler` go together")
        if self.address and (self.workers or self.memory):
            raise ValueError("a running scheduler has its own workers, so `workers` and `memory` do not apply")
        return self

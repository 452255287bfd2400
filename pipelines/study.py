"""A study: the science of a run. Its resources are a profile's business."""

from typing import Self

from pydantic import Field, model_validator

from oncosift.pipelines.genes.settings import GeneSettings
from oncosift.pipelines.images.settings import ImageSettings
from oncosift.pipelines.settings import Settings


class Study(Settings):
    seed: int = Field(0, ge=0)
    images: ImageSettings | None = None
    genes: GeneSettings | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.images or self.genes):
            raise ValueError("a study needs `images`, `genes` or both")
        return self

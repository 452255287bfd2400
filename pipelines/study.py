"""A study: the science of a run. Its resources are a profile's business."""

from pydantic import Field

from oncosift.pipelines.images.settings import ImageSettings
from oncosift.pipelines.settings import Settings


class Study(Settings):
    seed: int = Field(0, ge=0)
    images: ImageSettings

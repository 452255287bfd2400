"""Images to features in batches. Each batch is kept once it is whole, so no image is measured twice."""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xarray as xr

from oncosift.ops.imaging.features import FEATURES_VERSION, measure_image
from oncosift.ops.imaging.quality import Rejection
from oncosift.pipelines.images.inputs import Source
from oncosift.storage.digests import digest_values
from oncosift.storage.errors import DamagedStoreError
from oncosift.storage.images.files import UnreadableImageError
from oncosift.storage.images.sources import UNREADABLE
from oncosift.storage.images.tiles import write_tiles
from oncosift.storage.stores.store import Store

BATCH_PIXELS = 80_000_000  # a few seconds of work, the most that a kill loses
BATCH_IMAGES = 128
_BATCHES_A_WORKER = 8


class Job(NamedTuple):
    source: Source
    digest: str
    pixel_count: int
    needs_features: bool
    needs_tiles: bool


class Place(NamedTuple):
    """Where an image's features are kept."""

    part: str
    index_in_part: int


@dataclass(frozen=True)
class Measurer:
    cache: Store
    tiles: Store | None
    wavelets: tuple[str, ...]
    basis: np.ndarray
    max_cyan: float

    @cached_property
    def _prefix(self) -> str:
        return digest_values(self.wavelets, self.basis.tolist(), self.max_cyan, FEATURES_VERSION)[:16] + "_"

    def __call__(self, batch: list[Job]) -> None:
        results = {job.digest: result for job in batch if (result := self._process(job)) is not None}
        if not results:
            return
        measured = {digest: result for digest, result in results.items() if isinstance(result, np.ndarray)}
        rejected = {digest: astuple(result) for digest, result in results.items() if isinstance(result, Rejection)}
        values = np.array([*measured.values()]) if measured else np.empty((0, 1), np.float32)
        part = xr.Dataset(
            {"features": (("image", "feature"), values)},
            attrs={"measured": [*measured], "rejected": rejected},
        )
        self.cache.write(self._prefix + digest_values(*results), "part", part)

    def _process(self, job: Job) -> np.ndarray | Rejection | None:
        try:
            rgb, region = job.source.load(job.digest)
        except UnreadableImageError as error:
            return Rejection(UNREADABLE, str(error))
        if job.needs_tiles and self.tiles is not None:
            write_tiles(self.tiles, job.digest, (rgb, region))
        return measure_image(rgb, self.wavelets, self.basis, region, self.max_cyan) if job.needs_features else None

    def known(self) -> dict[str, Place | Rejection]:
        """Each image that has been measured with these settings, by digest."""
        found: dict[str, Place | Rejection] = {}
        for part in self.cache.groups():
            if not part.startswith(self._prefix):
                continue
            try:
                attributes = self.cache.attributes(part)
            except DamagedStoreError:
                continue  # its images are measured again
            found |= {digest: Place(part, index) for index, digest in enumerate(attributes["measured"])}
            found |= {digest: Rejection(*why) for digest, why in attributes["rejected"].items()}
        return found


def batched(jobs: list[Job], workers: int) -> list[list[Job]]:
    """Small enough to keep every worker busy to the end."""
    most_pixels = min(BATCH_PIXELS, sum(job.pixel_count for job in jobs) // (_BATCHES_A_WORKER * workers))
    batches: list[list[Job]] = []
    pixels = 0
    for job in jobs:
        if not batches or pixels + job.pixel_count > most_pixels or len(batches[-1]) == BATCH_IMAGES:
            batches.append([])
            pixels = 0
        batches[-1].append(job)
        pixels += job.pixel_count
    return batches


def collect(cache: Store, places: list[Place]) -> np.ndarray:
    parts = {part: np.asarray(cache.array(part, "features")[...]) for part in {place.part for place in places}}
    return np.array([parts[part][index] for part, index in places])

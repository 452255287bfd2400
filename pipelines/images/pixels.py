"""Finding again the pixels behind a row of locations.tsv, from what its run stored."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from oncosift.ops.imaging.quality import judge
from oncosift.ops.imaging.specimen import Specimen
from oncosift.pipelines.images.inputs import image_inputs
from oncosift.pipelines.integrity import TILES
from oncosift.pipelines.run import RESULTS, Run, required
from oncosift.storage.errors import DamagedStoreError, InputError
from oncosift.storage.images.files import UnreadableImageError
from oncosift.storage.images.scores import ScoreTable
from oncosift.storage.images.slides.fields import Slide
from oncosift.storage.images.slides.pyramid import opened
from oncosift.storage.images.sources import ImageFiles
from oncosift.storage.images.tiles import StoredTiles
from oncosift.storage.locations import location
from oncosift.storage.secrets import without_tokens
from oncosift.storage.stores.store import Store

_GROUP = "files"
_FIELDS_TRIED = 6


def remember_files(run: Run, listed: np.ndarray, scored: np.ndarray, basis: list[list[float]], table: str) -> None:
    """`listed` and `scored` are places among the sheet's rows, and `table` is the digest of locations.tsv."""
    inputs = run.once(image_inputs)
    # Only an image without stored tiles has to be opened again, for which its URL needs its token.
    is_opened_again = inputs.is_slide | (not run.images.features.keep_tiles)
    sources = inputs.sheet.rows[["source", "mask_source"]]
    sources = sources.apply(lambda urls: urls.where(is_opened_again, without_tokens(urls)))
    columns = {
        "digest": inputs.surveys["digest"].to_numpy(object)[listed],
        **{name: sources[name].to_numpy(object)[listed] for name in sources},
        "is_slide": inputs.is_slide[listed],
        "stored": pd.Index(scored).get_indexer(listed),
    }
    tiles = str(inputs.sheet.table.path) if inputs.from_tiles else None
    about = {"table": table, "basis": basis, "microns": inputs.microns, "tiles": tiles}
    run.results.write(_GROUP, _GROUP, xr.Dataset({name: ("row", own) for name, own in columns.items()}, attrs=about))


@dataclass(frozen=True)
class View:
    rgb: np.ndarray
    region: np.ndarray | None
    boxes: np.ndarray  # of the patches that speak most for the locations, the best first
    scores: list[tuple[str, float]] = field(default_factory=list)  # each one's location and log-odds
    is_field: bool = False


@dataclass(frozen=True)
class StoredImages:
    folder: Path
    files: xr.Dataset  # the group `files`: a row for each of the table's

    @classmethod
    def behind(cls, run: Run, table: ScoreTable) -> "StoredImages | None":
        """Of this run's own scores, or of a table that still lies in the folder of the run that wrote it."""
        given = required(run.images.screen).scores
        folder = run.folder.path if given is None else given.parent.parent
        if not (folder / RESULTS / _GROUP / "zarr.json").exists():
            return None
        try:
            files = Store(folder / RESULTS).read(_GROUP)
        except DamagedStoreError:
            return None
        return cls(folder, files) if files.attrs["table"] == table.digest else None

    @property
    def basis(self) -> np.ndarray:
        return np.array(self.files.attrs["basis"])

    def view(self, place: int, locations: list[str]) -> View | None:
        row = self.files.isel(row=place)
        digest, image, mask = (str(row[name].item()) for name in ("digest", "source", "mask_source"))
        try:
            boxes, scores = self._deciding(int(row["stored"]), locations)
            tiles = location(self.files.attrs["tiles"] or self.folder / TILES)
            if (tiles / digest / "zarr.json").exists():
                return View(*StoredTiles(Store(tiles)).load(digest), boxes, scores)
            if not row["is_slide"]:
                return View(*ImageFiles(image, mask).load(digest), boxes, scores)
            with opened(image) as pyramid:
                slide = Slide.of(pyramid, image, mask, self.files.attrs["microns"])
            return self._field_view(slide, boxes, scores)
        except (UnreadableImageError, InputError, DamagedStoreError, OSError):
            return None

    def _deciding(self, stored: int, locations: list[str]) -> tuple[np.ndarray, list[tuple[str, float]]]:
        results = Store(self.folder / RESULTS)
        if stored < 0 or not locations or "patch_score" not in results.attributes("locations")["variables"]:
            return np.empty((0, 4), int), []
        names = np.asarray(results.array("locations", "location")[...]).tolist()
        scores = np.asarray(results.array("locations", "patch_score")[stored])[:, [*map(names.index, locations)]]
        boxes, first = np.unique(np.asarray(results.array("locations", "patch_box")[stored]), axis=0, return_index=True)
        order = np.argsort(-scores[first].max(axis=1), kind="stable")
        return boxes[order], [(locations[own.argmax()], float(own.max())) for own in scores[first][order]]

    def _field_view(self, slide: Slide, boxes: np.ndarray, scores: list[tuple[str, float]]) -> View:
        """The field of the best patch. Without patches, a stained one near the middle."""
        boxes = (boxes * np.divide(slide.size * 2, slide.full_size * 2)).round().astype(int)
        target = (boxes[0, :2] + boxes[0, 2:]) / 2 if len(boxes) else np.divide(slide.size, 2)
        fields = sorted(slide.fields(), key=lambda own: np.hypot(*(np.add(own.box[:2], own.box[2:]) / 2 - target)))
        views = []
        for own in fields[: 1 if len(boxes) else _FIELDS_TRIED]:
            within = boxes - own.box[:2] * 2
            inside = (within[:, :2] >= -1).all(axis=1) & (within[:, 2:] <= np.add(own.size, 1)).all(axis=1)
            views.append(
                View(
                    *own.load(""),
                    within[inside].clip(0),
                    [s for s, kept in zip(scores, inside, strict=True) if kept],
                    len(fields) > 1,
                )
            )
            if judge(Specimen.of(views[-1].rgb, self.basis, views[-1].region), np.inf) is None:
                return views[-1]
        return View(views[0].rgb, None, views[0].boxes, views[0].scores, len(fields) > 1)

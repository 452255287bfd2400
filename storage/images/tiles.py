"""The tile store: each image's pixels without loss, and the sheet that they came from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from oncosift.storage.digests import digest_values
from oncosift.storage.errors import InputError
from oncosift.storage.images.annotations import read_annotations
from oncosift.storage.images.sheet import Sheet
from oncosift.storage.images.survey import Pixels, Survey
from oncosift.storage.secrets import without_tokens
from oncosift.storage.stores.store import Store
from oncosift.storage.tables.reading import Table

KIND = "tiles"
SHEET = "sheet"
BYTES_A_PIXEL = 2.25  # three raw; real slides compress to between 0.5 and 2
_FILES = ("source", "mask_source")
_TILE = {"y": 1024, "x": 1024}


def write_tiles(store: Store, digest: str, pixels: Pixels) -> None:
    rgb, region = pixels
    dataset = xr.Dataset({"pixels": (("y", "x", "channel"), rgb)})
    if region is not None:
        dataset["region"] = ("y", "x"), region
    store.write(digest, "tile", dataset, _TILE)


@dataclass(frozen=True)
class StoredTiles:
    store: Store

    def load(self, digest: str) -> Pixels:
        dataset = self.store.read(digest)
        return dataset["pixels"].to_numpy(), dataset["region"].to_numpy() if "region" in dataset else None


def write_tile_sheet(store: Store, sheet: Sheet, surveys: pd.DataFrame, slides: np.ndarray) -> None:
    """The rows that are `slides` are tiled already, so they are only named."""
    cells = sheet.table.cells.apply(without_tokens)
    variables = {name: ("row", surveys[name].to_numpy()) for name in Survey._fields}
    if slides.any():
        variables |= {name: ("row", sheet.rows[name].where(slides, "").to_numpy(object)) for name in _FILES}
    coordinates = {"row": cells.index.to_numpy(), "column": cells.columns.to_numpy(object)}
    store.write(
        SHEET,
        "sheet",
        xr.Dataset({"cells": (("row", "column"), cells.to_numpy(object)), **variables}, coordinates),
    )


def lost_tiles(store: Store) -> set[str]:
    """The digests that the store's sheet names, and whose groups are gone."""
    sheet = store.read(SHEET, without=("cells",))
    expected = (sheet["reason"] == "") & (sheet.get("source", "") == "")
    return {*sheet["digest"].to_numpy()[expected]} - {*store.groups()}


def read_tile_sheet(path: Path) -> Sheet:
    """The sheet of a tile store. Its rows also have the fields of their surveys, and a slide's its files."""
    store = Store.open(path, KIND)
    if SHEET not in store.groups():
        raise InputError(f"{path} is unfinished: run the command that was writing it again")
    if lost := lost_tiles(store):
        raise InputError(f"{path} has lost the tiles of {len(lost)} images, such as {min(lost)}")
    dataset = store.read(SHEET)
    cells = pd.DataFrame(dataset["cells"].to_numpy(), np.asarray(dataset["row"]), dataset["column"].to_numpy(), str)
    table = Table(path, cells, digest_values(cells.columns.tolist(), cells.to_numpy().tolist()))
    surveys = {name: dataset[name].to_numpy() if name in dataset else "" for name in (*Survey._fields, *_FILES)}
    return Sheet(table, read_annotations(table).astype(str).assign(image=cells["image"], **surveys))

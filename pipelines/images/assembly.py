"""From each family's kept batches to the one group results.zarr/features."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from oncosift.pipelines.images.kept import Kept, Place
from oncosift.pipelines.run import Run
from oncosift.storage.images.sheet import Sheet
from oncosift.storage.secrets import without_tokens
from oncosift.storage.stores.store import Draft

GROUP = "features"
CHUNK = 512
_PATCH_CHUNK = 64
_CHUNKS_WITHOUT_CLUSTER = 8

Places = list[tuple[Kept, list[Place]]]  # for each family, of each image


def index_of(sheet: Sheet, usable: np.ndarray, digests: pd.Series) -> xr.Dataset:
    rows = sheet.rows[usable]
    return xr.Dataset(
        {
            "position": ("image", usable.nonzero()[0]),
            "digest": ("image", digests.to_numpy(object)),
            **{name: ("image", rows[name].to_numpy(object)) for name in ("protein", "locations")},
        },
        {"image": without_tokens(rows["image"]).to_numpy(object)},
    )


def assemble(run: Run, index: xr.Dataset, places: Places) -> int:
    """Returns the number of features."""
    rows = index.sizes["image"]
    widths = {
        kept.family.name: kept.cache.array(own[0].part, "features").shape[1] if own else kept.family.width
        for kept, own in places
    }
    names = [name for kept, _ in places for name in kept.family.names(widths[kept.family.name])]
    patches = {name: kept.cache.array(own[0].part, name) for kept, own in places if own for name in kept.variables[1:]}
    index = index.assign_coords(feature=np.array(names, object)).assign_attrs(widths=widths)
    draft = run.results.draft(GROUP, GROUP, index, later=("features", *patches))
    draft.reserve("features", (rows, len(names)), np.dtype(np.float32), (min(rows, CHUNK), CHUNK))
    for name, like in patches.items():
        draft.reserve(name, (rows, *like.shape[1:]), like.dtype, (min(rows, _PATCH_CHUNK), *like.shape[1:]))
    blocks = [(start, [(kept, own[start : start + CHUNK]) for kept, own in places]) for start in range(0, rows, CHUNK)]
    run.engine.map("features_store", partial(_store_block, draft), blocks, light=len(blocks) <= _CHUNKS_WITHOUT_CLUSTER)
    draft.publish()
    return len(names)


def _store_block(draft: Draft, block: tuple[int, Places]) -> None:
    start, places = block
    draft.write_rows("features", start, np.hstack([kept.collect(own, "features") for kept, own in places]))
    for kept, own in places:
        for name in kept.variables[1:]:
            draft.write_rows(name, start, kept.collect(own, name))

"""The stage `features`: from a sheet to results.zarr/features, and tiles.zarr."""

import logging
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from dask.utils import format_bytes

from oncosift.ops.imaging.features import FEATURES_VERSION
from oncosift.ops.imaging.quality import UNSTAINED, Rejection
from oncosift.pipelines.images.calibration import calibration_digests, estimated_basis
from oncosift.pipelines.images.inputs import ImageInputs, image_inputs
from oncosift.pipelines.images.losses import account_for_losses
from oncosift.pipelines.images.measuring import BATCH_IMAGES, BATCH_PIXELS, Job, Measurer, Place, batched, collect
from oncosift.pipelines.integrity import TILES
from oncosift.pipelines.run import RESULTS, Cost, Outcome, Plan, Run
from oncosift.storage.digests import digest_bytes, digest_values
from oncosift.storage.errors import InputError
from oncosift.storage.images import tiles
from oncosift.storage.images.sources import UNREADABLE, ImageFiles
from oncosift.storage.stores.store import Draft, Store

log = logging.getLogger("oncosift")
GROUP = "features"
_CHUNK = 512
_CHUNKS_WITHOUT_CLUSTER = 8


def plan(run: Run) -> Plan:
    inputs, settings = run.once(image_inputs), run.images
    outputs = (f"{RESULTS}/{GROUP}",)
    if inputs.sheet.features is not None:
        return Plan(inputs.recipe, outputs, partial(_store_ready_features, run, inputs))
    keep_tiles = settings.features.keep_tiles and isinstance(inputs.sources[0], ImageFiles)
    recipe = inputs.recipe | {
        "the rule on losses": digest_values(settings.features.max_lost_share, bool(settings.predict))
    }
    if keep_tiles:
        _check_disk(run, inputs)
        recipe["the sheet kept with the tiles"] = inputs.sheet.table.digest
    return Plan(
        recipe, outputs + (TILES,) * keep_tiles, partial(_measure, run, inputs, keep_tiles), _cost(inputs, keep_tiles)
    )


def _cost(inputs: ImageInputs, keep_tiles: bool) -> Cost:
    pixels = inputs.surveys["pixel_count"]
    tasks = max(int(pixels.sum()) // BATCH_PIXELS, len(pixels) // BATCH_IMAGES, min(len(pixels), 16))
    disk = 2 * 4 * len(pixels) * len(inputs.feature_names) + keep_tiles * tiles.BYTES_A_PIXEL * pixels.sum()
    return Cost(tasks, (100 << 20) + 14 * pixels.max(), disk)


def _stored_tiles(run: Run) -> set[str]:
    path = run.folder.path / TILES
    return {*Store(path).groups()} if path.is_dir() else set()


def _check_disk(run: Run, inputs: ImageInputs) -> None:
    images = inputs.surveys.drop_duplicates("digest")
    new = images[~images["digest"].isin(_stored_tiles(run))]
    needed, free = int(new["pixel_count"].sum() * tiles.BYTES_A_PIXEL), run.folder.free_bytes()
    if needed > free:
        raise InputError(
            f"the tiles of {len(new):,} images may need {format_bytes(needed)}, and the disk of {run.folder.path} has "
            f"{format_bytes(int(free))} free; use --no-tiles (keep_tiles: false) or another --out"
        )


def _measure(run: Run, inputs: ImageInputs, keep_tiles: bool, outcome: Outcome) -> None:
    settings, rows, surveys = run.images, inputs.sheet.rows, inputs.surveys.copy()
    account_for_losses(settings, rows, surveys, outcome)
    basis = inputs.basis
    if basis is None:
        basis = estimated_basis(run, inputs)
        outcome.findings.append(
            f"The stain basis, from {len(calibration_digests(inputs))} images, is {basis.tolist()}."
        )
    tile_store = Store.create(run.folder.path / TILES, tiles.KIND) if keep_tiles else None
    measurer = Measurer(run.cache, tile_store, inputs.wavelets, basis, settings.features.max_cyan)
    known = _measure_new(run, inputs, measurer)
    results = [known.get(digest) for digest in surveys["digest"]]
    rejected = [isinstance(result, Rejection) for result in results]
    if any(rejected):
        surveys.loc[rejected, ["reason", "detail"]] = [
            (result.reason, result.detail) for result in results if isinstance(result, Rejection)
        ]
    if tile_store is not None:
        # Tiles serve other settings too, so only an image without any keeps its verdict.
        tiles.write_tile_sheet(
            tile_store, inputs.sheet, surveys.where(surveys["reason"] == UNREADABLE, inputs.surveys, axis=0)
        )
        tile_store.close(index=False)
    account_for_losses(settings, rows, surveys, outcome)
    usable = (surveys["reason"] == "").to_numpy()
    index = _index(inputs, usable, surveys["digest"][usable]).assign_attrs(
        wavelets=inputs.wavelets,
        basis=basis.tolist(),
        features_version=FEATURES_VERSION,
        unstained=np.flatnonzero(surveys["reason"] == UNSTAINED).tolist(),
    )
    _assemble(run, index, [result for result in results if isinstance(result, Place)])
    left_out = pd.Series([reason for _, _, reason, _ in outcome.excluded]).value_counts()
    outcome.findings.append(
        f"{usable.sum():,} of {len(rows):,} images have {index.sizes['feature']:,} features each."
        + "".join(f" Left out as {reason}: {count:,}." for reason, count in left_out.items())
    )


def _measure_new(run: Run, inputs: ImageInputs, measurer: Measurer) -> dict[str, Place | Rejection]:
    known, stored = measurer.known(), _stored_tiles(run)
    jobs = {}
    for source, (digest, pixel_count, reason, _) in zip(
        inputs.sources, inputs.surveys.itertuples(index=False), strict=True
    ):
        undecodable = getattr(known.get(digest), "reason", "") == UNREADABLE
        needs = digest not in known, measurer.tiles is not None and digest not in stored and not undecodable
        if not reason and any(needs):
            jobs[digest] = Job(source, digest, pixel_count, *needs)
    new = sum(job.needs_features for job in jobs.values())
    log.info("features: %d images to compute, %d already done", new, inputs.surveys["digest"].isin(known).sum())
    if not jobs:
        return known
    batches = batched([*jobs.values()], run.engine.slots)
    run.engine.map("features", measurer, batches, [*map(len, batches)])
    known = measurer.known()
    if absent := jobs.keys() - known.keys():
        raise OSError(f"the features of {len(absent)} images never arrived; the workers must share {run.folder.path}")
    return known


def _index(inputs: ImageInputs, usable: np.ndarray, digests: pd.Series) -> xr.Dataset:
    rows = inputs.sheet.rows[usable]
    return xr.Dataset(
        {
            "position": ("image", usable.nonzero()[0]),
            "digest": ("image", digests.to_numpy(object)),
            **{name: ("image", rows[name].to_numpy(object)) for name in ("protein", "locations")},
        },
        {"image": rows["image"].to_numpy(object), "feature": np.array(inputs.feature_names, object)},
    )


def _assemble(run: Run, index: xr.Dataset, places: list[Place]) -> None:
    draft = run.results.draft(GROUP, GROUP, index, later=("features",))
    shape = len(places), index.sizes["feature"]
    draft.reserve("features", shape, np.dtype(np.float32), (min(len(places), _CHUNK), _CHUNK))
    blocks = [(start, places[start : start + _CHUNK]) for start in range(0, len(places), _CHUNK)]
    run.engine.map(
        "features_store", partial(_store_block, run.cache, draft), blocks, light=len(blocks) <= _CHUNKS_WITHOUT_CLUSTER
    )
    draft.publish()


def _store_block(cache: Store, draft: Draft, block: tuple[int, list[Place]]) -> None:
    start, places = block
    draft.write_rows("features", start, collect(cache, places))


def _store_ready_features(run: Run, inputs: ImageInputs, outcome: Outcome) -> None:
    sheet = inputs.sheet
    assert sheet.features is not None
    values = sheet.features.to_numpy(np.float32)
    digests = pd.Series([digest_bytes(row.tobytes()) for row in values])
    dataset = _index(inputs, np.ones(len(values), bool), digests).assign(features=(("image", "feature"), values))
    run.results.write(GROUP, GROUP, dataset, {"image": _CHUNK, "feature": _CHUNK})
    outcome.findings.append(f"The table has {values.shape[0]:,} rows of {values.shape[1]:,} ready features.")
    outcome.excluded += [
        (column, None, "not a feature", "the column does not hold numbers, or groups the validation")
        for column in sheet.shown()
        if column not in (*sheet.rows, "mask")
    ]

import json

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

from oncosift.storage.errors import DamagedStoreError, InputError
from oncosift.storage.folder import OutputFolder
from oncosift.storage.images.tiles import StoredTiles, write_tiles
from oncosift.storage.stores.store import Store

RGB = np.random.default_rng(0).integers(0, 256, (1100, 70, 3), np.uint8)


@pytest.fixture
def store(tmp_path):
    store = Store.create(tmp_path / "tiles.zarr", "tiles")
    write_tiles(store, "a", (RGB, np.zeros(RGB.shape[:2], bool)))
    store.close()
    return store


def test_tiles_come_back_whole_and_open_in_xarray(store):
    rgb, region = StoredTiles(store).load("a")
    assert_array_equal(rgb, RGB)
    assert not region.any()
    assert_array_equal(xr.open_zarr(store.path, group="a")["pixels"], RGB)


@pytest.mark.parametrize("chunk", ["pixels/c/1/0/0", "region/c/0/0"])
def test_a_missing_chunk_is_named(store, chunk):
    (store.path / "a" / chunk).unlink()
    with pytest.raises(DamagedStoreError, match=f"{chunk} is missing"):
        store.read("a")


@pytest.mark.parametrize("damage", [lambda old: old[:-9], lambda old: b"", lambda old: old[:50] + b"xyz" + old[53:]])
def test_a_damaged_chunk_is_named(store, damage):
    chunk = store.path / "a/pixels/c/0/0/0"
    chunk.write_bytes(damage(chunk.read_bytes()))
    with pytest.raises(DamagedStoreError, match="c/0/0/0 is damaged"):
        store.read("a")


def test_a_draft_is_unseen_and_takes_only_whole_chunks(store):
    draft = store.draft("b", "part", xr.Dataset(), later=("features",))
    draft.reserve("features", (5, 2), np.dtype(float), (2, 2))
    with pytest.raises(ValueError, match="whole chunks"):
        draft.write_rows("features", 0, np.ones((3, 2)))
    draft.write_rows("features", 0, np.zeros((5, 2)))
    assert store.groups() == ["a"]
    draft.publish()
    assert not store.read("b")["features"].any()


def test_the_schema_refuses_what_it_does_not_name(store):
    with pytest.raises(ValueError, match="pixels is missing; other is not in the schema"):
        store.write("b", "tile", xr.Dataset({"other": ("y", [1])}))


def test_other_kinds_and_newer_formats_are_refused(store):
    with pytest.raises(InputError, match="not an oncosift image model store"):
        Store.open(store.path, "image model")
    metadata = json.loads((store.path / "zarr.json").read_text())
    metadata["attributes"]["format_version"] += 1
    (store.path / "zarr.json").write_text(json.dumps(metadata))
    with pytest.raises(InputError, match="upgrade oncosift"):
        Store.open(store.path, "tiles")


def test_a_folder_has_one_writer(tmp_path):
    with OutputFolder(tmp_path).locked(), pytest.raises(InputError, match="another run"):
        OutputFolder(tmp_path).locked().__enter__()


def test_only_our_own_files_are_claimed(tmp_path):
    (tmp_path / "theirs").write_text("keep")
    with OutputFolder(tmp_path).locked() as folder:
        folder.claim(["ours"])
        folder.write_text("ours", "first")
        folder.claim(["ours"])
        with pytest.raises(InputError, match="theirs was not written by oncosift"):
            folder.claim(["ours", "theirs"])

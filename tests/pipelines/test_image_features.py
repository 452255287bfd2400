import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal
from PIL import Image
from runs import features, record, table

from oncosift.ops.imaging.features import feature_names, measure_image
from oncosift.storage.folder import OutputFolder


@pytest.fixture
def measure(oncosift, out):
    return lambda sheet, *more, code=0: oncosift(
        "images", "features", sheet, "--wavelets", "db2,db1", "--out", out, *more, code=code
    )


def pixels(sheet, name):
    return np.asarray(Image.open(sheet.parent / name))


def test_features_are_stored_in_the_sheets_order(measure, sheet, out):
    measure(sheet)
    stored, names = features(out), pd.read_csv(sheet)["image"].tolist()
    assert stored["image"].values.tolist() == names
    assert stored["feature"].values.tolist() == feature_names(["db1", "db2"])
    assert_array_equal(stored, [measure_image(pixels(sheet, name), ["db1", "db2"]) for name in names])
    run = record(out)
    assert run["status"] == "complete"
    assert str(sheet) in run["inputs"]
    assert run["stages"][0]["peak_worker_bytes"] > 0
    assert table(out, "excluded").empty


def test_only_new_or_changed_images_are_computed(measure, sheet, out):
    whole = pd.read_csv(sheet)
    whole[:14].to_csv(sheet, index=False)
    measure(sheet)
    assert "up to date" in measure(sheet).stderr
    whole.to_csv(sheet, index=False)
    assert "10 images to compute, 14 already done" in measure(sheet).stderr
    before = features(out)
    Image.fromarray(pixels(sheet, "0_0_0.png")[::-1]).save(sheet.parent / "0_0_0.png")
    log = measure(sheet).stderr
    assert "changed: the images" in log
    assert "1 images to compute" in log
    assert (features(out) != before).any("feature").values.tolist() == [True] + [False] * 23


def test_a_tile_store_stands_in_for_the_files(oncosift, measure, sheet, out, tmp_path):
    (sheet.parent / "0_0_1.png").write_bytes((sheet.parent / "0_0_1.png").read_bytes()[:900])
    measure(sheet)
    digest = xr.open_zarr(out / "results.zarr", group="features")["digest"].values[0]
    stored = xr.open_zarr(out / "tiles.zarr", group=digest, consolidated=False)["pixels"]
    assert_array_equal(stored, pixels(sheet, "0_0_0.png"))
    shutil.rmtree(sheet.parent)
    oncosift("images", "features", out / "tiles.zarr", "--wavelets", "db1,db2", "--out", tmp_path / "again")
    xr.testing.assert_equal(features(tmp_path / "again"), features(out))
    assert table(tmp_path / "again", "excluded").equals(table(out, "excluded"))


def test_tiles_that_would_not_fit_are_refused_first(measure, sheet, out, monkeypatch):
    monkeypatch.setattr(OutputFolder, "free_bytes", lambda _: 1000)
    assert "--no-tiles" in measure(sheet, code=2).stderr
    assert not out.exists()
    measure(sheet, "--no-tiles")
    assert not (out / "tiles.zarr").exists()


def test_bad_images_are_left_out_with_their_reasons(measure, sheet, out):
    folder = sheet.parent
    Image.open(folder / "0_0_0.png").save(folder / "whole.jpg")
    (folder / "0_0_0.png").write_bytes((folder / "whole.jpg").read_bytes()[:-300])
    Image.new("RGB", (99, 99), "white").save(folder / "0_1_0.png")
    Image.open(folder / "1_0_0.png").convert("L").save(folder / "1_0_0.png")
    Image.open(folder / "1_1_0.png").resize((8, 8)).save(folder / "1_1_0.png")
    Image.open(folder / "2_0_0.png").resize((400, 400)).save(folder / "2_0_0.png")
    measure(sheet, "--max-pixels", 100_000)
    excluded = table(out, "excluded")
    assert excluded["reason"].tolist() == ["unreadable", "blank", "grey", "tiny", "too large"]
    assert excluded["row"].tolist() == [2, 6, 10, 14, 18]
    assert len(features(out)) == 19
    assert np.isfinite(features(out)).all()
    assert "5 of 24 images" in measure(sheet, "--max-pixels", 100_000, "--max-lost-share", 0.2, code=2).stderr
    assert record(out)["status"] == "failed"
    assert len(table(out, "excluded")) == 5


def test_losing_a_whole_class_fails(measure, sheet):
    for path in sheet.parent.glob("2_*.png"):
        path.write_bytes(b"")
    assert "no usable image is left for lysosome" in measure(sheet, "--max-lost-share", 1, code=2).stderr


def test_masks_choose_the_region(measure, sheet, out):
    region = np.hypot(*np.indices((96, 96)) - 48) < 44
    Image.fromarray(region).save(sheet.parent / "disc.png")
    Image.fromarray(region[:80]).save(sheet.parent / "short.png")
    pd.read_csv(sheet).assign(mask=["disc.png", "short.png"] + [""] * 22).to_csv(sheet, index=False)
    measure(sheet)
    assert_array_equal(features(out)[0], measure_image(pixels(sheet, "0_0_0.png"), ["db1", "db2"], region=region))
    assert table(out, "excluded")["reason"].tolist() == ["mask of another size"]


def test_a_given_basis_counts_by_its_directions(measure, sheet, out):
    measure(sheet, "--basis", "60,55,40,40,55,66")
    first = features(out)
    measure(sheet, "--basis", "0.60,0.55,0.40,0.40,0.55,0.66")
    xr.testing.assert_allclose(features(out), first)
    measure(sheet)
    assert not features(out).equals(first)
    assert "swapped" in measure(sheet, "--basis", "40,55,66,60,55,40", code=2).stderr


def test_a_damaged_cache_fails_clearly_and_is_then_remade(measure, sheet, out):
    measure(sheet)
    expected = features(out)
    shutil.rmtree(out / "results.zarr")
    chunk = next(out.glob(".oncosift/cache.zarr/*/features/c/0/0"))
    chunk.write_bytes(chunk.read_bytes()[:-1])
    assert f"{chunk} is damaged" in measure(sheet, code=1).stderr
    measure(sheet)
    xr.testing.assert_equal(features(out), expected)


def test_other_peoples_files_are_safe(measure, sheet, out):
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    (out / "report.html").write_text("mine")
    assert "report.html was not written by oncosift" in measure(sheet, code=2).stderr
    (out / "report.html").rename(out / "mine.html")
    measure(sheet)
    assert (out / "notes.txt").read_text() == (out / "mine.html").read_text() == "mine"

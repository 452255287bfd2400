"""Each format_N.zip holds small stores of simulated data, with the predictions of their day. Never remake one."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

from oncosift.deploy.profile import Profile
from oncosift.pipelines import api
from oncosift.pipelines.runner import run_study
from oncosift.pipelines.study import Study
from oncosift.storage.stores.schema import FORMAT_VERSION
from oncosift.storage.stores.store import Store


@pytest.fixture(scope="module", params=range(1, FORMAT_VERSION + 1))
def old(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("format")
    zipfile.ZipFile(Path(__file__).with_name(f"format_{request.param}.zip")).extractall(folder)
    return folder


def test_every_group_opens_whole(old):
    stores = [Store(path) for path in old.glob("*/*.zarr")]
    kinds = {store.read(group).attrs["kind"] for store in stores for group in store.groups()}
    assert kinds >= {"features", "locations", "model", "fit", "tile", "sheet", "expression", "classifier"}


@pytest.mark.parametrize(
    ("part", "key", "source", "name"),
    [("images", "sheet", "tiles.zarr", "locations"), ("genes", "matrix", "results.zarr", "predictions")],
)
def test_stored_models_predict_as_they_did(old, tmp_path, part, key, source, name):
    settings = {key: old / part / source, "predict": {"model": old / part / "model.zarr"}}
    if part == "images" and (old / "encoder").exists():
        settings["features"] = {"encoder": str(old / "encoder")}
    run_study(Study.model_validate({part: settings}), tmp_path, Profile(workers=1))
    now, then = (pd.read_csv(folder / f"tables/{name}.tsv", sep="\t") for folder in (tmp_path, old / part))
    pd.testing.assert_frame_equal(now[then.columns], then, atol=1e-3)


def test_every_form_of_gene_model_predicts_as_it_did(old, tmp_path):
    """From format 3 on, a model's arrays depend on its chain, so the archive has one of each form."""
    folders = sorted(old.glob("chain_*"))
    assert bool(folders) == (Store(old / "genes/model.zarr").attributes("")["format_version"] > 2)
    for folder in folders:
        now = api.genes.predict(folder / "model.zarr", old / "genes/results.zarr", out=tmp_path / folder.name).folder
        tables = (pd.read_csv(place / "tables/predictions.tsv", sep="\t") for place in (now, folder))
        pd.testing.assert_frame_equal(*tables, atol=1e-3, check_dtype=False)

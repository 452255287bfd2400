"""Simulated sheets, and ways to run the command and read what it wrote."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from PIL import Image

from oncosift.ops.imaging.simulate import simulate_tissue

ONCOSIFT = str(Path(sys.executable).with_name("oncosift"))


def write_sheet(folder, locations=("nucleus", "cytoplasm", "lysosome"), proteins=2, images=4, size=96):
    folder.mkdir(exist_ok=True)
    rows = []
    for kind, protein, image in np.ndindex(len(locations), proteins, images):
        name, rng = f"{kind}_{protein}_{image}.png", np.random.default_rng([kind, protein, image])
        Image.fromarray(simulate_tissue(locations[kind].split(";"), rng, size)).save(folder / name, compress_level=1)
        rows.append((name, f"P{kind}{protein}", f"tissue {image}", locations[kind]))
    pd.DataFrame(rows, columns=["image", "protein", "tissue", "locations"]).to_csv(folder / "sheet.csv", index=False)
    return folder / "sheet.csv"


def table(out, name):
    return pd.read_csv(out / f"tables/{name}.tsv", sep="\t")


def metrics(out):
    return table(out, "metrics").set_index("metric")["value"]


def features(out):
    return xr.open_zarr(out / "results.zarr", group="features")["features"].load()


def record(out):
    return json.loads((out / "run.json").read_text())

"""A whole study on simulated tissue, with proteins planted to move in cancer."""

import logging
from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import yaml

from oncosift.deploy.profile import Profile
from oncosift.ops.imaging.simulate import LOCATIONS, simulate_tissue
from oncosift.pipelines.engine import Engine
from oncosift.pipelines.images import screen
from oncosift.storage.folder import OutputFolder
from oncosift.storage.locations import make_folder, replace_folder

log = logging.getLogger("oncosift")
_INPUTS = "simulated"
_PROTEINS_A_LOCATION = 4
_DOUBLE_LOCATIONS = ("cytoplasm;nucleus", "golgi apparatus;vesicles", "mitochondria;nucleus")
_PROTEINS_A_DOUBLE = 3
_MOVING = 4
_PATIENTS = {"normal": 5, "cancer": 5}


def simulate_study(out: Path, seed: int) -> Path:
    """Writes the images, their sheet, the planted truth and the study file, whose path it returns."""
    folder = OutputFolder(out)
    with folder.locked():
        folder.claim([_INPUTS])
        if folder.recall(_INPUTS) != seed or not (out / _INPUTS).exists():
            log.info("simulating tissue images")
            folder.remember(_INPUTS, None)
            draft = folder.draft()
            _write_inputs(draft, seed)
            replace_folder(draft, out / _INPUTS, last="study.yaml")
            folder.remember(_INPUTS, seed)
    return out / _INPUTS / "study.yaml"


def _proteins(rng: np.random.Generator) -> pd.DataFrame:
    """Each protein's true locations. An empty set in cancer is lost staining."""
    normal = rng.permutation([*LOCATIONS * _PROTEINS_A_LOCATION, *_DOUBLE_LOCATIONS * _PROTEINS_A_DOUBLE]).tolist()
    cancer = list(normal)
    *moving, fading = rng.choice(
        [place for place, own in enumerate(normal) if ";" not in own], _MOVING + 1, replace=False
    )
    for place in moving:
        cancer[place] = str(rng.choice([location for location in LOCATIONS if location != normal[place]]))
    cancer[fading] = ""
    return pd.DataFrame(
        {
            "protein": [f"SIM{place + 1:02}" for place in range(len(normal))],
            "normal": normal,
            "cancer": cancer,
        }
    )


def _rows(proteins: pd.DataFrame) -> Iterator[dict[str, str]]:
    for protein in proteins.to_dict("records"):
        for condition, count in _PATIENTS.items():
            for patient in (f"{condition}-{number + 1}" for number in range(count)):
                yield {
                    "image": f"images/{protein['protein']}_{patient}.png",
                    "protein": protein["protein"],
                    "tissue": "simulated tissue",
                    "condition": condition,
                    "cancer": "simulated cancer" * (condition == "cancer"),
                    "patient": patient,
                    "locations": protein["normal"] * (condition == "normal"),
                    "truth": protein[condition],
                }


def _write_inputs(folder: Path, seed: int) -> None:
    proteins = _proteins(np.random.default_rng(seed))
    rows = list(_rows(proteins))
    make_folder(folder / "images")

    def draw(place: int) -> None:
        row, rng = rows[place], np.random.default_rng([seed, place])
        rgb = simulate_tissue(filter(None, row["truth"].split(";")), rng, cancer=row["condition"] == "cancer")
        (folder / row["image"]).write_bytes(bytes(imagecodecs.png_encode(rgb, level=1)))

    Engine(Profile()).map("simulate", draw, range(len(rows)), light=True)
    (folder / "sheet.csv").write_text(pd.DataFrame(rows).drop(columns="truth").to_csv(index=False))
    (folder / "planted.csv").write_text(proteins[proteins["normal"] != proteins["cancer"]].to_csv(index=False))
    images = {
        "sheet": "sheet.csv",
        "features": {"wavelets": ["db1", "db4"]},
        "train": {},
        "predict": {},
        "screen": {},
    }
    study = yaml.safe_dump({"seed": seed, "images": images}, sort_keys=False)
    (folder / "study.yaml").write_text(f"# A study of simulated images.\n{study}")


def verdict(out: Path) -> list[str]:
    """Which planted proteins the screen found, and whether it called any other."""
    planted = pd.read_csv(str(out / _INPUTS / "planted.csv"), keep_default_na=False, index_col="protein")
    table = pd.read_csv(str(out / screen.TABLE), sep="\t", index_col="protein")
    lines, found = [], 0
    for protein, normal, cancer in planted.itertuples():
        hit = table.loc[protein, "biomarker"] if cancer else table.loc[protein, "staining"] == "lost"
        found += bool(hit)
        lines.append(f"  {'found ' if hit else 'missed'}  {protein}: {normal} → {cancer or 'no staining'}")
    false_calls = table.index[table["biomarker"]].difference(planted.index)
    summary = f"All data are simulated. Found {found} of the {len(planted)} planted proteins among {len(table)}:"
    return [summary, *lines, f"Other proteins called: {', '.join(false_calls) or 'none'}."]

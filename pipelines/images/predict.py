"""The stage `predict`: each image's locations, from a fit that never saw its protein."""

from functools import partial

import numpy as np
import pandas as pd
import xarray as xr

from oncosift.ops.localization.decision import decide
from oncosift.ops.localization.ensemble import ensemble_scores
from oncosift.pipelines.images import features
from oncosift.pipelines.images.fit_arrays import members_of
from oncosift.pipelines.images.inputs import given_model, image_inputs
from oncosift.pipelines.images.label_tables import joined_labels, score_columns
from oncosift.pipelines.images.learning import read_features
from oncosift.pipelines.images.model import MODEL, Model
from oncosift.pipelines.images.train import model_recipe
from oncosift.pipelines.run import RESULTS, Cost, Outcome, Plan, Run
from oncosift.storage.digests import digest_values
from oncosift.storage.images.scores import SCORE_PREFIX
from oncosift.storage.stores.store import Store

TABLE = "tables/locations.tsv"
_GROUP = "locations"
_BLOCK_ROWS = 2048


def plan(run: Run) -> Plan:
    inputs = run.once(image_inputs)
    rows = len(inputs.sheet.rows)
    cost = Cost(1 + rows // _BLOCK_ROWS, 12 * min(rows, _BLOCK_ROWS) * len(inputs.feature_names), 400 * rows)
    return Plan(scores_recipe(run), (TABLE, f"{RESULTS}/{_GROUP}"), partial(_predict, run), cost)


def scores_recipe(run: Run) -> dict[str, str]:
    inputs, model = run.once(image_inputs), run.once(given_model)
    identity = digest_values(model_recipe(run)) if model is None else model.identity
    return inputs.recipe | {"the sheet": inputs.sheet.table.digest, "the model": identity}


def _predict(run: Run, outcome: Outcome) -> None:
    inputs = run.once(image_inputs)
    model = run.once(given_model) or Model.open(run.folder.path / MODEL)
    index = run.results.read(features.GROUP, without=("features",))
    names = model.description["location"].to_numpy().tolist()
    fits, out_of_fold = model.fits_for(inputs.sheet.rows["protein"])
    positions = index["position"].to_numpy()
    blocks = [
        (fit, rows[start : start + _BLOCK_ROWS])
        for fit, rows in pd.Series(fits[positions]).groupby(fits[positions]).indices.items()
        for start in range(0, len(rows), _BLOCK_ROWS)
    ]
    task = partial(_score, model.store, run.results, model.columns_in(inputs.feature_names))
    found = run.engine.map(
        "predict", task, blocks, [len(rows) for _, rows in blocks], light=len(positions) <= _BLOCK_ROWS
    )
    scores, thresholds = np.empty((len(positions), len(names))), np.empty(len(positions))
    for (_, rows), block in zip(blocks, found, strict=True):
        scores[rows], thresholds[rows] = block
    predicted = decide(scores, thresholds)
    variables = {
        "score": (("image", "location"), scores),
        "predicted": (("image", "location"), predicted),
        "threshold": ("image", thresholds),
        "out_of_fold": ("image", out_of_fold[positions]),
    }
    run.results.write(
        _GROUP,
        _GROUP,
        xr.Dataset(variables, {"image": index["image"], "location": model.description["location"]}),
    )

    unstained = index.attrs.get("unstained", [])
    columns = {
        "predicted": joined_labels(predicted, names),
        **score_columns(scores, names),
        "threshold": thresholds,
    }
    table = pd.DataFrame(columns, positions).reindex(np.union1d(positions, unstained).astype(int))
    table = table.assign(out_of_fold=out_of_fold[table.index], stained=table.index.isin(positions))
    shown = inputs.sheet.shown().iloc[table.index].set_axis(table.index)
    # A sheet's own columns must not pass for ours when the screen reads the table.
    clashing = [
        name for name in shown if name.lower() in table or name.lower().replace(" ", "_").startswith(SCORE_PREFIX)
    ]
    run.write_table(TABLE, shown.rename(columns={name: f"sheet_{name}" for name in clashing}).join(table))

    outcome.findings.append(
        f"Locations were predicted for {len(positions):,} images."
        + f" {len(unstained):,} more are unstained." * bool(unstained)
    )
    if seen := (~out_of_fold[positions]).sum():
        outcome.findings.append(
            f"{seen:,} images were scored by a model that was trained on their protein, because no other protein "
            "has all its locations; their scores are too confident (out_of_fold is false)."
        )


def _score(model: Store, results: Store, sets: np.ndarray, block: tuple[str, np.ndarray]) -> tuple[np.ndarray, float]:
    name, rows = block
    fit = model.read(name)
    columns, places = np.unique(sets, return_inverse=True)
    values = read_features(results, rows, columns)
    scores = [member.scores(values[:, own]) for member, own in zip(members_of(fit), places, strict=True)]
    return ensemble_scores(scores), float(fit["threshold"])

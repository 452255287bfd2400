"""The sheet and the model that a study names, read and checked once for all its stages."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from oncosift.ops.imaging.distance import MAX_SIDE
from oncosift.ops.imaging.features import FEATURES_VERSION, feature_names
from oncosift.ops.imaging.stains import DEFAULT_BASIS, standard_size
from oncosift.pipelines.images.model import Model
from oncosift.pipelines.images.settings import ImageSettings, LearningSettings
from oncosift.pipelines.run import Run
from oncosift.storage.digests import digest_bytes, digest_values
from oncosift.storage.errors import InputError
from oncosift.storage.images.annotations import optional_names
from oncosift.storage.images.sheet import Sheet, read_sheet
from oncosift.storage.images.sources import ImageFiles, Survey
from oncosift.storage.images.tiles import StoredTiles, read_tile_sheet
from oncosift.storage.stores.store import Store

_SURVEY_BATCH = 64
_SURVEY_WITHOUT_CLUSTER = 2000  # images

Source = ImageFiles | StoredTiles


@dataclass(frozen=True)
class ImageInputs:
    """`sources` and `surveys` have an entry for each of the sheet's rows, and none for ready features."""

    sheet: Sheet
    sources: list[Source]
    surveys: pd.DataFrame
    wavelets: tuple[str, ...]
    basis: np.ndarray | None  # None until it is estimated
    recipe: dict[str, str]  # what the features depend on

    @property
    def feature_names(self) -> list[str]:
        ready = self.sheet.features
        return feature_names(self.wavelets) if ready is None else ready.columns.tolist()


def is_training_row(rows: pd.DataFrame) -> pd.Series:
    """A protein's known locations hold for normal tissue; in cancer they are the question."""
    return (rows["locations"] != "") & (rows["condition"] == "normal")


def group_names(sheet: Sheet, settings: LearningSettings) -> pd.Series:
    column = sheet.table.find(settings.group_by)
    return sheet.rows[column] if column in sheet.rows else optional_names(sheet.table, column or "")


def given_model(run: Run) -> Model | None:
    predict = run.images.predict
    if predict is None or predict.model is None:
        return None
    model = Model.open(predict.model)
    run.inputs[str(predict.model)] = model.identity
    return model


def image_inputs(run: Run) -> ImageInputs:
    settings = run.images
    sheet = _checked_sheet(settings)
    run.inputs[str(settings.sheet)] = sheet.table.digest
    model = run.once(given_model)
    if model is not None:
        model.check_fits(sheet)
    rows = digest_values(sheet.rows[["image", "protein", "condition", "locations"]].to_numpy().tolist())
    if sheet.features is not None:
        content = digest_values(sheet.features.columns.tolist(), digest_bytes(sheet.features.to_numpy().tobytes()))
        return ImageInputs(sheet, [], pd.DataFrame(), (), None, {"the sheet's rows": rows, "the features": content})
    sources, surveys = _survey(run, sheet)
    wavelets = settings.features.wavelets if model is None else model.wavelets
    # A model remembers its basis; images from another scanner may bring their own.
    own_basis = "basis" in settings.features.model_fields_set
    basis = _own_basis(settings) if own_basis or model is None else model.basis
    images = run.inputs[f"{settings.sheet} (its images)"] = digest_values(surveys.to_numpy().tolist())
    recipe = {
        "the sheet's rows": rows,
        "the images": images,
        "the wavelets": digest_values(wavelets),
        "the stain basis": digest_values(None if basis is None else basis.tolist()),
        "the quality limit": digest_values(settings.features.max_cyan),
        "the feature algorithm": digest_values(FEATURES_VERSION),
    }
    return ImageInputs(sheet, sources, surveys, wavelets, basis, recipe)


def _own_basis(settings: ImageSettings) -> np.ndarray | None:
    basis = settings.features.basis
    if isinstance(basis, str):
        return DEFAULT_BASIS if basis == "default" else None
    return standard_size(np.array(basis))


def _checked_sheet(settings: ImageSettings) -> Sheet:
    assert settings.sheet is not None
    learners = [learner for learner in (settings.train, settings.compare) if learner]
    if settings.sheet.is_dir():
        sheet = read_tile_sheet(settings.sheet)
    else:
        sheet = read_sheet(settings.sheet, settings.ready_features, [learner.group_by for learner in learners])
    table = sheet.table
    if learners:
        table.require("locations")
    for learner in learners:
        table.require(learner.group_by)
        if (column := table.find(learner.group_by)) not in (None, "protein"):
            blank = is_training_row(sheet.rows) & (group_names(sheet, learner) == "")
            table.complain(blank, str(column), "it is empty, but validation is grouped by it")
    if settings.screen and settings.predict and not (sheet.rows["condition"] == "cancer").any():
        table.problems.append((0, "the screen needs rows whose condition is cancer"))
    table.finish()
    return sheet


def _survey(run: Run, sheet: Sheet) -> tuple[list[Source], pd.DataFrame]:
    rows = sheet.rows
    if "digest" in rows:
        tiles = StoredTiles(Store(sheet.table.path))
        if absent := {*rows["digest"][rows["reason"] == ""]} - {*tiles.store.groups()}:
            raise InputError(f"{sheet.table.path} has lost the tiles of {len(absent)} images, such as {min(absent)}")
        return [tiles] * len(rows), rows[list(Survey._fields)]
    files = [ImageFiles(*pair) for pair in zip(rows["source"], rows["mask_source"], strict=True)]
    batches = [files[start : start + _SURVEY_BATCH] for start in range(0, len(files), _SURVEY_BATCH)]
    task = partial(_survey_batch, max_pixels=run.images.features.max_pixels)
    light = len(files) <= _SURVEY_WITHOUT_CLUSTER
    found = run.engine.map("features_survey", task, batches, [*map(len, batches)], light)
    return [*files], pd.DataFrame([survey for batch in found for survey in batch], rows.index)


def _survey_batch(batch: list[ImageFiles], max_pixels: int) -> list[Survey]:
    return [files.survey(max_pixels, MAX_SIDE) for files in batch]

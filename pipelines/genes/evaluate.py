"""The stage `evaluate`: chains under repeated validation, with every step fitted inside the training fold."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from oncosift.ops.classification.accuracy import permuted_classes
from oncosift.ops.classification.chains import CLASSIFICATION_VERSION, NONE, Chain, predict_chains
from oncosift.ops.expression.batches import batch_offsets
from oncosift.ops.expression.preparation import Recipe, fit_preparation
from oncosift.ops.factorization.estimator import FACTORIZATION_VERSION
from oncosift.ops.selection.methods import SELECTION_VERSION
from oncosift.ops.statistics.folds import assign_folds, joined_groups
from oncosift.pipelines.genes import accuracy_tables
from oncosift.pipelines.genes.cohort import Cohort, model_samples
from oncosift.pipelines.genes.grids import chains_of, check_sample_count
from oncosift.pipelines.genes.reading import as_input_error
from oncosift.pipelines.genes.settings import EvaluateSettings
from oncosift.pipelines.run import Cost, Outcome, Plan, Run, required
from oncosift.storage.digests import digest_values
from oncosift.storage.errors import InputError

CHAIN_VERSIONS = CLASSIFICATION_VERSION, FACTORIZATION_VERSION, SELECTION_VERSION
_LIGHT_VALUES = 3e8  # folds × chains × values
_LIGHT_FITS = 300


def plan(run: Run) -> Plan:
    cohort, settings = run.once(model_samples), required(run.genes.evaluate)
    check_sample_count(cohort)
    chains = [*dict.fromkeys(chain for grid in settings.grids or [settings] for chain in chains_of(grid))]
    recipe = cohort.key | {
        "the evaluation settings": digest_values(settings.model_dump(), CHAIN_VERSIONS),
        "the seed": digest_values(run.study.seed),
    }
    folds = 2 if settings.validation == "half" else settings.folds
    cost = Cost(
        folds * (settings.repeats + settings.permutations),
        64 * cohort.raw.size + 24 * len(cohort.rows) ** 2,
        cohort.raw.nbytes,
    )
    return Plan(
        recipe,
        accuracy_tables.TABLES,
        partial(_evaluate, run, cohort, settings, chains, _groups(cohort, settings)),
        cost,
    )


def _groups(cohort: Cohort, settings: EvaluateSettings) -> np.ndarray:
    groups = cohort.groups
    if settings.group_by:
        names = cohort.annotation(settings.group_by)
        if (names == "").any():
            raise InputError(
                f"{cohort.path}: '{settings.group_by}' is missing for {', '.join(names.index[names == ''][:10])}"
            )
        groups = joined_groups(groups, names.to_numpy(object))
    elif settings.validation == "grouped" and not cohort.of_samples("patient").any():
        raise InputError("grouped validation needs --patient or --group-by")
    if not np.ptp(groups):
        raise InputError(
            f"{cohort.path}: all samples are one patient's or group's, or identical, so none can be left out"
        )
    return groups


@dataclass(frozen=True)
class _Validator:
    raw: Any  # sliceable by rows
    recipe: Recipe
    symbols: np.ndarray
    groups: np.ndarray
    batches: np.ndarray | None  # to centre
    chains: list[Chain]
    seed: int

    def __call__(self, split: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        classes, test = split
        raw = np.asarray(self.raw[:])
        preparation, train, _ = fit_preparation(raw[~test], self.recipe, classes[~test], self.symbols)
        known, new = preparation.filled(train), preparation.apply(raw[test])
        if self.batches is not None:
            offsets = batch_offsets(known, self.batches[~test], self.batches.max() + 1)
            known, new = known - offsets[self.batches[~test]], new - offsets[self.batches[test]]
        return predict_chains(self.chains, known, classes[~test], self.groups[~test], new, self.seed)


def _evaluate(
    run: Run, cohort: Cohort, settings: EvaluateSettings, chains: list[Chain], groups: np.ndarray, outcome: Outcome
) -> None:
    cohort.prepared(outcome)
    seed, group_count = run.study.seed, len(np.unique(groups))
    folds = min(2 if settings.validation == "half" else settings.folds, group_count)
    repeats = 1 if folds == group_count else settings.repeats  # leaving each group out has one outcome
    rng = np.random.default_rng(seed)
    labellings = [cohort.classes] * repeats + [
        permuted_classes(cohort.classes, groups, rng) for _ in range(settings.permutations)
    ]
    one_hot = np.eye(len(cohort.class_names), dtype=bool)
    assignments = [assign_folds(one_hot[classes], groups, folds, int(rng.integers(2**32))) for classes in labellings]
    splits = [(place, own == fold) for place, own in enumerate(assignments) for fold in np.unique(own)]
    fits = len(splits) * len(chains)
    plain = all(chain.reducer == chain.selector == NONE for chain in chains)
    light = (
        run.engine.is_local and fits <= _LIGHT_FITS and fits * cohort.raw.size < _LIGHT_VALUES / (1 if plain else 10)
    )
    batches = cohort.batches_to_centre(outcome)
    validator = _Validator(run.share(cohort.raw, light), cohort.recipe, cohort.symbols, groups, batches, chains, seed)
    with as_input_error(cohort.path):
        found = run.engine.map(
            "evaluate", validator, [(labellings[place], test) for place, test in splits], light=light
        )
    predictions = np.empty((len(chains), len(labellings), len(groups)), np.int16)
    for (place, test), predicted in zip(splits, found, strict=True):
        predictions[:, place, test] = predicted

    design = f"{folds} folds" + f", repeated {repeats} times" * (repeats > 1)
    if group_count < len(groups):
        outcome.findings.append(
            f"The {len(groups):,} samples form {group_count:,} groups (patients, identical samples), "
            "which no fold splits."
        )
    if rare := [
        name
        for name, own in zip(cohort.class_names, one_hot[cohort.classes].T, strict=True)
        if len({*groups[own]}) == 1
    ]:
        outcome.findings.append(
            f"One group has all of {', '.join(rare)}, so that class can never be recognised when it is tested."
        )
    accuracy_tables.write(run, cohort, chains, predictions, np.array(labellings), repeats, design, outcome)

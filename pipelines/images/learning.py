"""Every member of every fit, as Dask tasks that read their features from Zarr."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING
from uuid import uuid4

import dask
import numpy as np

from oncosift.ops.localization.decision import fit_threshold
from oncosift.ops.localization.ensemble import Member, SvmChoice, ensemble_scores, fit_member
from oncosift.pipelines.images import features
from oncosift.pipelines.images.search import search, search_steps
from oncosift.pipelines.images.training_set import Fit, TrainingSet, learning_recipe
from oncosift.pipelines.progress import Advance
from oncosift.pipelines.run import Run
from oncosift.storage.digests import digest_bytes, digest_values
from oncosift.storage.stores.store import Store

if TYPE_CHECKING:
    from distributed import Future

_STEPS_A_MEMBER = 8  # its cost, in steps of the search


@dataclass(frozen=True)
class Fitted:
    """A member with its scores, as (classifier, row, location)."""

    member: Member
    choice: SvmChoice
    out_of_fold: np.ndarray  # on the fit's training rows
    held_out: np.ndarray  # on its test rows


def fit_members(
    run: Run, data: TrainingSet, fits: Sequence[Fit], sets: dict[str, np.ndarray], label: str
) -> list[list["Future"]]:
    """Finished futures of `Fitted`, by fit and then by feature set."""
    engine, settings, labels = run.engine, data.settings, data.labels.to_numpy()
    stored = data.rows["stored"].to_numpy()
    identity = digest_values(
        learning_recipe(run, settings), [digest_bytes(stored[fit.train].tobytes()) for fit in fits]
    )
    results, steps = run.results, search_steps(fits, settings)

    def fit_set(columns: np.ndarray, advance: Advance) -> list["Future"]:
        values = engine.client.persist(
            dask.delayed(read_features)(results, stored, columns, dask_key_name=f"{label}_read-{uuid4().hex}")
        )
        name = f"searches/{digest_values(identity, columns.tolist())}"
        if (remembered := run.folder.recall(name)) is None:
            choices = search(engine, f"{label}_search", values, labels, fits, settings, advance)
            run.folder.remember(name, [*map(astuple, choices)])
        else:
            choices = [SvmChoice(*choice) for choice in remembered]
            advance(steps)
        in_memory = engine.client.compute(values)
        futures = [
            engine.client.submit(
                _fit, in_memory, labels, fit, choice, settings.linear_costs, key=f"{label}_fit-{uuid4().hex}"
            )
            for fit, choice in zip(fits, choices, strict=True)
        ]
        for batch in engine.finished(futures):
            advance(_STEPS_A_MEMBER * len(batch))
        return futures

    # Enough sets at once to fill the cluster, and no more: each one's features stay in memory.
    pool = ThreadPoolExecutor(1 + -(-engine.slots // len(fits)))
    try:
        with engine.progress(label, len(sets) * (steps + _STEPS_A_MEMBER * len(fits))) as advance:
            by_set = list(pool.map(lambda columns: fit_set(columns, advance), sets.values()))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return [list(members) for members in zip(*by_set, strict=True)]


def read_features(results: Store, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return np.asarray(results.array(features.GROUP, "features").oindex[rows, columns])


def _fit(values: np.ndarray, labels: np.ndarray, fit: Fit, choice: SvmChoice, linear_costs: Sequence[float]) -> Fitted:
    member, out_of_fold = fit_member(values[fit.train], labels[fit.train], fit.splits, choice, linear_costs)
    return Fitted(member, choice, out_of_fold, member.scores(values[fit.test]))


def combined(
    members: Sequence[Fitted], training_labels: np.ndarray, classifiers: slice = slice(None)
) -> tuple[np.ndarray, float]:
    """An ensemble's scores on the test rows, and its threshold from the training rows."""
    out_of_fold = ensemble_scores([fitted.out_of_fold[classifiers] for fitted in members])
    held_out = ensemble_scores([fitted.held_out[classifiers] for fitted in members])
    return held_out, fit_threshold(out_of_fold, training_labels)

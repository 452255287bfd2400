"""The search for SDA's level and the SVMs' gamma and C, spread over the cluster by dask-ml."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from dask.delayed import Delayed

from oncosift.ops.localization.ensemble import SvmChoice
from oncosift.ops.localization.grid import SvmGrid
from oncosift.pipelines.engine import Engine
from oncosift.pipelines.images.settings import LearningSettings
from oncosift.pipelines.images.training_set import Fit
from oncosift.pipelines.progress import Advance
from oncosift.storage.digests import digest_values


def search_steps(fits: Sequence[Fit], settings: LearningSettings) -> int:
    return len(settings.sda_levels) * sum(len(fit.splits) for fit in fits)


def search(
    engine: Engine,
    label: str,
    values: Delayed,
    labels: np.ndarray,
    fits: Sequence[Fit],
    settings: LearningSettings,
    advance: Advance,
) -> list[SvmChoice]:
    """The best setting for each fit, judged on that fit's own training rows alone.

    One task covers all (gamma, C) of a split and level, because they share SDA and each kernel
    matrix. dask-ml sees that plane as one metric for each of its cells.
    """
    from dask_ml.model_selection import GridSearchCV

    def schedule(graph: dict[Any, Any], keys: list[Any], **_: Any) -> list[Any]:
        # Given the client itself, dask-ml would retry a failing task for ever.
        named = {key: (f"{label}-{digest_values(key[0])}", *key[1:]) for key in keys}
        graph = {named.get(key, key): task for key, task in graph.items()}
        return engine.gather(engine.client.get(graph, [*named.values()], sync=False), advance)

    shape = len(settings.gammas), len(settings.costs)
    splits = [(fit.train[train], fit.train[test]) for fit in fits for train, test in fit.splits]
    found = (
        GridSearchCV(
            SvmGrid(gammas=settings.gammas, costs=settings.costs, relative_gamma=settings.relative_gamma),
            {"level": settings.sda_levels},
            scoring={str(cell): partial(_cell_score, cell=cell) for cell in np.ndindex(shape)},
            cv=splits,
            iid=False,
            refit=False,
            cache_cv=False,
            scheduler=schedule,
        )
        .fit(values, labels)
        .cv_results_
    )
    # (split, level, cell), weighted by the rows that each split tests
    scores = np.array(
        [
            np.transpose([found[f"split{split}_test_{cell}"] for cell in np.ndindex(shape)]) * len(test)
            for split, (_, test) in enumerate(splits)
        ]
    )
    choices = []
    for first, last in pairwise(np.cumsum([0, *(len(fit.splits) for fit in fits)])):
        level, gamma, cost = np.unravel_index(
            scores[first:last].sum(axis=0).round(6).argmax(), (scores.shape[1], *shape)
        )
        choices.append(
            SvmChoice(
                settings.sda_levels[level],
                settings.gammas[gamma],
                settings.costs[cost],
                settings.relative_gamma,
            )
        )
    return choices


def _cell_score(grid: SvmGrid, values: np.ndarray, labels: np.ndarray, cell: tuple[int, int]) -> float:
    """A fitted grid meets one test fold only, so the first cell's call serves the rest."""
    if "test_losses_" not in vars(grid):
        grid.test_losses_ = grid.losses(values, labels)
    return -float(grid.test_losses_[cell])

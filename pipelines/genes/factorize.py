"""The stage `factorize`: metagenes, coordinates, and the stability of each rank over restarts."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oncosift.ops.expression.preparation import Preparation
from oncosift.ops.factorization.estimator import FACTORIZATION_VERSION, GraphNMF
from oncosift.ops.factorization.summaries import specificity, stability
from oncosift.pipelines.genes.cohort import Cohort, all_samples
from oncosift.pipelines.genes.grids import check_sample_count
from oncosift.pipelines.genes.matching import Training, prepare_like
from oncosift.pipelines.genes.reading import as_input_error, read_matrix
from oncosift.pipelines.genes.settings import FactorizeSettings, PredictSettings
from oncosift.pipelines.run import Cost, Outcome, Plan, Run, required
from oncosift.storage.digests import digest_values
from oncosift.storage.errors import InputError
from oncosift.storage.matrices.expression import Expression

_TOP, _RANKS, _METAGENES, _COORDINATES, _PROJECTED = (
    f"tables/{name}.tsv" for name in ("metagene_genes", "ranks", "metagenes", "coordinates", "projected")
)
_LIGHT_WORK = 2e8  # values × the ranks of all fits


def plan(run: Run) -> Plan:
    cohort, settings = run.once(all_samples), required(run.genes.factorize)
    check_sample_count(cohort)
    if max(settings.rank) > min(cohort.raw.shape):
        samples, genes = cohort.raw.shape
        raise InputError(
            f"{cohort.path}: a rank of {max(settings.rank)} is above the number of samples ({samples}) "
            f"or genes ({genes})"
        )
    if len(settings.rank) > 1 and settings.restarts < 2:
        raise InputError("choosing among ranks needs two or more restarts")
    other = read_matrix(run, settings.project) if settings.project else None
    recipe = cohort.key | {
        "the factorization settings": digest_values(settings.model_dump(exclude={"project"}), FACTORIZATION_VERSION),
        "the samples to project": digest_values(other and other.digest),
        "the seed": digest_values(run.study.seed),
    }
    outputs = (_TOP, _RANKS, _METAGENES, _COORDINATES, *[_PROJECTED] * bool(other))
    cost = Cost(len(settings.rank) * (1 + settings.restarts), 32 * cohort.raw.size, cohort.raw.nbytes)
    return Plan(recipe, outputs, partial(_factorize, run, cohort, settings, other), cost)


def _fit(shared: Any, estimator: GraphNMF) -> tuple[GraphNMF, np.ndarray, float]:
    values = np.asarray(shared[:])
    return estimator.fit(values), estimator.transform(values), estimator.relative_error(values)


def _factorize(
    run: Run, cohort: Cohort, settings: FactorizeSettings, other: Expression | None, outcome: Outcome
) -> None:
    preparation, values, genes = cohort.prepared(outcome)
    ranks, starts = sorted({*settings.rank}), 1 + settings.restarts
    chosen = settings.model_dump(exclude={"rank", "restarts", "top", "project"}, exclude_none=True)
    seeds = np.random.default_rng(run.study.seed).integers(2**32, size=starts).tolist()
    estimators = [
        GraphNMF(rank, init="random" if start else "svd", random_state=seeds[start], **chosen)
        for rank in ranks
        for start in range(starts)
    ]
    light = run.engine.is_local and values.size * sum(ranks) * starts < _LIGHT_WORK
    with as_input_error(cohort.path):
        fits = run.engine.map("factorize", partial(_fit, run.share(values, light)), estimators, light=light)
    best, rows = [], []
    for place, rank in enumerate(ranks):
        own = fits[place * starts : (place + 1) * starts]
        best.append(min(own, key=lambda fit: np.float32(fit[0].objectives_[-1])))
        figures = (
            stability([coordinates for _, coordinates, _ in own[1:]]) if settings.restarts > 1 else (np.nan, np.nan)
        )
        rows.append(
            (rank, *figures, best[-1][2], best[-1][0].objectives_[-1], best[-1][0].n_iter_, best[-1][0].converged_)
        )
    table = pd.DataFrame(
        rows, columns=["rank", "stability", "dispersion", "relative_error", "objective", "iterations", "converged"]
    )
    # A rank of 1 is trivially stable. Among equals, the least rank that finds the most clusters says most.
    clusters = [-len({*coordinates.argmax(axis=1)}) for _, coordinates, _ in best]
    place = int(np.lexsort((ranks, clusters, -table["stability"].fillna(0).round(6) * (table["rank"] > 1)))[0])
    estimator, coordinates, error = best[place]
    run.write_table(_RANKS, table.assign(chosen=table.index == place))

    names = [f"metagene_{number + 1}" for number in range(ranks[place])]
    run.write_table(
        _METAGENES, pd.DataFrame({"gene": genes}).join(pd.DataFrame(estimator.components_.T, columns=names))
    )
    run.write_table(_COORDINATES, _coordinates(cohort.of_samples("sample"), coordinates, names))
    top = [
        (name, rank + 1, genes[gene], loadings[gene], own[gene])
        for name, loadings, own in zip(names, estimator.components_, specificity(estimator.components_), strict=True)
        for rank, gene in enumerate(np.argsort(-own, kind="stable")[: settings.top])
    ]
    run.write_table(_TOP, pd.DataFrame(top, columns=["metagene", "rank", "gene", "loading", "specificity"]))
    outcome.findings.append(
        f"Summarising the genes as metagenes, by {settings.method} at rank {ranks[place]}"
        + f", the most stable of {len(ranks)}" * (len(ranks) > 1)
        + f", leaves a relative error of {error:.1%}"
        + " with each gene scaled to 0..1" * estimator.rescale
        + "."
        + f" Its stability over {settings.restarts} restarts is {table['stability'][place]:.2f}."
        * (settings.restarts > 1)
        + f" It had not converged after {estimator.n_iter_} iterations." * (not estimator.converged_)
    )
    if other is not None:
        projected = estimator.transform(_new_values(cohort, preparation, other, settings, outcome))
        run.write_table(_PROJECTED, _coordinates(other.dataset["sample"].to_numpy(), projected, names))


def _coordinates(samples: np.ndarray, coordinates: np.ndarray, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame({"sample": samples}).join(pd.DataFrame(coordinates, columns=names))


def _new_values(
    cohort: Cohort, preparation: Preparation, other: Expression, settings: FactorizeSettings, outcome: Outcome
) -> np.ndarray:
    dataset, path = (
        cohort.expression.dataset,
        required(settings.project).matrix,
    )
    genes, symbols = (dataset[name].to_numpy()[preparation.read] for name in ("gene", "symbol"))
    training = Training(preparation, genes, symbols, dataset.attrs["named_genes"], cohort.reading)
    matched = prepare_like(training, other, path)
    lacks = f"{path} lacks {matched.absent.sum():,} of the {len(matched.absent):,} genes"
    if matched.absent.mean() > PredictSettings().max_missing_genes:
        raise InputError(f"{lacks}, too many to project it")
    outcome.findings += matched.notes + [f"{lacks}; they were set to their training medians."] * bool(
        matched.absent.any()
    )
    return preparation.filled(matched.values)

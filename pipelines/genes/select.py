"""The stage `select`: a panel of genes, with their neighbours and how often resampling picks them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from oncosift.ops.network import spectral
from oncosift.ops.network.c3net import Network, unit_genes
from oncosift.ops.selection.methods import (
    METHODS,
    SELECTION_VERSION,
    GraphFilter,
    Method,
    Selection,
    resample,
    select_genes,
)
from oncosift.ops.selection.scores import frequency_scores
from oncosift.pipelines.genes.cohort import Cohort, labelled_samples
from oncosift.pipelines.genes.network import LIGHT_PRODUCTS, check_gene_count, network_on_cluster
from oncosift.pipelines.genes.settings import NetworkSettings, SelectSettings
from oncosift.pipelines.run import Cost, Outcome, Plan, Run, required
from oncosift.storage.digests import digest_values
from oncosift.storage.errors import InputError

TABLE, _SPECTRUM = "tables/genes.tsv", "tables/spectrum.tsv"


def plan(run: Run) -> Plan:
    cohort, settings = run.once(labelled_samples), required(run.genes.select)
    check_gene_count(cohort)
    recipe = cohort.key | {
        "the selection settings": digest_values(settings.model_dump(), SELECTION_VERSION),
        "the seed": digest_values(run.study.seed),
    }
    cost = Cost(1 + settings.resamples, 40 * cohort.raw.size, cohort.raw.nbytes)
    return Plan(recipe, (TABLE, _SPECTRUM), partial(_select, run, cohort, settings), cost)


def method_of(settings: SelectSettings) -> Method:
    usual = METHODS[settings.method]
    graph_filter = usual.graph_filter and replace(usual.graph_filter, **settings.filter_changes())
    return Method(graph_filter, settings.picking or usual.picking)


def _select(run: Run, cohort: Cohort, settings: SelectSettings, outcome: Outcome) -> None:
    _, values, names = cohort.prepared(outcome)
    values = cohort.without_batch_effects(values, outcome)
    if settings.count > len(names):
        raise InputError(f"{cohort.path}: {settings.count} genes were asked for, but preparation leaves {len(names)}")
    method, rng = method_of(settings), np.random.default_rng(run.study.seed)
    samples = [
        np.arange(len(values)),
        *(resample(cohort.classes, cohort.patients, rng) for _ in range(settings.resamples)),
    ]
    work = len(samples) * values.size * (len(names) if method.graph_filter else 50 * settings.count)
    light = run.engine.is_local and work < LIGHT_PRODUCTS
    task = partial(_select_rows, run.share(values, light), cohort.classes, settings.count, method)
    selection, *resampled = run.engine.map("select", task, samples, light=light)
    network = selection.network or network_on_cluster(run, values, NetworkSettings())
    graph_filter = method.graph_filter or GraphFilter()
    weights = spectral.adjacency(network, graph_filter.signed)
    picks = np.array([np.isin(selection.genes, other.genes) for other in resampled])
    table = {
        "rank": np.arange(settings.count) + 1,
        "gene": names[selection.genes],
        "score": selection.scores[selection.genes],
        "frequency": picks.mean(axis=0) if resampled else np.nan,
        "neighbours": [";".join(names[np.sort(weights[[gene]].indices)]) for gene in selection.genes],
    }
    run.write_table(TABLE, pd.DataFrame(table))
    run.write_table(_SPECTRUM, _spectrum(network, graph_filter, values, cohort.classes, outcome))
    outcome.findings.append(
        f"Selected {settings.count} genes by the method {settings.method}, first {', '.join(table['gene'][:5])}."
        + (f" Resampling picks each again in {picks.mean():.0%} of runs, on average." if resampled else "")
    )
    if method.graph_filter:
        needed = spectral.within_reach(weights, selection.genes, len(graph_filter.coefficients) - 1)
        outcome.notes.append(
            f"The selected genes' filtered values would need {len(needed):,} genes to be measured; "
            "their own values need only them."
        )


def _select_rows(shared: Any, classes: np.ndarray, count: int, method: Method, rows: np.ndarray) -> Selection:
    return select_genes(np.asarray(shared[rows]), classes[rows], count, method)


def _spectrum(
    network: Network, graph_filter: GraphFilter, values: np.ndarray, classes: np.ndarray, outcome: Outcome
) -> pd.DataFrame:
    columns = ("graph_frequency", "multiplicity", "score")
    graph = spectral.laplacian(spectral.adjacency(network, graph_filter.signed))
    try:
        scores = frequency_scores(*spectral.fourier_transform(graph, unit_genes(values)), classes)
    except ValueError as error:
        outcome.findings.append(f"There is no score for each graph frequency: {error}.")
        return pd.DataFrame(columns=columns)
    return pd.DataFrame(dict(zip(columns, scores, strict=True)))

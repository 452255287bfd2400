"""The stage `learn`: one chain fitted on all labelled samples, as model.zarr."""

from dataclasses import replace
from functools import partial

import numpy as np

from oncosift.ops.classification.chains import NONE, Chain, fit_step
from oncosift.ops.classification.novelty import ClassSummary
from oncosift.pipelines.genes import model
from oncosift.pipelines.genes.cohort import Cohort, model_samples
from oncosift.pipelines.genes.evaluate import CHAIN_VERSIONS
from oncosift.pipelines.genes.grids import chains_of, check_sample_count
from oncosift.pipelines.genes.matching import gene_places
from oncosift.pipelines.genes.reading import as_input_error, read_matrix
from oncosift.pipelines.run import Outcome, Plan, Run, required
from oncosift.storage.digests import digest_values
from oncosift.storage.errors import InputError
from oncosift.storage.locations import replace_folder
from oncosift.storage.stores.schema import FORMAT_VERSION
from oncosift.storage.stores.store import Store


def plan(run: Run) -> Plan:
    run.check_replaceable(model.model_name(run), model.KIND)
    chains = chains_of(required(run.genes.train))
    if len(chains) > 1:
        raise InputError(f"a model has one chain, and {len(chains)} were named; `genes evaluate` compares several")
    return Plan(
        model_recipe(run), (model.model_name(run),), partial(_train, run, run.once(_training_samples), chains[0])
    )


def model_recipe(run: Run) -> dict[str, str]:
    settings, cohort = required(run.genes.train), run.once(_training_samples)
    return cohort.key | {
        "the genes shared": digest_values(cohort.expression.dataset["gene"].to_numpy().tolist()),
        "the chain": digest_values(settings.model_dump(exclude={"shared_with"}), CHAIN_VERSIONS, FORMAT_VERSION),
        "the seed": digest_values(run.study.seed),
    }


def _training_samples(run: Run) -> Cohort:
    cohort, other = run.once(model_samples), required(run.genes.train).shared_with
    check_sample_count(cohort)
    if other is None:
        return cohort
    dataset = cohort.expression.dataset
    shared = gene_places(dataset["gene"].to_numpy(), dataset["symbol"].to_numpy(), read_matrix(run, other)) >= 0
    if not shared.any():
        raise InputError(
            f"{cohort.path} and {other.matrix} share no gene; --symbols can give probes their genes' names"
        )
    unshared = [
        (gene, None, "not shared", f"{other.matrix.name} lacks it") for gene in dataset["gene"].to_numpy()[~shared]
    ]
    return replace(
        cohort, expression=replace(cohort.expression, dataset=dataset.isel(gene=shared)), genes_left_out=unshared
    )


def _train(run: Run, cohort: Cohort, chain: Chain, outcome: Outcome) -> None:
    preparation, values, _ = cohort.prepared(outcome)
    centred, known = cohort.without_batch_effects(values, outcome), (cohort.classes, cohort.groups, run.study.seed)
    with as_input_error(cohort.path):
        chosen = np.arange(values.shape[1])
        if chain.selector != NONE:
            selector = fit_step("selector", chain.selector, centred, *known)
            if getattr(selector, "filtered", False):
                raise ValueError("a model takes its genes' own values, so `filtered` cannot apply")
            chosen = selector.get_support(indices=True)
        steps = model.fit_steps(chain, centred[:, chosen], *known)
    dataset = cohort.expression.dataset
    attributes = {
        "identity": digest_values(model_recipe(run)),
        "chain": vars(chain),
        "named_genes": dataset.attrs["named_genes"],
        "matrix_genes": dataset.sizes["gene"],
        "codes": cohort.reading.codes,
        "missing_is_zero": cohort.reading.missing_is_zero,
        "summed_cells": "summed_cells" in dataset.attrs,
    }
    fitted = model.Model.of(
        replace(preparation, kept=preparation.kept[chosen], fill=preparation.fill[chosen]),
        dataset[["gene", "symbol"]].isel(gene=preparation.read),
        ClassSummary.of(values[:, chosen], cohort.classes),  # new samples come with their batch's effect
        cohort.class_names,
        steps,
        attributes,
    )
    store = Store.create(run.folder.draft(), model.KIND)
    fitted.write(store)
    store.close()
    replace_folder(store.path, run.folder.path / model.model_name(run))
    outcome.findings.append(
        f"Trained {chain} on {len(values):,} samples and {len(chosen):,} genes. `genes evaluate` measures its accuracy."
    )
    if made_of_samples := [getattr(chain, kind) for kind, step in steps.items() if step.holds_samples]:
        outcome.findings.append(
            f"The model keeps the training samples' values, without their names, because {made_of_samples[0]} is made "
            "of them. Share it only as you would the data."
        )

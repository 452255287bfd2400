"""Charts of genes: the volcano plot, the selected genes, and metagenes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from oncosift.pipelines.genes.cohort import all_samples, labelled_samples
from oncosift.pipelines.report.context import Context
from oncosift.pipelines.report.figures import (
    AMOUNTS,
    BLUE,
    CONTRASTS,
    GREY,
    VERMILION,
    Figure,
    canvas,
    finished,
    labels,
)
from oncosift.pipelines.report.matrices import heat_map
from oncosift.pipelines.report.networks import drawn
from oncosift.pipelines.run import Outcome

_LEVEL = 0.05
_VOLCANOES, _NAMED, _MOST_ROWS = 6, 12, 50
_LINKED, _NEIGHBOURS = 30, 3


def volcanoes(context: Context) -> Iterator[Figure]:
    comparisons = list(context.table("differential").groupby(["class", "reference"], sort=False))
    joint = context.table("biomarkers").query("support == 2")["gene"] if "biomarkers" in context.stages else []
    for number, ((name, reference), genes) in enumerate(comparisons[:_VOLCANOES], 1):
        effect, axis = (
            ("difference", "difference") if "difference" in genes else ("log2_fold_change", "log₂ fold change")
        )
        x, y = genes[effect], -np.log10(genes["p_value"].clip(1e-300))
        axes, significant = canvas(3.2), genes["q_value"] <= _LEVEL
        groups = (
            (significant & (x < 0), BLUE, "lower"),
            (~significant, GREY, "unclear"),
            (significant & (x >= 0), VERMILION, "higher"),
        )
        for chosen, colour, meaning in groups:
            axes.plot(
                x[chosen],
                y[chosen],
                ".",
                color=colour,
                ms=4,
                mew=0,
                label=f"{meaning}: {chosen.sum():,}",
                rasterized=True,
            )
        reach = 1.25 * max(x.abs().max(), 0.1)
        axes.set(xlim=(-reach, reach), ylim=(0, 1.08 * max(y.max(), 1)), xlabel=axis, ylabel="−log₁₀ p")
        axes.legend(
            ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1), borderaxespad=0, markerscale=2.5, handletextpad=0
        )
        first = genes[significant].sort_values("gene", key=lambda names: ~names.isin(joint), kind="stable").index[:200]
        _name_points(axes, labels(genes["gene"][first], 14), x[first].to_numpy(), y[first].to_numpy())
        caption = f"{name} against {reference}: each dot is a gene, coloured where q ≤ {_LEVEL}."
        more = f" The table also has the other {len(comparisons) - number} classes." * (
            len(comparisons) > number == _VOLCANOES
        )
        yield finished(axes, f"volcano_{number}", caption + more)


def _name_points(axes: Any, names: list[str], x: np.ndarray, y: np.ndarray) -> None:
    """In order, as long as a name keeps clear of the earlier ones."""
    taken: list[np.ndarray] = []
    for name, place, share in zip(names, zip(x, y, strict=True), axes.transLimits.transform(np.c_[x, y]), strict=True):
        if len(taken) < _NAMED and all((np.abs(share - other) > (0.15, 0.045)).any() for other in taken):
            taken.append(share)
            side = 1 if (place[0] > 0) == (0.17 < share[0] < 0.83) else -1  # outwards, if there is room
            axes.annotate(
                name, place, (3 * side, 1), textcoords="offset points", ha="left" if side > 0 else "right", size=8
            )


def selected(context: Context) -> Iterator[Figure]:
    genes, cohort = context.table("genes"), context.run.once(labelled_samples)
    _, values, names = cohort.prepared(Outcome())
    own = values[:, pd.Index(names).get_indexer(genes["gene"][:_MOST_ROWS])]
    scores = ((own - own.mean(axis=0)) / np.where(own.std(axis=0) > 0, own.std(axis=0), 1)).T
    classes = cohort.of_samples("label")
    order = np.argsort(pd.DataFrame(scores.T).groupby(classes).mean().to_numpy().argmax(axis=0), kind="stable")
    rows = genes["gene"][order].tolist()
    axes = heat_map(scores[order], rows, classes, "standard deviations", cmap=CONTRASTS, vmin=-2.5, vmax=2.5)
    caption = (
        f"The {'first ' * (len(genes) > _MOST_ROWS)}{len(rows)} selected genes: red is above a gene's mean, blue below."
    )
    yield finished(
        axes, "selected_genes", f"{caption} They were chosen on these samples, so new ones will differ less."
    )

    chosen = genes.head(_LINKED)
    linked = {
        gene: [*filter(None, own.split(";"))] for gene, own in zip(chosen["gene"], chosen["neighbours"], strict=True)
    }
    caption = f"Selected genes (orange) with up to {_NEIGHBOURS} of their other network neighbours (grey)."
    yield finished(drawn(linked, _NEIGHBOURS), "selected_network", caption)


def metagenes(context: Context) -> Iterator[Figure]:
    weights, cohort = (
        context.table("coordinates").drop(columns="sample").iloc[:, :_MOST_ROWS],
        context.run.once(all_samples),
    )
    shares = (weights / weights.max().clip(1e-30)).to_numpy()
    order = np.argsort(weights.to_numpy().argmax(axis=1), kind="stable")
    leading = context.table("metagene_genes").drop_duplicates("metagene").set_index("metagene")["gene"]
    rows = [f"{name.rpartition('_')[2]}: {leading[name]}" for name in weights]
    axes = heat_map(shares[order].T, rows, cohort.of_samples("label")[order], "weight", cmap=AMOUNTS, vmin=0, vmax=1)
    yield finished(axes, "metagenes", "Each metagene, with its most specific gene, and its weight in each sample.")

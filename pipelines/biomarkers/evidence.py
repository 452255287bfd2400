"""Each stage's table as a row for each gene. A `*_rank` column ranks that stage's findings, and is empty otherwise."""

import numpy as np
import pandas as pd

from oncosift.pipelines.biomarkers.settings import BiomarkerSettings

STAINING_LEVEL = 0.05
_NEIGHBOURS = 10
_LOCATION_COLUMNS = [
    *("protein", "cancer", "normal_locations", "cancer_locations", "p_change", "location_q_value"),
    *("staining", "staining_p_value", "antibodies", "antibodies_agreeing"),
]


def changed_staining(screen: pd.DataFrame) -> pd.Series:
    return screen["staining"].isin(["lost", "gained"]) & (screen["staining_p_value"] <= STAINING_LEVEL)


def _ranks(found: pd.Series) -> pd.Series:
    return found.cumsum().where(found).astype("Int64")


def location(screen: pd.DataFrame) -> pd.DataFrame:
    """Moves come first, by their probability, and then changes of staining. A gene shows its strongest row."""
    screen = screen.assign(moved=screen["biomarker"], restained=changed_staining(screen) & ~screen["biomarker"])
    screen["doubt"] = screen["staining_p_value"].where(screen["restained"], -screen["p_change"])
    order = screen.sort_values(["moved", "restained", "doubt", "p_value"], ascending=[False, False, True, True])
    best = order.drop_duplicates("gene").set_index("gene").rename(columns={"q_value": "location_q_value"})
    return best[[*_LOCATION_COLUMNS, "moved"]].assign(location_rank=_ranks(best["moved"] | best["restained"]))


def expression(differential: pd.DataFrame, settings: BiomarkerSettings) -> pd.DataFrame:
    # z-scores and proportions have no fold change to hold against the limit.
    large = ~(differential["log2_fold_change"].abs() < np.log2(settings.min_fold_change))
    rows = differential.assign(found=large & (differential["q_value"] <= settings.fdr), size=differential["t"].abs())
    best = rows.sort_values(["found", "size"], ascending=False, kind="stable").drop_duplicates("gene").set_index("gene")
    table = best[["class", "reference", "log2_fold_change", "q_value"]].rename(
        columns={"q_value": "expression_q_value"}
    )
    return table.assign(expression_rank=_ranks(best["found"]))


def selection(genes: pd.DataFrame) -> pd.DataFrame:
    table = genes.set_index("gene")[["rank", "frequency"]].astype({"rank": "Int64"})
    return table.add_prefix("selection_")


def neighbours(edges: pd.DataFrame) -> pd.DataFrame:
    """The strongest links first, as in the table of edges."""
    ends = edges[["gene_a", "gene_b"]].to_numpy()
    linked: dict[str, list[str]] = {}
    for gene, other in zip(ends.ravel(), ends[:, ::-1].ravel(), strict=True):
        linked.setdefault(gene, []).append(other)
    rows = {gene: (len(own), ";".join(own[:_NEIGHBOURS])) for gene, own in linked.items()}
    return pd.DataFrame(rows.values(), pd.Index(rows, dtype=str), ["degree", "neighbours"]).astype({"degree": "Int64"})


def metagene(loadings: pd.DataFrame) -> pd.DataFrame:
    """The one on which the gene loads most, and that one's share of its loadings."""
    table = loadings.set_index("gene")
    table = table[table.sum(axis=1) > 0]
    return pd.DataFrame({"metagene": table.idxmax(axis=1), "metagene_share": table.max(axis=1) / table.sum(axis=1)})

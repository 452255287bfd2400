"""The joint table in plain words."""

from typing import Any

import pandas as pd

_NAMED = 10
_KEYS = {"screen": "images.screen", "differential": "genes.compare"}


def reasons(table: pd.DataFrame) -> pd.Series:
    """For each gene that has any finding."""
    found = table[table["score"] > 0]
    return pd.Series([*map(_reason, found.rename(columns={"class": "group"}).itertuples())], found.index, str)


def _reason(row: Any) -> str:
    parts = []
    if pd.notna(row.location_rank):
        moved = f"moves from {row.normal_locations} to {row.cancer_locations}".replace(";", " and ")
        parts.append(f"{moved if row.moved else f'has {row.staining} its staining'} in {row.cancer}")
    if pd.notna(row.expression_rank) and pd.isna(row.log2_fold_change):
        parts.append(f"differs between {row.group} and {row.reference}")
    elif pd.notna(row.expression_rank):
        direction = "higher" if row.log2_fold_change > 0 else "lower"
        fold = 2 ** min(abs(row.log2_fold_change), 99)
        parts.append(f"is expressed {fold:,.1f} times {direction} in {row.group} than in {row.reference}")
    if pd.notna(row.selection_rank):
        parts.append(f"is selected gene number {row.selection_rank}")
    return ", and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def findings(table: pd.DataFrame, genes: pd.Series, stages: list[str]) -> list[str]:
    """`genes` has each imaged protein's gene, or NaN."""
    both, one = (table[table["support"] == count] for count in (2, 1))
    lines = [f"Genes with a finding in both images and expression: {len(both):,}. In just one: {len(one):,}."]
    top = (both if len(both) else one).head(_NAMED)
    lines += [f"{gene} {why}." for gene, why in zip(top["gene"], reasons(top), strict=True)]
    if len(unmatched := genes.index[genes.isna()]):
        hint = " If the matrix names probes or ids, `symbols` gives them gene symbols." * (len(unmatched) == len(genes))
        lines.append(
            f"The matrix has no gene for {len(unmatched):,} of the {len(genes):,} imaged proteins: "
            f"{', '.join(unmatched[:5])}{', …' * (len(unmatched) > 5)}.{hint}"
        )
    return lines + [
        f"The study has no `{key}`, so that evidence is absent." for stage, key in _KEYS.items() if stage not in stages
    ]

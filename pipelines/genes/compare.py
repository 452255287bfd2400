"""The stage `differential`: each class against the reference, gene by gene."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from oncosift.ops.expression.missing import detection_limit
from oncosift.ops.expression.scales import COUNTS, DESCRIPTIONS, SHARES
from oncosift.ops.statistics.differential import (
    DIFFERENTIAL_VERSION,
    Detection,
    Differences,
    compare_classes,
    compare_detection,
    m_values,
)
from oncosift.ops.statistics.fdr import q_values
from oncosift.pipelines.genes.cohort import Cohort, find_class, labelled_samples
from oncosift.pipelines.genes.reading import as_input_error
from oncosift.pipelines.genes.settings import CompareSettings
from oncosift.pipelines.run import Outcome, Plan, Run, required
from oncosift.storage.digests import digest_values
from oncosift.storage.errors import InputError
from oncosift.storage.matrices.vocabulary import heads_batches, word
from oncosift.storage.tables.cells import parse_numbers, why_no_number

TABLE = "tables/differential.tsv"
_MOST_TERMS = 200
_MOST_CODES = 10  # whole numbers with no more values than this are levels, not amounts
_ALWAYS_LEVELS = ("batch", "plate", "run", "lane", "site", "centre", "center", "chip", "flowcell")
_LEVEL = 0.05


@dataclass(frozen=True)
class Covariate:
    terms: np.ndarray  # its columns of the design
    description: str


def plan(run: Run) -> Plan:
    cohort, settings = run.once(labelled_samples), required(run.genes.compare)
    reference = find_class(settings.reference, cohort.of_samples("label"), cohort.path)
    covariates = _covariates(cohort, settings.covariates)
    recipe = cohort.key | {"the test settings": digest_values(settings.model_dump(), DIFFERENTIAL_VERSION)}
    return Plan(recipe, (TABLE,), partial(_compare, run, cohort, settings, reference, covariates))


def _covariates(cohort: Cohort, names: tuple[str, ...]) -> list[Covariate]:
    """Those that are named, and the batch."""
    covariates = [_covariate(cohort, name) for name in names]
    if cohort.batches.any() and word(cohort.batch_column or "") not in map(word, names):
        levels = cohort.batches.max() + 1
        covariates.append(Covariate(np.eye(levels)[cohort.batches, 1:], f"{cohort.batch_column} with {levels} levels"))
    if sum(covariate.terms.shape[1] for covariate in covariates) > _MOST_TERMS:
        raise InputError(
            f"{cohort.path}: the covariates ({'; '.join(covariate.description for covariate in covariates)}) have over "
            f"{_MOST_TERMS} levels; for pairing use --patient, and to ignore the batch --batch none"
        )
    return covariates


def _covariate(cohort: Cohort, name: str) -> Covariate:
    cells = cohort.annotation(name)
    if (cells == "").any():
        raise InputError(
            f"{cohort.path}: the covariate '{name}' is missing for {', '.join(cells.index[cells == ''][:10])}"
        )
    values, levels = parse_numbers(cells), cells.nunique()
    is_number = np.isfinite(values)
    if not (word(name).startswith(_ALWAYS_LEVELS) or heads_batches(name)) and is_number.mean() > 0.5:
        numbers = values[is_number]
        are_codes = (numbers == numbers.round()).all() and numbers.max() <= _MOST_CODES  # such as the grades 1, 2, 3a
        if not is_number.all() and (not are_codes or cells.str.startswith("#").any()):
            sample = cells.index[~is_number][0]
            raise InputError(
                f"{cohort.path}: the covariate '{name}' mixes numbers with text: "
                f"for the sample {sample}, {why_no_number(cells[sample])}"
            )
        if not are_codes:
            return Covariate(((values - values.mean()) / (values.std() or 1))[:, None], f"{name} as a number")
    return Covariate(pd.get_dummies(cells, drop_first=True).to_numpy(float), f"{name} with {levels} levels")


def _compare(
    run: Run, cohort: Cohort, settings: CompareSettings, reference: str, covariates: list[Covariate], outcome: Outcome
) -> None:
    preparation, values, names = cohort.prepared(outcome, impute=False)
    as_given = preparation.transform == "none" and preparation.scale in (*SHARES, "z-score")
    if not preparation.is_log2 and not as_given:
        raise InputError(
            f"{cohort.path}: log2 fold changes cannot come from the transform {preparation.transform} of these values"
        )
    others = [name for name in cohort.class_names if name != reference]
    classes = pd.Index([reference, *others]).get_indexer(cohort.of_samples("label"))
    trend = preparation.scale in (*COUNTS, "tpm") if settings.trend is None else settings.trend
    terms = np.column_stack([np.empty((len(classes), 0)), *(covariate.terms for covariate in covariates)])
    test = partial(
        compare_classes,
        classes=classes,
        covariates=terms,
        patients=cohort.patients,
        trend=trend,
        equal_variances=settings.equal_variances,
        # Standardising makes all variances alike, and a changed gene's would be pulled up to the others'.
        moderate=preparation.scale != "z-score",
    )
    with as_input_error(cohort.path):
        found = on_its_scale = test(values)
        if as_given and preparation.scale in SHARES:
            shares = values / 100 if preparation.scale == "percent" else values
            found = test(m_values(shares))
    detected = ~np.isnan(cohort.raw)
    tables = []
    for place, name in enumerate(others):
        table = _table(found, on_its_scale, place).assign(gene=names, **{"class": name}, reference=reference)
        if np.isnan(values).any():
            rows = (classes == 0) | (classes == place + 1)
            pair = (classes[rows] > 0).astype(int)
            detection = compare_detection(detected[rows], pair, terms[rows], cohort.patients[rows])
            _add_detection(table, detection, preparation.columns, values[rows], pair)
        untested = table["p_value"].isna()
        outcome.excluded += [
            (gene, None, "untested", f"too few values in {name} or {reference}") for gene in names[untested]
        ]
        table = table[~untested].sort_values("p_value", kind="stable")
        table["q_value"] = q_values(table["p_value"].to_numpy())
        outcome.findings.append(_finding(table, name, reference))
        tables.append(table)
    table = pd.concat(tables)
    if as_given:
        table = table.assign(difference=table["log2_fold_change"], log2_fold_change=np.nan)
        outcome.findings.append(
            f"These are {DESCRIPTIONS[preparation.scale]}, which have no fold changes: see the column `difference`."
        )
    run.write_table(TABLE, table)
    outcome.notes += _allowances(found, covariates, trend, others)


def _table(found: Differences, on_its_scale: Differences, place: int) -> pd.DataFrame:
    """The tests of one class, and its differences on the scale of the values."""
    welch = found.welch.p_nonzero()[:, place]
    return pd.DataFrame(
        {
            "gene": "",
            "log2_fold_change": on_its_scale.moderated.means[:, place],
            "p_value": found.moderated.p_nonzero()[:, place],
            "q_value": np.nan,
            "t": found.moderated.means[:, place] / found.moderated.errors[:, place],
            "mean": on_its_scale.mean,
            "welch_p_value": welch,
            "welch_q_value": q_values(welch),
            "class": "",
            "reference": "",
            "test": "welch" if found.by_class[place] else "pooled",
        }
    )


def _add_detection(
    table: pd.DataFrame, detection: Detection, genes: np.ndarray, values: np.ndarray, pair: np.ndarray
) -> None:
    """Where detection says more than the measured values do, it gives the p-value, doubled for the second test."""
    by_level, by_detection = table["p_value"].to_numpy(), 2 * detection.p_values[genes]
    chosen = (np.isnan(by_level) & ~np.isnan(by_detection)) | (by_detection < np.minimum(by_level, _LEVEL))
    table["detected_reference"], table["detected"] = detection.shares[:, genes]
    censored = np.where(np.isnan(values[:, chosen]), detection_limit(values)[chosen], values[:, chosen])
    p_values = by_detection[chosen].clip(1e-300, 1)
    direction = np.sign(table["detected"] - table["detected_reference"])[chosen]
    change = censored[pair == 1].mean(axis=0) - censored[pair == 0].mean(axis=0)
    table.loc[chosen, "log2_fold_change"] = direction * np.maximum(direction * change, 0)
    table.loc[chosen, "p_value"] = p_values
    table.loc[chosen, "t"] = -direction * ndtri(p_values / 2)
    table.loc[chosen, "test"] = "detection"


def _finding(table: pd.DataFrame, name: str, reference: str) -> str:
    hits = table[table["q_value"] <= _LEVEL]
    finding = (
        f"{name} against {reference}: of {len(table):,} genes, {(hits['t'] > 0).sum():,} are higher "
        f"and {(hits['t'] < 0).sum():,} lower at q ≤ {_LEVEL}."
    )
    if switched := (hits["test"] == "detection").sum():
        finding += (
            f" Of those, {switched:,} are mostly undetected in one class, so their fold changes are lower bounds."
        )
    return finding


def _allowances(found: Differences, covariates: list[Covariate], trend: bool, others: list[str]) -> list[str]:
    parts = [covariate.description for covariate in covariates]
    if found.correlation == 1:
        parts.append("pairing by patient")
    elif found.correlation > 0:
        parts.append(f"a correlation of {found.correlation:.2f} within patients")
    if trend:
        parts.append("a variance trend")
    if found.by_class.any():
        parts.append(f"unequal variances in {', '.join(np.array(others)[found.by_class])} and the reference")
    return [f"The test allows for {'; '.join(parts)}."] if parts else []

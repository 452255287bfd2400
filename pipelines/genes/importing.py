"""The stage `import`: the matrix as it was read, in results.zarr/expression, and what was understood."""

import re
from collections import Counter
from functools import partial

import numpy as np

from oncosift.ops.expression.scales import DESCRIPTIONS, UnclearScaleError
from oncosift.pipelines.genes.cohort import class_counts
from oncosift.pipelines.genes.reading import assumptions, expression, reading_of
from oncosift.pipelines.genes.single_cells import are_single_cells
from oncosift.pipelines.run import RESULTS, Cost, Outcome, Plan, Run
from oncosift.storage.digests import digest_values
from oncosift.storage.matrices.design import class_columns
from oncosift.storage.matrices.expression import GROUP, Expression, store_of

_NAMED = 8


def plan(run: Run) -> Plan:
    data = run.once(expression)
    recipe = {"the matrix": data.digest, "how it was read": digest_values(data.notes, data.skipped)}
    cost = Cost(disk_bytes=data.dataset["expression"].nbytes)
    return Plan(recipe, (f"{RESULTS}/{GROUP}",), partial(_import, run, data), cost)


def _import(run: Run, data: Expression, outcome: Outcome) -> None:
    source = store_of(run.genes.matrix)
    is_its_own_source = source is not None and source.resolve() == (run.folder.path / RESULTS).resolve()
    # A sample table that names only some of a store's samples must not cost it the others.
    if not (is_its_own_source and data.skipped):
        data.write(run.results)
    outcome.findings += describe(data)
    outcome.excluded += data.skipped


def describe(data: Expression) -> list[str]:
    dataset = data.dataset
    values, labels = dataset["expression"].to_numpy(), dataset["label"].to_numpy()
    missing = np.count_nonzero(np.isnan(values))
    share = f" ({missing / values.size:.0%})" if missing else ""
    scale, *assumed = _scale(data)
    lines = [
        f"Read {len(values):,} samples × {values.shape[1]:,} genes, with {missing:,} missing values{share}. {scale}",
        *assumed,
        *data.notes,
    ]
    if are_single_cells(data):
        lines.append("The samples are single cells, which tests, selection and classifiers sum by patient.")
    if column := dataset.attrs["label_column"]:
        lines.append(f"Classes, from '{column}': {class_counts(labels)}.")
    elif candidates := class_columns(data.annotations())[:_NAMED]:
        lines.append(f"No classes. --label could name: {', '.join(candidates)}.")
    else:
        lines.append("No classes.")
    lines += _patients(data)
    if column := dataset.attrs["batch_column"]:
        lines.append(f"Batches, from '{column}': {data.annotations()[column].nunique():,}.")
    if names := [item[0][:60] for item in data.skipped]:
        more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
        lines.append(f"Not taken as genes or samples: {', '.join(names[:_NAMED])}{more}.")
    return lines


def _patients(data: Expression) -> list[str]:
    patients, source = Counter(filter(None, data.dataset["patient"].to_numpy())), data.dataset.attrs["patients_from"]
    if not patients:
        return []
    several = sum(count > 1 for count in patients.values())
    # Such as LCS-039A and LCS-039B. Whether the last letter is the tissue's, only the user knows.
    stems = Counter(name[:-1] for name in patients if re.search(r"\d[-_ ]?[A-Za-z]$", name))
    if several or max(stems.values(), default=0) < 2:
        return [f"Patients, from {source}: {len(patients):,}, of whom {several:,} have several samples."]
    pair = " and ".join([name for name in patients if name[:-1] == stems.most_common(1)[0][0]][:2])
    return [
        f"No samples are paired, as {source} differs in all. If {pair} are one patient, "
        "give that column as --patient, with --patient-pattern '(.*).$'."
    ]


def _scale(data: Expression) -> list[str]:
    """Of the labelled samples, if there are any. An unclear scale stops an analysis, but not the import."""
    labelled = data.dataset["label"].to_numpy() != ""
    try:
        reading = reading_of(data, np.flatnonzero(labelled | ~labelled.any()))
    except UnclearScaleError as question:
        return [f"Scale: unclear, as {question}."]
    return [f"Scale: {DESCRIPTIONS[reading.scale]}.", *assumptions(reading)]

"""The stage `classify`: a model's calls on a new cohort, once the cohort has been checked against it."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from oncosift.ops.classification.accuracy import weighted_share
from oncosift.ops.expression.scales import Reading
from oncosift.pipelines.genes.cohort import patient_numbers
from oncosift.pipelines.genes.matching import Matched, Training, prepare_like
from oncosift.pipelines.genes.model import Model, model_name
from oncosift.pipelines.genes.reading import as_input_error, expression, read_matrix
from oncosift.pipelines.genes.settings import PredictSettings
from oncosift.pipelines.genes.single_cells import are_single_cells, summed_by_patient
from oncosift.pipelines.genes.train import model_recipe
from oncosift.pipelines.run import Outcome, Plan, Run, required
from oncosift.storage.digests import digest_values
from oncosift.storage.errors import InputError
from oncosift.storage.matrices.expression import Expression

TABLE = "tables/predictions.tsv"
UNCLASSIFIABLE = "unclassifiable"
_VERSION = 2
_LARGE_SHIFT = 0.75  # within-class standard deviations
_FEWEST_TO_RECENTRE = 10
_EXPLAINING = 5


def plan(run: Run) -> Plan:
    settings = required(run.genes.predict)
    data = read_matrix(run, settings.cohort, scale=settings.scale) if settings.cohort else run.once(expression)
    model = Model.open(settings.model) if settings.model else None
    identity = digest_values(model_recipe(run)) if model is None else model.dataset.attrs["identity"]
    if settings.model:
        run.inputs[str(settings.model)] = identity
    recipe = {
        "the model": identity,
        "the cohort": data.digest,
        "the prediction settings": digest_values(settings.model_dump(exclude={"model", "cohort"}), _VERSION),
    }
    return Plan(recipe, (TABLE,), partial(_predict, run, model, data, (settings.cohort or run.genes).matrix, settings))


def _predict(
    run: Run, model: Model | None, data: Expression, path: Path, settings: PredictSettings, outcome: Outcome
) -> None:
    model = model or Model.open(run.folder.path / model_name(run))
    if model.dataset.attrs["summed_cells"] and are_single_cells(data):
        data = summed_by_patient(data, path)
    matched = _matched(model, data, path, settings, outcome)
    present, new = ~matched.absent, model.preparation.filled(matched.values)
    is_mostly_missing = np.isnan(matched.values[:, present]).mean(axis=1) > 0.5
    if not model.steps:
        with as_input_error(path):
            model, new, present = model.migrated(present), new[:, present], present[present]
    summary = model.summary.of_genes(present)
    new[:, ~present] = model.summary.means[~present]  # which favours no class
    if settings.recentre:
        if len(new) < _FEWEST_TO_RECENTRE:
            raise InputError(f"{path}: recentring needs {_FEWEST_TO_RECENTRE} or more samples")
        new[:, present] = summary.recentred(new[:, present])
        outcome.findings.append(
            "Each gene was moved to its training mean and spread, which assumes a similar mix of classes."
        )
    check = summary.familiarity(new[:, present])
    outcome.findings += _about_the_shift(check.shift)
    with as_input_error(path):
        table = _calls(model, new)
    table.insert(0, "sample", data.dataset["sample"].to_numpy())
    table.insert(1, "predicted", table["best_class"].mask((check.distances > 1) | is_mostly_missing, UNCLASSIFIABLE))
    table.insert(4, "distance", check.distances)
    labels = data.dataset["label"].to_numpy()
    run.write_table(TABLE, table.assign(label=labels) if labels.any() else table)
    counts = table["predicted"].value_counts()
    outcome.findings.append(
        f"Classified {len(table):,} samples: {', '.join(f'{name} {count}' for name, count in counts.items())}."
    )
    outcome.findings += _accuracy(table, labels, patient_numbers(data.dataset["patient"].to_numpy()), model["class"])


def _matched(model: Model, data: Expression, path: Path, settings: PredictSettings, outcome: Outcome) -> Matched:
    """The cohort's values of the model's genes, if it has enough of them."""
    preparation, attributes = model.preparation, model.dataset.attrs
    if not attributes["named_genes"] and data.dataset.sizes["gene"] != attributes["matrix_genes"]:
        raise InputError(
            f"{path} has {data.dataset.sizes['gene']:,} genes; "
            f"the model's were {attributes['matrix_genes']:,}, without names"
        )
    training = Training(
        preparation,
        model["gene"],
        model["symbol"],
        attributes["named_genes"],
        Reading(preparation.scale, tuple(attributes["codes"]), attributes["missing_is_zero"]),
        knew_codes=bool(model.steps),
    )
    matched = prepare_like(training, data, path)
    outcome.findings += matched.notes
    absent = model["gene"][preparation.kept][matched.absent]
    outcome.excluded += [(gene, None, "missing gene", f"{path.name} lacks it") for gene in absent]
    lacks = f"lacks {len(absent):,} of the model's {len(matched.absent):,} genes, such as {', '.join(absent[:5])}"
    if matched.absent.mean() > settings.max_missing_genes:
        raise InputError(
            f"{path} {lacks}. At most {settings.max_missing_genes:.0%} may be missing; "
            f"train with --shared-with {path.name}, or map its probes with --symbols"
        )
    if len(absent):
        outcome.findings.append(f"The cohort {lacks}; these missing genes count for no class.")
    return matched


def _about_the_shift(shift: float) -> list[str]:
    if np.isnan(shift):
        return []
    if shift <= _LARGE_SHIFT:
        return [f"The cohort lies {shift:.2f} within-class standard deviations from the training set."]
    return [
        f"Do not trust these calls yet: the cohort has a batch shift of {shift:.1f} within-class standard deviations "
        "from the training set. Use --recentre if it has a similar mix of classes, or train with --transform rank."
    ]


def _calls(model: Model, new: np.ndarray) -> pd.DataFrame:
    chain, names = model.chain, model["class"]
    if "reducer" in model.steps:
        new = model.steps["reducer"].predictor("reducer", chain.reducer).transform(new)
    classifier = model.steps["classifier"].predictor("classifier", chain.classifier)
    best = classifier.predict(new)
    table = pd.DataFrame({"confidence": np.nan, "best_class": names[best]})
    if hasattr(classifier, "predict_proba"):
        shares = classifier.predict_proba(new)
        table = table.assign(confidence=shares[np.arange(len(best)), best]).join(
            pd.DataFrame(shares, columns="score_" + names)
        )
    if hasattr(classifier, "explain"):
        explanation, classes = classifier.explain(new), names[classifier.training_classes_]
        table = table.join(pd.DataFrame(explanation.residuals, columns="residual_" + names))
        samples = model["sample"] if "sample" in model.dataset else [f"#{k + 1}" for k in range(len(classes))]
        table["explained_by"] = [
            "; ".join(
                f"{samples[k]} ({classes[k]}) {code[k]:.3f}"
                for k in np.argsort(-code, kind="stable")[:_EXPLAINING]
                if code[k] > 0
            )
            for code in explanation.codes
        ]
    return table


def _accuracy(table: pd.DataFrame, labels: np.ndarray, patients: np.ndarray, classes: np.ndarray) -> list[str]:
    truth = pd.Series(labels, dtype=str).str.casefold()
    known = truth.isin([name.casefold() for name in classes]).to_numpy()
    lines = []
    if foreign := sorted({*labels[~known]} - {""}):
        lines.append(
            f"The model has no class {', '.join(foreign[:10])}, so those samples do not count in the accuracy."
        )
    if known.any():
        called, forced = (
            (table[column].str.casefold() == truth).to_numpy()[known] for column in ("predicted", "best_class")
        )
        share = weighted_share(called, patients[known])
        lines.append(
            f"Accuracy on the {known.sum():,} labelled samples is {share.value:.1%} "
            f"(95% interval {share.interval[0]:.1%} to {share.interval[1]:.1%})."
            + f" With the best class for unclassifiable ones it is {forced.mean():.1%}."
            * bool((forced != called).any())
        )
    return lines

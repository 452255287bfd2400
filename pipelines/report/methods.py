"""The methods paragraph, from the settings that the run really used, with its references."""

import tomllib
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2

from oncosift.pipelines.report.context import Context
from oncosift.pipelines.run import Outcome, required


class Methods(NamedTuple):
    paragraphs: list[str]
    references: list[str]


def methods(context: Context) -> Methods:
    templates, cited = files(__package__).joinpath("templates"), list[str]()
    references = tomllib.loads(templates.joinpath("references.toml").read_text("utf-8"))

    def cite(*keys: str) -> str:
        cited.extend(references[key] for key in keys if references[key] not in cited)
        return f"[{', '.join(str(cited.index(references[key]) + 1) for key in keys)}]"

    template = jinja2.Template(
        templates.joinpath("methods.txt.jinja").read_text("utf-8"), undefined=jinja2.StrictUndefined
    )
    study = context.run.study
    text = template.render(
        cite=cite, stages=context.stages, study=study, images=study.images, genes=study.genes, **_resolved(context)
    )
    return Methods([" ".join(paragraph.split()) for paragraph in text.split("¶") if paragraph.strip()], cited)


def _resolved(context: Context) -> dict[str, Any]:
    """What the study left to a model, a preset or the data."""
    run, stages, found = context.run, context.stages, dict[str, Any]()
    if "features" in stages:
        found["measured"] = run.results.attributes("features")
    if "train" in stages:
        found["folds"] = context.table("validation")["fold"].nunique()
    if {"network", "select", "differential", "factorize", "evaluate", "learn"} & {*stages}:
        from oncosift.pipelines.genes.cohort import all_samples, labelled_samples

        cohort = run.once(
            labelled_samples if {"select", "differential", "evaluate", "learn"} & {*stages} else all_samples
        )
        found |= {"cohort": cohort, "preparation": cohort.preparation}
        found["paired"] = len({*cohort.patients}) < len(cohort.rows)
        found["centred"] = {"select", "evaluate", "learn"} & {*stages} and cohort.batches_to_centre(
            Outcome()
        ) is not None
    if "differential" in stages:
        table = context.table("differential")
        found |= {"tests": {*table["test"]}, "differences": "difference" in table}
    if "select" in stages:
        from oncosift.pipelines.genes.select import method_of

        found["selection"] = method_of(required(run.genes.select))
    if "factorize" in stages:
        found["rank"] = context.table("ranks").query("chosen")["rank"].item()
    if "evaluate" in stages:
        found["evaluated"] = context.table("accuracy").to_dict("list")
    return found

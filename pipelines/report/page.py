"""Putting the page together."""

import base64
import hashlib
from dataclasses import dataclass, field
from importlib import import_module
from importlib.resources import files
from typing import Any

import jinja2

from oncosift.pipelines.report.context import Context
from oncosift.pipelines.report.methods import methods
from oncosift.pipelines.report.sections import SECTIONS, Section
from oncosift.pipelines.report.tables import PAGE_ROWS, PackedTable, pack
from oncosift.pipelines.run import Outcome

_TABLE_BYTES = 4_500_000  # of all tables, so that the page stays small enough to mail
_RESERVED_BYTES = 60_000  # for each table, however large the earlier ones
_MEDIA = {"svg": "image/svg+xml", "jpg": "image/jpeg"}


@dataclass
class Part:
    stage: str
    section: Section
    tables: list[PackedTable]
    figures: list[Any] = field(default_factory=list)
    hits: Any = None


def render(context: Context, record: dict[str, Any], outcomes: dict[str, Outcome]) -> tuple[str, dict[str, bytes]]:
    """The page, and its figures' files by their names. A run that failed gets no figures, so that it ends at once."""
    spare = _TABLE_BYTES

    def packed(name: str, caption: str) -> PackedTable:
        nonlocal spare
        table = pack(name, caption, context.shown(name), max(spare, _RESERVED_BYTES))
        spare -= len(table.packed) * 3 // 4
        return table

    written = {output for stage in record["stages"] for output in stage["outputs"]}
    parts = [
        Part(stage, own, [packed(*table) for table in own.tables.items() if f"tables/{table[0]}.tsv" in written])
        for stage, own in SECTIONS.items()
        if stage in context.stages
    ]
    figures = _draw(context, parts) if record["status"] == "complete" else []
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["embedded"] = _embedded
    script, style = (
        files(__package__).joinpath(f"templates/report.{kind}").read_text("utf-8") for kind in ("js", "css")
    )
    page = environment.get_template("report.html.jinja").render(
        run=record,
        findings=[(part.section.title, part.stage, outcomes[part.stage].findings) for part in parts],
        background=dict.fromkeys(
            line for stage, own in outcomes.items() for line in (own.notes if stage in SECTIONS else own.lines)
        ),
        parts=parts,
        excluded=packed("excluded", "Each item"),
        reasons=context.table("excluded")["reason"].value_counts().to_dict(),
        methods=methods(context),
        page_rows=PAGE_ROWS,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
    )
    return page, {figure.name: figure.content for figure in figures}


def _draw(context: Context, parts: list[Part]) -> list[Any]:
    drawing = [part for part in parts if part.section.charts or part.stage == "screen"]
    if not drawing:
        return []
    from oncosift.pipelines.report.figures import styled  # Matplotlib is slow to import

    with styled():
        for part in drawing:
            if part.stage == "screen":
                part.hits = import_module(f"{__package__}.hits").gallery(context)
            else:
                module, function = part.section.charts.split(".")
                part.figures = [*getattr(import_module(f"{__package__}.{module}"), function)(context)]
    return [figure for part in drawing for figure in (part.hits.figures() if part.hits else part.figures)]


def _embedded(figure: Any) -> str:
    return f"data:{_MEDIA[figure.name.rpartition('.')[2]]};base64,{base64.b64encode(figure.content).decode()}"

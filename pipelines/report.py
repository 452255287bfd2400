"""report.html: a run's findings, the top of each table, and what each stage cost."""

import csv
from collections.abc import Sequence
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2

_SHOWN_ROWS = 40


def render_report(record: dict[str, Any], folder: Path, tables: Sequence[str]) -> str:
    template = jinja2.Template(files(__package__).joinpath("report.html.jinja").read_text("utf-8"), autoescape=True)
    return template.render(run=record, tables={name: _top(folder / name) for name in tables}, shown=_SHOWN_ROWS)


def _top(path: Path) -> list[list[str]]:
    """The header, the rows to show, and one more if there are more."""
    with path.open("r", encoding="utf-8", newline="") as file:
        return list(islice(csv.reader(file, delimiter="\t"), _SHOWN_ROWS + 2))

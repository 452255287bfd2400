"""What every run leaves behind: run.json, the table of exclusions and the report."""

import json
import platform
import sys
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import pandas as pd

from oncosift.pipelines.report import render_report
from oncosift.pipelines.run import EXCLUDED_COLUMNS, Outcome, Run
from oncosift.storage.secrets import scrubbed
from oncosift.storage.stores.schema import FORMAT_VERSION
from oncosift.storage.tables.writing import tsv

LOG = "run.log"
_JSON, _REPORT, _EXCLUDED = "run.json", "report.html", "tables/excluded.tsv"
RECORD_FILES = (LOG, _JSON, _REPORT, _EXCLUDED)
_PACKAGES = (
    "oncosift",
    "dask",
    "distributed",
    "dask-ml",
    "zarr",
    "xarray",
    "numpy",
    "scipy",
    "scikit-learn",
    "numba",
)


@dataclass
class StageRecord:
    name: str
    outputs: tuple[str, ...]
    status: str = "running"
    seconds: float = 0.0
    peak_client_bytes: int | None = None
    peak_worker_bytes: int | None = None
    outcome: Outcome = field(default_factory=Outcome)


def write_record(run: Run, stages: list[StageRecord], started: float, status: str, error: str | None = None) -> None:
    record = {
        "status": status,
        "error": error,
        "command": ["oncosift", *sys.argv[1:]],
        "started": datetime.fromtimestamp(started, UTC).isoformat(timespec="seconds"),
        "seconds": round(time.time() - started, 3),
        "format_version": FORMAT_VERSION,
        "versions": {"python": platform.python_version(), **{name: version(name) for name in _PACKAGES}},
        "settings": run.study.model_dump(mode="json", exclude_none=True),
        "profile": run.engine.profile.model_dump(mode="json", exclude_unset=True),
        "inputs": run.inputs,
        "stages": [
            {name: value for name, value in vars(stage).items() if name != "outcome"}
            | {"findings": stage.outcome.findings, "excluded": len(stage.outcome.excluded)}
            for stage in stages
        ],
    }
    if status != "running":  # meanwhile the last run's report stays readable
        _write_report(run, stages, record)
    run.folder.write_text(_JSON, scrubbed(json.dumps(record, indent=2, ensure_ascii=False)) + "\n")


def _write_report(run: Run, stages: list[StageRecord], record: dict[str, Any]) -> None:
    excluded = [(stage.name, *item) for stage in stages for item in stage.outcome.excluded]
    table = pd.DataFrame(excluded, columns=EXCLUDED_COLUMNS).astype({"row": "Int64"})
    run.folder.write_text(_EXCLUDED, scrubbed(tsv(table.drop_duplicates(EXCLUDED_COLUMNS[1:]))))
    tables = [name for stage in stages if stage.status != "failed" for name in stage.outputs if name.endswith(".tsv")]
    run.folder.write_text(_REPORT, scrubbed(render_report(record, run.folder.path, [*tables, _EXCLUDED])))

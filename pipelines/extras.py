"""What a run writes only on request: Dask's performance report, and a snapshot of its results."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from oncosift.pipelines.record import LOG, RECORD_FILES, StageRecord
from oncosift.pipelines.run import Run

PERFORMANCE, SNAPSHOTS = "performance.html", "snapshots"


@contextmanager
def performance_report(run: Run, wanted: bool) -> Iterator[None]:
    if not wanted:
        yield
        return
    import distributed

    with tempfile.TemporaryDirectory() as scratch:
        report = distributed.performance_report(
            Path(scratch, PERFORMANCE), mode="inline"
        )  # else it loads scripts from the web
        with run.engine.client.as_current(), report:
            yield
        run.folder.write_text(PERFORMANCE, Path(scratch, PERFORMANCE).read_text("utf-8"))


def snapshot(run: Run, records: list[StageRecord]) -> None:
    """A copy of the tables and the report that no later run touches. `latest.txt` names it once it is whole."""
    folder, identity = run.folder, [run.folder.recall(f"stages/{record.name}")["recipe"] for record in records]
    if folder.recall(SNAPSHOTS) == identity and (folder.path / SNAPSHOTS / "latest.txt").exists():
        return
    name = datetime.now(UTC).strftime("%Y-%m-%dT%H%M%S.%fZ")
    outputs = [output for record in records for output in record.outputs if ".zarr" not in output]
    for file in {*outputs, *RECORD_FILES} - {LOG}:
        folder.write_text(f"{SNAPSHOTS}/{name}/{file}", (folder.path / file).read_bytes().decode())
    folder.write_text(f"{SNAPSHOTS}/latest.txt", f"{name}\n")
    folder.remember(SNAPSHOTS, identity)

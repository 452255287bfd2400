"""Runs a study's stages, and only those whose inputs, settings or algorithm have changed."""

import logging
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from oncosift.deploy.profile import Profile
from oncosift.pipelines.engine import Engine
from oncosift.pipelines.memory import take_peak
from oncosift.pipelines.record import LOG, RECORD_FILES, StageRecord, write_record
from oncosift.pipelines.run import RESULTS, Outcome, Plan, Run
from oncosift.pipelines.stages import named_stages
from oncosift.pipelines.study import Study
from oncosift.storage.errors import DamagedStoreError, InputError
from oncosift.storage.folder import OutputFolder

log = logging.getLogger("oncosift")


def run_study(study: Study, out: Path, profile: Profile) -> list[StageRecord]:
    with Engine(profile) as engine:
        run = Run(study, OutputFolder(out), engine)
        plans = _plans(run)
        with run.folder.locked():
            outputs = {_owned_name(name) for plan in plans.values() for name in plan.outputs}
            run.folder.claim([*outputs, *RECORD_FILES])
            records: list[StageRecord] = []
            with _recorded(run, records):
                for name, plan in plans.items():
                    records.append(StageRecord(name, plan.outputs))
                    _carry_out(run, plan, records[-1])
            return records


def dry_run(study: Study, out: Path, profile: Profile) -> dict[str, str | None]:
    """Why each stage would run, or None if it would not. The inputs are checked and nothing is written."""
    with Engine(profile) as engine:
        run = Run(study, OutputFolder(out), engine)
        return {name: _reason_to_run(run, name, plan) for name, plan in _plans(run).items()}


def _plans(run: Run) -> dict[str, Plan]:
    return {name: stage(run) for name, stage in named_stages(run.study)}


def _owned_name(output: str) -> str:
    """A group is owned through its store."""
    head = output.partition("/")[0]
    return head if head.endswith(".zarr") else output


def _reason_to_run(run: Run, name: str, plan: Plan) -> str | None:
    done = run.folder.recall(f"stages/{name}")
    if done is None:
        return "it has not been completed here"
    if changed := [part for part, digest in plan.recipe.items() if done["recipe"].get(part) != digest]:
        return f"changed: {', '.join(changed)}"
    if missing := [output for output in plan.outputs if not (run.folder.path / output).exists()]:
        return f"missing: {', '.join(missing)}"
    return None


def _carry_out(run: Run, plan: Plan, record: StageRecord) -> None:
    marker = f"stages/{record.name}"
    reason = _reason_to_run(run, record.name, plan)
    if reason is None:
        log.info("%s: up to date", record.name)
        record.status, record.outcome = "up to date", Outcome(**run.folder.recall(marker)["outcome"])
        return
    log.info("%s: running (%s)", record.name, reason)
    run.folder.remember(marker, None)
    started = time.monotonic()
    take_peak()
    try:
        plan.execute(record.outcome)
    finally:
        if (run.folder.path / RESULTS).exists() and any(output.startswith(RESULTS) for output in plan.outputs):
            run.results.close()
        record.seconds = round(time.monotonic() - started, 3)
    record.status, record.peak_client_bytes = "complete", take_peak()
    record.peak_worker_bytes = run.engine.take_worker_peak()
    run.folder.remember(marker, {"recipe": plan.recipe, "outcome": asdict(record.outcome)})
    log.info("%s: done in %.1f s", record.name, record.seconds)


@contextmanager
def _recorded(run: Run, records: list[StageRecord]) -> Iterator[None]:
    """However the run ends, its record says so. After a kill it still says "running"."""
    handler = logging.FileHandler(run.folder.path / LOG, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
    started = time.time()
    try:
        write_record(run, [], started, "running")
        yield
        write_record(run, records, started, "complete")
    except BaseException as error:
        log.debug("the run failed", exc_info=True)
        if isinstance(error, DamagedStoreError):
            _set_aside(run, records, error)
        elif not isinstance(error, InputError):
            error.add_note(f"The details are in {run.folder.path / LOG}.")
        write_record(run, records, started, "failed", str(error) or type(error).__name__)
        raise
    finally:
        log.removeHandler(handler)
        handler.close()


def _set_aside(run: Run, records: list[StageRecord], error: DamagedStoreError) -> None:
    """Let the next run remake a damaged group, if this run made it."""
    cached = error.group.is_relative_to(run.folder.private)
    if cached:
        shutil.rmtree(error.group, ignore_errors=True)
    makers = [
        record.name
        for record in records
        if any(error.group.is_relative_to(run.folder.path / output) for output in record.outputs)
    ]
    for name in makers:
        run.folder.remember(f"stages/{name}", None)
    if cached or makers:
        error.add_note("Run the same command again to remake it.")

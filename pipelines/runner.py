"""Runs a study's stages, and only those whose inputs, settings or algorithm have changed."""

import logging
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from oncosift.deploy.profile import Profile
from oncosift.deploy.sizing import check_profile
from oncosift.pipelines import extras
from oncosift.pipelines.engine import Engine
from oncosift.pipelines.integrity import TILES, damaged_outputs, set_aside
from oncosift.pipelines.memory import take_peak
from oncosift.pipelines.progress import Tally
from oncosift.pipelines.record import LOG, RECORD_FILES, StageRecord, write_record
from oncosift.pipelines.run import RESULTS, Cost, Outcome, Plan, Run
from oncosift.pipelines.stages import named_stages
from oncosift.pipelines.status import published
from oncosift.pipelines.study import Study
from oncosift.storage.errors import DamagedStoreError, InputError
from oncosift.storage.folder import OutputFolder

log = logging.getLogger("oncosift")


def run_study(
    study: Study, out: Path | str, profile: Profile, performance_report: bool = False, snapshot: bool = False
) -> list[StageRecord]:
    folder = OutputFolder(out)
    with Engine(profile, str(folder.path)) as engine:
        run = Run(study, folder, engine)
        plans = _plans(run)
        records: list[StageRecord] = []
        with folder.locked(), ExitStack() as stack:
            outputs = {_owned_name(name) for plan in plans.values() for name in plan.outputs}
            folder.claim(
                [*outputs, *RECORD_FILES, *[extras.PERFORMANCE] * performance_report, *[extras.SNAPSHOTS] * snapshot]
            )
            stack.enter_context(published(folder, engine, [*plans], records))
            with _recorded(run, records), extras.performance_report(run, performance_report):
                for name, plan in plans.items():
                    records.append(StageRecord(name, plan.outputs))
                    _carry_out(run, plan, records[-1])
            if snapshot:
                extras.snapshot(run, records)
        return records


def dry_run(study: Study, out: Path | str, profile: Profile) -> dict[str, tuple[str | None, Cost]]:
    """Why each stage would run, or None if it would not, and its cost. Inputs are checked; nothing is written."""
    with Engine(Profile()) as engine:
        run = Run(study, OutputFolder(out), engine)
        plans = _plans(run)
        check_profile(profile, engine.worker_bytes)
        return {name: (_reason_to_run(run, name, plan), plan.cost) for name, plan in plans.items()}


def _plans(run: Run) -> dict[str, Plan]:
    plans = {name: stage(run) for name, stage in named_stages(run.study)}
    run.engine.worker_bytes = max(plan.cost.worker_bytes for plan in plans.values())
    check_profile(run.engine.profile, run.engine.worker_bytes)
    return plans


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
    return next(map(str, damaged_outputs(run.folder, plan.outputs)), None)


def _carry_out(run: Run, plan: Plan, record: StageRecord) -> None:
    marker = f"stages/{record.name}"
    reason = _reason_to_run(run, record.name, plan)
    if reason is None:
        log.info("%s: up to date", record.name)
        record.status, record.outcome = "up to date", Outcome(**run.folder.recall(marker)["outcome"])
        return
    log.info("%s: running (%s)", record.name, reason)
    run.folder.remember(marker, None)
    for error in list(damaged_outputs(run.folder, [output for output in plan.outputs if output == TILES])):
        set_aside(run.folder, error)
    started, run.engine.tally = time.monotonic(), Tally()
    take_peak()
    try:
        plan.execute(record.outcome)
        if any(output.startswith(RESULTS) for output in plan.outputs):
            run.results.close()
    except BaseException:
        record.status = "failed"
        raise
    finally:
        record.seconds = round(time.monotonic() - started, 3)
    record.status, record.peak_client_bytes = "complete", take_peak()
    record.peak_worker_bytes = run.engine.take_worker_peak()
    run.folder.remember(marker, {"recipe": plan.recipe, "outputs": plan.outputs, "outcome": asdict(record.outcome)})
    log.info("%s: done in %.1f s", record.name, record.seconds)


@contextmanager
def _recorded(run: Run, records: list[StageRecord]) -> Iterator[None]:
    """However the run ends, its record says so. After a kill it still says "running"."""
    started = time.time()
    write_record(run, [], started, "running")
    try:
        yield
    except BaseException as error:
        if isinstance(error, DamagedStoreError):
            if set_aside(run.folder, error, [record.name for record in records]):
                error.add_note("Run the same command again to remake it.")
        elif not isinstance(error, InputError):
            error.add_note(f"The details are in {run.folder.path / LOG}.")
        with suppress(OSError):  # what stopped the run may stop this too
            write_record(run, records, started, "failed", str(error) or type(error).__name__)
        raise
    write_record(run, records, started, "complete")

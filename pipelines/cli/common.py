"""What all commands share: options, logging, exit codes, and the one path from settings to a run."""

import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click

from oncosift.storage.errors import DamagedStoreError, InputError

log = logging.getLogger("oncosift")
Command = TypeVar("Command", bound=Callable[..., Any])
INPUT = click.Path(exists=True, path_type=Path)


def options(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def run_options(default_out: str = "run") -> Callable[[Command], Command]:
    return options(
        click.option(
            "--out",
            type=click.Path(file_okay=False, path_type=Path),
            default=default_out,
            show_default=True,
            help="The output folder.",
        ),
        click.option(
            "--profile",
            default="local",
            show_default=True,
            help="local, a profile file, or a Dask scheduler's address.",
        ),
        click.option(
            "--workers",
            type=click.IntRange(1),
            help="Local workers.  [default: what the CPUs and memory allow]",
        ),
        click.option("--seed", type=click.IntRange(0), help="Seed of every random choice.  [default: 0]"),
    )


def given(**values: Any) -> dict[str, Any]:
    """The options that the user set, so that the study's own defaults apply to the rest."""
    return {name: value for name, value in values.items() if value is not None}


class _Stderr(logging.Handler):
    """Looks the stream up at each line, because a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


@contextmanager
def reporting() -> Iterator[None]:
    """Exit 2 for bad input and 1 for a failure. Tracebacks go to run.log only."""
    from oncosift.deploy.profile import ClusterError

    handler = _Stderr(logging.INFO)
    log.addHandler(handler)
    log.setLevel(logging.DEBUG)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        click.echo("Stopped. The same command carries on from here.", err=True)
        sys.exit(1)
    except Exception as error:
        expected = isinstance(error, InputError | DamagedStoreError | ClusterError | OSError)
        message = str(error) if expected else f"{type(error).__name__}: {error}"
        click.echo("\n".join([f"error: {message}", *getattr(error, "__notes__", [])]), err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        signal.signal(signal.SIGTERM, previous)
        log.removeHandler(handler)


def run_settings(
    values: dict[str, Any],
    out: Path,
    profile: str,
    workers: int | None,
    seed: int | None,
    source: Path | None = None,
    dry: bool = False,
) -> None:
    """Run the study that `values` describe, and print its findings."""
    from oncosift.deploy.profile import Profile
    from oncosift.pipelines.runner import dry_run, run_study
    from oncosift.pipelines.settings import read_yaml, validated
    from oncosift.pipelines.study import Study

    study = validated(Study, values | given(seed=seed), source)
    profile_file = None if profile == "local" or ":" in profile.rpartition("/")[2] else Path(profile)
    if profile_file:
        resources = read_yaml(profile_file)
    else:
        resources = {} if profile == "local" else {"kind": "scheduler", "address": profile}
    chosen = validated(Profile, resources | given(workers=workers), profile_file)
    if dry:
        for stage, reason in dry_run(study, out, chosen).items():
            click.echo(f"{stage}: " + ("up to date" if reason is None else f"would run ({reason})"))
        return
    records = run_study(study, out, chosen)
    click.echo("\n".join(dict.fromkeys(finding for record in records for finding in record.outcome.findings)))
    click.echo(f"Report: {out / 'report.html'}")

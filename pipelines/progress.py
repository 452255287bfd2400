"""Progress with the time left: a bar on a terminal, an occasional line in a log."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

log = logging.getLogger("oncosift")
_SECONDS_BETWEEN_LINES = 10

Advance = Callable[[int], None]


@dataclass
class Tally:
    label: str = ""
    total: int = 0
    done: int = 0
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds_left(self) -> int | None:
        return round((time.monotonic() - self.started) * (self.total - self.done) / self.done) if self.done else None


@contextmanager
def progress(tally: Tally) -> Iterator[Advance]:
    console = Console(stderr=True)
    columns = (TextColumn(tally.label), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("left"))
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task(tally.label, total=tally.total)
    last_line, lock = time.monotonic(), threading.Lock()

    def advance(steps: int) -> None:
        nonlocal last_line
        with lock:
            tally.done += steps
            bar.advance(task, steps)
            if bar.disable and 0 < tally.done < tally.total and time.monotonic() - last_line >= _SECONDS_BETWEEN_LINES:
                last_line, left = time.monotonic(), timedelta(seconds=tally.seconds_left or 0)
                log.info("%s: %d of %d, %s left", tally.label, tally.done, tally.total, left)

    if bar.disable:
        yield advance
    else:
        with bar:
            yield advance

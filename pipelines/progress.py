"""Progress with the time left: a bar on a terminal, an occasional line in a log."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

log = logging.getLogger("oncosift")
_SECONDS_BETWEEN_LINES = 10

Advance = Callable[[int], None]


@contextmanager
def progress(label: str, total: int) -> Iterator[Advance]:
    console = Console(stderr=True)
    columns = (
        TextColumn(label),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
    )
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task(label, total=total)
    started = last_line = time.monotonic()
    lock = threading.Lock()

    def advance(steps: int) -> None:
        nonlocal last_line
        with lock:
            bar.advance(task, steps)
            now, done = time.monotonic(), int(bar.tasks[0].completed)
            if bar.disable and 0 < done < total and now - last_line >= _SECONDS_BETWEEN_LINES:
                last_line = now
                left = timedelta(seconds=round((now - started) * (total - done) / done))
                log.info("%s: %d of %d, %s left", label, done, total, left)

    if bar.disable:
        yield advance
    else:
        with bar:
            yield advance

"""The peak resident memory of this process, stage by stage."""

import threading
import time
from functools import cache

import psutil

_SAMPLE_SECONDS = 0.05


class _Watcher:
    def __init__(self) -> None:
        self.process = psutil.Process()
        self.peak = 0
        threading.Thread(target=self._watch, name="memory", daemon=True).start()

    def sample(self) -> None:
        self.peak = max(self.peak, self.process.memory_info().rss)

    def _watch(self) -> None:
        while True:
            time.sleep(_SAMPLE_SECONDS)
            self.sample()


_watcher = cache(_Watcher)


def take_peak() -> int:
    """The most bytes held since the last call. The system's own peak cannot be reset portably."""
    watcher = _watcher()
    watcher.sample()
    peak, watcher.peak = watcher.peak, 0
    return peak

"""Where tasks run. The cluster starts when the first one needs it, so a small or finished job has none."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import dask.system
from threadpoolctl import threadpool_limits

from oncosift.deploy.profile import Profile
from oncosift.pipelines.memory import take_peak
from oncosift.pipelines.progress import Advance, progress

if TYPE_CHECKING:
    from distributed import Client, Future

log = logging.getLogger("oncosift")
Item = TypeVar("Item")
Result = TypeVar("Result")


def _prepare_worker() -> None:
    threadpool_limits(1)
    take_peak()


class Engine(ExitStack):
    def __init__(self, profile: Profile) -> None:
        super().__init__()
        self.profile = profile

    @cached_property
    def client(self) -> "Client":
        from oncosift.deploy.connect import connect

        client = self.enter_context(connect(self.profile))
        client.run(_prepare_worker)
        log.info("%d workers; dashboard at %s", len(client.nthreads()), client.dashboard_link)
        return client

    @property
    def is_local(self) -> bool:
        return self.profile.kind == "local"

    @property
    def slots(self) -> int:
        """How many tasks run at once."""
        return max(sum(self.client.nthreads().values()), 1)

    def map(
        self,
        label: str,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        steps: Sequence[int] | None = None,
        light: bool = False,
    ) -> list[Result]:
        """`steps` is each item's share of the progress bar. Light work stays in this process."""
        steps = [1] * len(items) if steps is None else steps
        with progress(label, sum(steps)) as advance:
            if not light and items:
                futures = self.client.map(function, items, key=label.replace(" ", "_"), pure=False)
                return self.gather(futures, advance, steps)
            results = []
            with threadpool_limits(1), ThreadPoolExecutor(self.profile.workers or dask.system.CPU_COUNT) as pool:
                for result, step in zip(pool.map(function, items), steps, strict=True):
                    results.append(result)
                    advance(step)
            return results

    def wait(self, futures: Sequence["Future"], advance: Advance, steps: Sequence[int] | None = None) -> None:
        """The first failure is raised at once: a failed task never becomes an empty result."""
        from distributed import as_completed

        share = dict(zip((future.key for future in futures), steps or [1] * len(futures), strict=True))
        for future in as_completed(futures, loop=self.client.loop):
            if future.status != "finished":
                future.result()
            advance(share[future.key])

    def gather(self, futures: Sequence["Future"], advance: Advance, steps: Sequence[int] | None = None) -> list[Any]:
        self.wait(futures, advance, steps)
        return list(self.client.gather(list(futures)))

    def take_worker_peak(self) -> int | None:
        """The most memory that any worker has held since the last call."""
        return max(self.client.run(take_peak).values(), default=0) if "client" in vars(self) else None

"""What the stages of one run share, and what a stage is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import pandas as pd

from oncosift.pipelines.engine import Engine
from oncosift.pipelines.study import Study
from oncosift.storage.folder import OutputFolder
from oncosift.storage.stores.store import Store
from oncosift.storage.tables.writing import tsv

RESULTS = "results.zarr"
EXCLUDED_COLUMNS = ("stage", "item", "row", "reason", "detail")
Value = TypeVar("Value")


@dataclass
class Run:
    study: Study
    folder: OutputFolder
    engine: Engine
    inputs: dict[str, str] = field(default_factory=dict)  # path -> content digest
    _shared: dict[Any, Any] = field(default_factory=dict)

    def once(self, make: Callable[["Run"], Value]) -> Value:
        """Something that several stages need, such as a parsed input."""
        if make not in self._shared:
            self._shared[make] = make(self)
        return self._shared[make]

    @property
    def results(self) -> Store:
        return self.once(_results)

    @property
    def cache(self) -> Store:
        return self.once(_cache)

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        self.folder.write_text(name, tsv(table))


def _results(run: Run) -> Store:
    return Store.create(run.folder.path / RESULTS, "results")


def _cache(run: Run) -> Store:
    return Store.create(run.folder.private / "cache.zarr", "cache")


@dataclass
class Outcome:
    """What a stage has to say. It is kept, so that a stage that need not run again still says it."""

    findings: list[str] = field(default_factory=list)
    excluded: list[tuple[str, int | None, str, str]] = field(default_factory=list)  # item, row, reason, detail


@dataclass(frozen=True)
class Plan:
    """`recipe` has a digest for each thing that the outputs depend on, under a name fit for a log line."""

    recipe: dict[str, str]
    outputs: tuple[str, ...]
    execute: Callable[[Outcome], None]


# A stage reads and checks its inputs, and writes nothing until its plan is executed.
Stage = Callable[[Run], Plan]

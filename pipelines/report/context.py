"""What the parts of a report draw on."""

from dataclasses import dataclass, field

import pandas as pd

from oncosift.pipelines.run import Run
from oncosift.storage.images.annotations import COLUMNS
from oncosift.storage.tables.written import read_written


@dataclass
class Context:
    run: Run
    stages: list[str]  # those whose outputs are there
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = read_written(self.run.folder.path / f"tables/{name}.tsv")
        return self._tables[name]

    def shown(self, name: str) -> pd.DataFrame:
        """A table for the page, which is passed on: without the sheet's columns that the analysis does not use."""
        table = self.table(name)
        if name != "locations":
            return table
        from_the_sheet = table.columns[: table.columns.get_loc("predicted")]
        return table.drop(columns=from_the_sheet.difference(COLUMNS))

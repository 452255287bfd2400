"""What a series matrix holds, found without keeping its values."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from oncosift.storage.fetching.packed import text_lines
from oncosift.storage.tables.delimited import split

_FIELDS = ("!Series_type", "!Series_supplementary_file", "!Series_relation", "!Sample_platform_id")


@dataclass(frozen=True)
class Series:
    platform: str  # empty if it is not stated
    samples: int
    rows: int
    sequenced: bool
    supplements: list[str]
    parts: list[str]  # the series that this one gathers


def read_series(path: Path) -> Series:
    """Reads to the end, so that a file which is cut short is a ValueError."""
    fields: dict[str, list[str]] = defaultdict(list)
    table_lines, samples, begun, ended = 0, 0, False, False
    for line in text_lines(path, gzipped=True):
        if line.startswith("!series_matrix_table_"):
            begun, ended = True, begun
        elif begun and not ended and line:
            samples = samples if table_lines else line.count("\t")
            table_lines += 1
        elif line.startswith(_FIELDS):
            name, *cells = split(line, "\t")
            fields[name] += cells
    if not ended:
        raise ValueError("it is cut short, or no series matrix")
    kinds, supplements, relations, platforms = (fields[name] for name in _FIELDS)
    return Series(
        platform=next((name for name in platforms if re.fullmatch("GPL[0-9]{1,9}", name)), ""),
        samples=samples,
        rows=max(table_lines - 1, 0),
        sequenced=any("sequencing" in kind for kind in kinds),
        supplements=[address for address in supplements if re.fullmatch(r"\w+://[!-~]+", address, re.ASCII)],
        parts=re.findall("SuperSeries of: (GSE[0-9]+)", " ".join(relations)),
    )

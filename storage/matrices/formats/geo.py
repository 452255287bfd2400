"""A series matrix of the Gene Expression Omnibus."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.delimited import Line, find_layout, read_grid, split
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix

_FIELDS = {"!Sample_title": "title", "!Sample_source_name_ch1": "source_name", "!Sample_description": "description"}


def recognises(lines: list[Line]) -> bool:
    return any(line.lstrip('"').startswith(("!Series_", "!Sample_")) for _, line in lines[:5])


def read(path: Path, lines: list[Line], hints: Hints) -> Matrix:
    begin, end = (
        next((place for place, (_, line) in enumerate(lines) if f"!series_matrix_table_{mark}" in line[:40]), None)
        for mark in ("begin", "end")
    )
    if begin is None or end is None:
        raise InputError(f"{path} lacks the line that ends a series matrix's table; it is truncated, or a SOFT file")
    if end - begin <= 2:
        files = [
            line.split()[-1].strip('"').rpartition("/")[2] for _, line in lines if "Series_supplementary_file" in line
        ]
        raise InputError(
            f"{path}: the series matrix's table has no rows. GEO keeps the values of most sequencing series in "
            "supplementary files, so import one of those" + f": {', '.join(files)}" * bool(files)
        )
    known = Known(name_column=0)
    layout = find_layout(path, lines[begin + 1 : end], True, known.skipped)
    matrix = interpret(read_grid(path, layout), replace(hints, genes_in="rows"), known)
    described = _samples([split(line, layout.separator) for _, line in lines[:begin]])
    matrix.samples = described.reindex(matrix.samples.index).fillna("")
    return matrix


def _samples(rows: list[list[str]]) -> pd.DataFrame:
    """A characteristic is `key: value`, and one line can hold different keys for different samples."""
    accessions = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), [])
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    for field, *cells in rows:
        for accession, cell in zip(accessions, cells, strict=False):
            if field.startswith("!Sample_characteristics") and cell:
                key, value = cell.split(":", 1) if ":" in cell else ("characteristics", cell)
                key = key.strip() + " (channel 2)" * field.endswith("ch2")
                columns[spellings.setdefault(key.casefold(), key)].setdefault(accession, value.strip())
            elif field in _FIELDS:
                columns[_FIELDS[field]].setdefault(accession, cell.strip())
    return pd.DataFrame(columns, dtype=str)

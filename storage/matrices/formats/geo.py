"""The Gene Expression Omnibus's series matrices and DataSets (GDS), and the sample tables in them."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import pandas as pd

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.design import sole_class_column
from oncosift.storage.matrices.grid import find_layout, read_grid
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix
from oncosift.storage.tables.delimited import DelimitedText, find_separator, split

ACCESSION = "geo_accession"
_SAMPLE_FIELD = re.compile(r"!Sample_(\w+?)(?:_ch(\d))?", re.I)
_ALWAYS_KEPT = ("title", "source_name", "description")
_ADMINISTRATIVE = ("contact_", "status", "submission_date", "last_update_date", "data_row_count", ACCESSION)
_PACKED = re.compile(r"\s*;\s*(?=[^;:]{1,40}:)")
# GEO calls any single-channel signal a count.
_VALUE_TYPES = {"count": "linear", "transformed count": "log2", "log10 ratio": "log10", "log e ratio": "ln"}


def recognises(text: DelimitedText) -> bool:
    starts = ("!Series_", "!Sample_", "^DATABASE", "^DATASET", "^SERIES", "^SAMPLE", "^PLATFORM")
    return any(line.text.lstrip('"').startswith(starts) for line in text.top_lines[:5])


def read(text: DelimitedText, hints: Hints) -> Matrix:
    kind, path = _kind(text), text.path
    begin, end = text.find(f"!{kind}_table_begin"), text.find(f"!{kind}_table_end")
    if begin is None or end is None:
        raise InputError(f"{path} lacks the line that ends its table; it is truncated")
    table = text.after(begin).before(end)
    if len(table.top) < 2:
        lines = [line.text for line in text.lines() if "Series_supplementary_file" in line.text]
        files = ", ".join(line.split()[-1].strip('"').rpartition("/")[2] for line in lines) or "one of those"
        raise InputError(
            f"{path}: the series matrix's table has no rows. GEO keeps the values of most sequencing series in "
            f"supplementary files, so import {files}, with this file as --samples"
        )
    grid = read_grid(table, find_layout(table, has_header=True))
    described = sample_table(text).set_index(ACCESSION)
    known = Known(name_column=0)
    if kind == "dataset":
        samples = frozenset(place for place, header in enumerate(grid.headers or []) if header.startswith("GSM"))
        known = Known(0, frozenset(range(len(grid.values))) - samples, sample_columns=samples)
    matrix = interpret(grid, replace(hints, genes_in="rows"), known)
    matrix.samples = described.reindex(matrix.samples.index).fillna("")
    matrix.label_column = sole_class_column(matrix.samples)
    if stated := text.before(begin).find("!dataset_value_type"):
        matrix.scale_hint = _VALUE_TYPES.get(stated.text.partition("=")[2].strip(' \t;,"'))
    elif (processing := text.before(begin).find("!Sample_data_processing")) and {
        *re.findall(r"log[ (]*(?:base )?(10|2)", processing.text, re.I)
    } == {"10"}:
        matrix.scale_hint = "log10"
    return matrix


def _kind(text: DelimitedText) -> str:
    if not any(line.text.lstrip('"').startswith("^") for line in text.top_lines[:5]):
        return "series_matrix"
    if text.find("^DATASET") is None:
        raise InputError(
            f"{text.path} is GEO's SOFT file of a series, a sample or a platform, which is not read; "
            "give the series matrix, which `oncosift fetch geo` downloads"
        )
    return "dataset"


def sample_table(text: DelimitedText) -> pd.DataFrame:
    """A row for each sample, with its accession and all that is said about it."""
    kind = _kind(text)
    begin = text.find(f"!{kind}_table_begin")
    lines = [line.text for line in (text.before(begin) if begin else text).lines()]
    columns = _from_subsets(lines) if kind == "dataset" else _from_fields(lines)
    return pd.DataFrame(columns, dtype=str).fillna("").reset_index(names=ACCESSION)


def _from_subsets(lines: list[str]) -> dict[str, dict[str, str]]:
    subsets: list[dict[str, str]] = [{}]
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for line in lines:
        key, _, value = (part.strip(' \t;,"') for part in line.partition("="))
        if key == "^SUBSET":
            subsets.append({})
        elif key.startswith("#GSM"):  # `Value for GSM1: its title; src: its source`
            columns["title"][key[1:]] = value.partition(": ")[2].partition("; src:")[0]
        subsets[-1][key] = value
    for subset in subsets[1:]:
        for accession in re.findall(r"GSM\d+", subset.get("!subset_sample_id", "")):
            columns[subset.get("!subset_type", "subset")][accession] = subset.get("!subset_description", "")
    return columns


def _from_fields(lines: list[str]) -> dict[str, dict[str, str]]:
    """A characteristic is `key: value` or a bare value, and one line can hold different keys for different samples.

    A key that a sample has twice gives the columns `key` and `key 2`.
    """
    lines = [line for line in lines if line.lstrip('"').startswith("!Sample_")]
    separator = find_separator([line.replace("!", "", 1) for line in lines])
    rows = [split(line, separator) for line in lines]
    accessions = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), [])
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    spellings: dict[str, str] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for header, *cells in rows:
        match = _SAMPLE_FIELD.fullmatch(header.strip())
        if match is None or match[1].startswith(_ADMINISTRATIVE):
            continue
        field, channel = match[1], "" if match[2] in (None, "1") else f" (channel {match[2]})"
        if field not in (*_ALWAYS_KEPT, "characteristics") and len({*cells}) < 2:
            continue
        for accession, cell in zip(accessions, cells, strict=False):
            for key, value in _pairs(field, cell.strip()):
                seen[accession, (name := key + channel).casefold()] += 1
                if (count := seen[accession, name.casefold()]) > 1:
                    name = f"{name} {count}"
                columns[spellings.setdefault(name.casefold(), name)][accession] = value
    return columns


def _pairs(field: str, cell: str) -> list[tuple[str, str]]:
    if field != "characteristics" or ":" not in cell:
        return [(field, cell)] if cell else []
    parts = (part.partition(":") for part in _PACKED.split(cell))
    return [(key.strip(), value.strip()) if colon else (field, key) for key, colon, value in parts]

"""Tables with several columns for each sample, of which one quantity is the measurement.

The quantity is part of the header (`LFQ intensity A`, `A.AVG_Signal`), stands in a second header row (Firehose), or
is the whole header, in a file of one sample (`NumReads`).
"""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.grid import Grid
from oncosift.storage.matrices.matrix import Hints
from oncosift.storage.matrices.vocabulary import is_no_sample, sample_key, word

# Each with the kind of its values, the most useful first.
MEASUREMENTS = {
    **dict.fromkeys(("NumReads", "est_counts", "expected_count", "unstranded", "read_count", "raw_count"), "counts"),
    **dict.fromkeys(("raw_counts", "read_counts", "counts", "count", "stranded_first", "stranded_second"), "counts"),
    **dict.fromkeys(("MaxLFQ Intensity", "LFQ intensity", "Reporter intensity corrected"), "mass-spec"),
    **dict.fromkeys(("Reporter intensity", "Intensity", "iBAQ", "PG.Quantity", "Unique Intensity"), "mass-spec"),
    **dict.fromkeys(("Total Intensity", "MaxLFQ Unique Intensity", "MaxLFQ Total Intensity", "Top3"), "mass-spec"),
    **dict.fromkeys(("AVG_Beta", "Beta_value"), "proportion"),
    **dict.fromkeys(("AVG_Signal", "Signal"), "linear"),
    **dict.fromkeys(("TPM", "tpm_unstranded", "FPKM", "fpkm_unstranded", "fpkm_uq_unstranded", "RPKM", "CPM"), "tpm"),
    **dict.fromkeys(("reads_per_million_miRNA_mapped", "scaled_estimate", "normalized_count"), "tpm"),
}
_AUXILIARY = (
    *("Detection Pval", "Detection Pvalue", "Detection", "Pval", "Pvalue", "BEAD_STDERR", "BEAD_STDEV", "Avg_NBEADS"),
    *("NARRAYS", "ARRAY_STDEV", "MIN_Signal", "MAX_Signal", "ABS_CALL", "cross-mapped", "median_length_normalized"),
    *("Peptides", "Razor + unique peptides", "Unique peptides", "Sequence coverage", "Identification type"),
    *("MS/MS count", "Reporter intensity count", "Spectral Count", "Unique Spectral Count", "Total Spectral Count"),
)
_OF_ONE_SAMPLE = {"NumReads", "est_counts", "expected_count", "unstranded"}
_OF_ONE_PROGRAM = {*_OF_ONE_SAMPLE, "MaxLFQ Intensity", "LFQ intensity", "Reporter intensity corrected", "AVG_Signal"}
_NO_SAMPLES = ("combined", "peptides", "total", "conflo", "confhi", "status")
_BY_WORD = {word(name): name for name in (*MEASUREMENTS, *_AUXILIARY)}
_ANY = "|".join(r"[\W_]*".join(re.findall(r"[^\W_]+", name)) for name in sorted(_BY_WORD.values(), key=len)[::-1])
_BEFORE = re.compile(rf"(?P<quantity>{_ANY})[\W_]+(?P<sample>.+)", re.I)
_AFTER = re.compile(rf"(?P<sample>.+?)[\W_]+(?P<quantity>{_ANY})", re.I)
_DETECTION = re.compile(r".*detection(p|pval|pvalue|score)\d*|detection\d*|(pval|pvalue)\d+")
_MENTION = re.compile(_ANY, re.I)


@dataclass(frozen=True)
class Choice:
    quantity: str
    samples: dict[int, str]  # by column; the name is empty in a file of one sample
    others: frozenset[int]  # the samples' other columns
    header_rows: int = 0  # of the grid, that belong to the header

    @property
    def scale(self) -> str | None:
        return MEASUREMENTS.get(self.quantity)


def detection_columns(headers: list[str]) -> frozenset[int]:
    """Illumina's p-values, which often follow their sample without naming it."""
    return frozenset(place for place, header in enumerate(headers) if _DETECTION.fullmatch(word(header)))


def choose_quantity(grid: Grid, banner: list[str] | None, hints: Hints) -> Choice | None:
    """The measured columns of a table that names quantities, or None for any other table."""
    if grid.headers is None:
        return None
    if banner is not None and (columns := _from_two_rows(banner, grid.headers)):
        return _chosen(grid, columns, hints)
    if np.isnan(grid.values[:, 0]).all() and (columns := _from_two_rows(grid.headers, grid.row(0).tolist())):
        return _chosen(grid, columns, hints, header_rows=1)
    if not _MENTION.search("\t".join(grid.headers)):
        return None
    columns = _from_headers(grid.headers if not grid.is_text[0].any() else ["", *grid.headers[1:]])
    if not _are_quantities(columns, grid, hints):
        return None
    return _chosen(grid, columns, hints, keep_headers=len(columns) == 1)


def _are_quantities(columns: dict[str, dict[int, str]], grid: Grid, hints: Hints) -> bool:
    """A sample may be called `high intensity`, and a gene `TPM`. Quantities cover the table, or repeat its samples."""
    headers, measured = grid.headers or [], [places for name, places in columns.items() if name in MEASUREMENTS]
    if not measured:
        return False
    numeric = [place for place in range(1, len(headers)) if not np.isnan(grid.values[place, :200]).all()]
    others = {*numeric}.difference(*columns.values())
    if sum(sample_key(headers[place]) in hints.sample_names for place in others) > 1:
        return False
    unexplained = [place for place in others if not is_no_sample(headers[place])]
    if not unexplained or columns.keys() & _OF_ONE_PROGRAM:
        return True
    names = {*max(measured, key=len).values()}
    repeated = sum(len(names & {*places.values()}) > len(names) / 2 for places in columns.values()) > 1
    return repeated and len(unexplained) <= 2 + 10 * (len(names) - 1)


def _from_headers(headers: list[str]) -> dict[str, dict[int, str]]:
    """For each quantity, its columns and their samples. Beside samples, a quantity without one is their total."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for place, header in enumerate(headers):
        if word(header) in _BY_WORD:
            columns[_BY_WORD[word(header)]][place] = ""
        elif matches := [match for pattern in (_BEFORE, _AFTER) if (match := pattern.fullmatch(header))]:
            match = max(matches, key=lambda match: len(match["quantity"]))
            if word(match["sample"]) not in _NO_SAMPLES:
                columns[_BY_WORD[word(match["quantity"])]][place] = match["sample"]
    is_one_sample = any("" in columns[quantity].values() for quantity in columns.keys() & _OF_ONE_SAMPLE) or not any(
        name for quantity in columns.keys() & MEASUREMENTS for name in columns[quantity].values()
    )
    kept = {
        quantity: {place: name for place, name in places.items() if (name == "") == is_one_sample}
        for quantity, places in columns.items()
    }
    return {quantity: places for quantity, places in kept.items() if places}


def _from_two_rows(samples: list[str], quantities: list[str]) -> dict[str, dict[int, str]]:
    """Empty unless the lower row names a measurement, or the same few things under each sample."""
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    sample = ""
    for place, (above, below) in enumerate(zip(samples, quantities, strict=False)):
        sample = above.strip() or sample  # a merged cell
        if place and sample:
            columns[_BY_WORD.get(word(below), below)][place] = sample
    widest = max(map(len, columns.values()), default=0)
    names = {name for places in columns.values() for name in places.values()}
    once_each = all(len({*places.values()}) == len(places) for places in columns.values())
    repeats = (
        len(columns) > 1 and widest == len(names) > 1 and all(len(places) == widest for places in columns.values())
    )
    under_header = bool(samples[0].strip()) and all(samples[1:])  # merged cells over `1 2 3` are classes, not samples
    return columns if once_each and (columns.keys() & MEASUREMENTS or (repeats and under_header)) else {}


def _chosen(
    grid: Grid, columns: dict[str, dict[int, str]], hints: Hints, header_rows: int = 0, keep_headers: bool = False
) -> Choice:
    """By the sample table's names, by `--layer`, or else the most useful quantity."""
    headers = grid.headers or []

    def listed(names: list[str]) -> int:
        return sum(sample_key(name) in hints.sample_names for name in names)

    by_header = {quantity: listed([headers[place] for place in places]) for quantity, places in columns.items()}
    usable = [quantity for quantity, places in columns.items() if not np.isnan(grid.values[[*places]]).all()]
    options = [quantity for quantity in MEASUREMENTS if quantity in usable]
    if asked := [quantity for quantity in usable if word(quantity) == word(hints.layer or "?")]:
        quantity = asked[0]
    elif not header_rows and max(by_header.values()) > 1:
        quantity = max([*options, *columns], key=by_header.__getitem__)
    elif options and (hints.layer is None or grid.path.suffix.lower().startswith((".xls", ".ods"))):
        quantity = options[0]
    else:
        raise InputError(f"{grid.path} has the quantities {', '.join(usable)}; name one with --layer")
    samples = columns[quantity]
    short = listed([*samples.values()])
    if not header_rows and all(samples.values()) and (by_header[quantity] > short or (keep_headers and not short)):
        samples = {place: headers[place] for place in samples}
    others = frozenset(place for places in columns.values() for place in places) - {*samples}
    return Choice(quantity, samples, others, header_rows)

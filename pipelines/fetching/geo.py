"""`fetch geo`: a series' matrices, their sample tables and platforms' symbols, and the commands that import them."""

import logging
import shlex
from itertools import takewhile
from pathlib import Path

from oncosift.pipelines.fetching.record import RECORD, write_record
from oncosift.storage.errors import InputError
from oncosift.storage.fetching.downloads import download_folder
from oncosift.storage.fetching.errors import FetchError
from oncosift.storage.fetching.geo.series import Series
from oncosift.storage.fetching.geo.site import GeoSite, accession
from oncosift.storage.fetching.packed import text_lines
from oncosift.storage.folder import OutputFolder
from oncosift.storage.matrices.formats.geo import sample_table
from oncosift.storage.secrets import scrubbed
from oncosift.storage.tables.delimited import DelimitedText
from oncosift.storage.tables.writing import tsv

log = logging.getLogger("oncosift")


def fetch_geo(typed: str, platform: str | None, mirror: str | None, out: str | None) -> list[str]:
    """Returns the lines to print."""
    series = accession(typed, "GSE")
    platform, out = platform and accession(platform, "GPL"), out or series
    with download_folder(out) as folder:
        site = GeoSite(folder, mirror)
        folder.claim([RECORD])
        matrices = _matrices(site, series, platform)
        tables = {name: _write_samples(folder, name) for name in matrices}
        empty = [
            f"{name} has no rows. {_why_empty(matrix, f'{out}/{tables[name]}')}"
            for name, matrix in matrices.items()
            if not matrix.rows
        ]
        if len(empty) == len(matrices):
            raise InputError("\n".join(empty))
        lines, addresses = [], {name: site.matrix_address(series, name) for name in matrices}
        for name, matrix in matrices.items():
            if not matrix.rows:
                continue
            try:
                table, note = _symbols(site, folder, matrix.platform, addresses)
            except FetchError as error:
                error.add_note(f"The matrix has arrived. Without symbols: {_command(out, name, None)}")
                raise
            lines += [
                f"{name}: {matrix.samples:,} samples, {matrix.rows:,} probes; {note}. "
                f"{tables[name]} has the samples' labels. To import it:",
                f"  {_command(out, name, table)}",
            ]
        files = {name: scrubbed(address) for name, address in addresses.items()}
        write_record(folder, source="NCBI Gene Expression Omnibus", series=series, files=files)
    return [*empty, *lines]


def _matrices(site: GeoSite, series: str, platform: str | None) -> dict[str, Series]:
    """The matrix of a series with one platform does not have it in its name."""
    names, matrices = site.matrix_names(series), {}
    for name in names:
        if not platform or "-GPL" not in name or f"-{platform}_" in name:
            log.info("Getting %s", name)
            matrices[name] = site.matrix(series, name)
    wanted = {name: matrix for name, matrix in matrices.items() if platform in (None, matrix.platform)}
    if not wanted:
        others = [matrix.platform for matrix in matrices.values()] or names
        raise InputError(f"{series} has no matrix for {platform}, only: {', '.join(others)}")
    return wanted


def _write_samples(folder: OutputFolder, matrix: str) -> str:
    """The series' sample table, to read, to edit, or to give as `--samples`. Returns its name."""
    name, path = matrix.removesuffix(".txt.gz").replace("_series_matrix", "") + "_samples.tsv", folder.path / matrix
    if not (folder.path / name).exists():  # it may have been edited
        preamble = takewhile(lambda line: not line.startswith("!series_matrix_table"), text_lines(path, gzipped=True))
        folder.claim([name])
        folder.write_bytes(name, tsv(sample_table(DelimitedText.of(path, "\n".join(preamble).encode()))))
    return name


def _symbols(site: GeoSite, folder: OutputFolder, platform: str, addresses: dict[str, str]) -> tuple[str | None, str]:
    """The name of the table of symbols, if there is one, and a note on it. Its source joins `addresses`."""
    if not platform:
        return None, "it names no platform, so the probes keep their names"
    log.info("Getting the symbols of %s", platform)
    if not (found := site.symbols(platform)):
        return None, f"GEO has no symbols for {platform}, so the probes keep their names"
    name = f"{platform}_symbols.tsv"
    symbols, addresses[name] = found
    folder.claim([name])
    folder.write_bytes(name, tsv(symbols))
    return name, f"{platform} has symbols for {len(symbols):,} probes"


def _command(out: str, matrix: str, symbols: str | None) -> str:
    folder = str(Path(out).expanduser())  # quotes would keep the shell from doing it
    folder = "./" * folder.startswith("-") + folder
    words = [f"{folder}/{matrix}", *["--symbols", f"{folder}/{symbols}"] * bool(symbols)]
    run = matrix.removesuffix(".txt.gz").replace("_series_matrix", "")
    return shlex.join(["oncosift", "genes", "import", *words, "--out", f"{folder}/{run}-run"])


def _why_empty(matrix: Series, samples: str) -> str:
    cause = (
        "It is a sequencing series, whose values GEO keeps in supplementary files, not in the matrix."
        if matrix.sequenced
        else "Its submitters gave no table of values."
    )
    files = [
        f"Save one of these, and give it to `oncosift genes import` with --samples {samples}:",
        *matrix.supplements,
    ]
    parts = f" It gathers {', '.join(matrix.parts)}; try those." * bool(matrix.parts)
    return f"{cause}{parts} " + ("\n  ".join(files) if matrix.supplements else "It lists no supplementary files.")

"""Gene symbols for a matrix's probes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.matrix import Matrix
from oncosift.storage.matrices.side_tables import open_side_table, read_rows, with_header
from oncosift.storage.matrices.vocabulary import word
from oncosift.storage.tables.cells import is_missing

# What a spreadsheet makes of MARCH1 or SEPT2. Several symbols become the same date, so none is restored.
DATE = (
    r"(?i:\d{1,2}[-/ ](jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)([-/ ]\d+)?)"
    r"|(Mar|Sep|Oct|Dec)-\d\d|\d{4}-\d\d-\d\d.*|\d+/\d+/\d+"
)


def symbols_of(matrix: Matrix, source: Path | str) -> pd.Series:
    """From a table, or from one of the matrix's own columns. A probe without a symbol keeps its name."""
    probes = matrix.genes.index
    if not isinstance(source, str):
        symbols = _from_table(probes, source)
    else:
        own = [column for column in matrix.genes if word(column) == word(source)]
        if not own:
            raise InputError(
                f"'{source}' is neither a file nor one of the genes' columns: {', '.join(matrix.genes) or 'none'}"
            )
        symbols = matrix.genes[own[0]]
    dates = symbols.str.fullmatch(DATE)
    unusable = is_missing(symbols) | (symbols == "---") | dates
    matrix.notes.append(
        f"{(~unusable).sum():,} of {len(probes):,} probes have a symbol; the others keep their own name."
        + f" {dates.sum()} symbols had been turned into dates." * bool(dates.any())
    )
    return symbols.mask(unusable, probes.to_series())


def sum_transcripts(matrix: Matrix, genes: pd.Series) -> pd.Series:
    """Replaces the matrix's transcripts by their genes, whose names it returns."""
    codes, names = genes.factorize()
    matrix.notes.append(f"{len(genes):,} transcripts were summed into {len(names):,} genes.")
    matrix.values = np.array([np.bincount(codes, sample) for sample in matrix.values])
    matrix.genes = pd.DataFrame(index=names.rename(None))
    return names.to_series()


def gene_keys(names: pd.Series) -> pd.Series:
    """Equal for names that differ in letter case, in an Ensembl version, or in what GENCODE adds after a bar."""
    return names.str.casefold().str.replace(r"^(ens[a-z]*\d+)(\.\d+)?(\|.*)?$", r"\1", regex=True)


def _from_table(probes: pd.Index, path: Path) -> pd.Series:
    rows, wanted = read_rows(open_side_table(path)), gene_keys(probes.to_series())
    matches = rows.apply(lambda column: wanted.isin(gene_keys(column)).sum())
    if not matches.max():
        raise InputError(f"{path} names none of the matrix's genes, such as '{probes[0]}'")
    names = gene_keys(rows[matches.idxmax()])
    others = rows.drop(columns=matches.idxmax())
    if others.shape[1] > 1:
        others = with_header(others)
        usual = [column for column in others if re.fullmatch(r".*symbols?|gene|genename|hugo|geneid", word(column))]
        if not usual:
            raise InputError(f"{path} has no column of symbols among: {', '.join(others)}; name it 'symbol'")
        others = others[[min(usual, key=lambda column: ("symbol" not in word(column), word(column) == "geneid"))]]
    elif others.empty:
        raise InputError(f"{path} needs a column of symbols beside the probes")
    symbols = others.iloc[:, 0]
    pairs = pd.DataFrame({"probe": names, "symbol": symbols}).dropna().query("symbol != ''").drop_duplicates()
    several = pairs["probe"].duplicated(keep=False)
    joined = pairs[several].groupby("probe")["symbol"].agg(" /// ".join)
    by_probe = pd.concat([pairs[~several].set_index("probe")["symbol"], joined])
    return wanted.map(by_probe).fillna("").astype(str)

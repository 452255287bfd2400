"""Gene names as people type and save them."""

import re
from collections.abc import Iterable
from pathlib import Path

from oncosift.storage.errors import InputError
from oncosift.storage.tables.cells import MISSING, NUMBER
from oncosift.storage.tables.pieces import name_key
from oncosift.storage.tables.reading import read_table
from oncosift.storage.tables.text import read_lines
from oncosift.storage.tables.workbooks import WORKBOOKS

# The most exact first. The Atlas's own tables have ids under `Gene`, beside `Gene name`.
_HEADS = (
    *("ensembl", "ensembl_id", "ensembl_gene_id", "gene", "genes", "symbol", "symbols", "gene_symbol", "gene_symbols"),
    *("hgnc_symbol", "gene_name", "gene_names", "gene_id", "protein", "proteins"),
)


def typed_names(texts: Iterable[str]) -> list[str]:
    """Cells, in order and each once. Whether spaces part genes or words is for `GeneIndex` to tell."""
    cells = (cell for text in texts for cell in re.split(r"[,;|\t\n]|///", text))
    names = (re.sub(r"^(\d+[.)]|[-*•])\s+", "", cell.strip()).strip("\"'“”‘’[] \xa0\u200b") for cell in cells)
    return [*dict.fromkeys(name for name in names if name.casefold() not in MISSING)]


def read_gene_list(path: Path) -> list[str]:
    """From a table's column of genes, or from a list without a header."""
    if path.suffix.lower() in WORKBOOKS:
        return _from_table(path)
    lines = [line.partition("#")[0] for line in read_lines(path)]
    names = typed_names(lines)
    if {*map(name_key, names)} & {*_HEADS}:
        return _from_table(path)
    if not names:
        raise InputError(f"{path} names no genes")
    if numbers := [name for name in names if re.fullmatch(NUMBER, name, re.IGNORECASE)]:
        raise InputError(
            f"{path} has numbers, such as {numbers[0]}, and no column headed 'gene'; "
            "put that head over the symbols or Ensembl ids"
        )
    return names


def _from_table(path: Path) -> list[str]:
    table = read_table(path, _HEADS)
    columns = table.cells[[head for head in _HEADS if head in table.cells]]
    if len(table.cells.columns) > 1:  # under a lone head, a row may hold several genes
        table.finish()
    elif path.suffix.lower() not in WORKBOOKS:
        lines = read_lines(path)[table.cells.index[0] - 1 :]
        names = typed_names(line.partition("#")[0] for line in lines)
        return [name for name in names if name_key(name) not in _HEADS]
    first_filled = (next((cell for cell in row if cell.casefold() not in MISSING), "") for row in columns.to_numpy())
    if not (names := typed_names(first_filled)):
        raise InputError(f"{path} names no genes")
    return names

"""One file for each sample, as salmon, kallisto, RSEM, HTSeq, STAR and Cell Ranger write them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.grid import Grid, find_layout, read_grid
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix, check_size
from oncosift.storage.matrices.quantities import choose_quantity
from oncosift.storage.matrices.vocabulary import is_no_sample
from oncosift.storage.tables.cells import why_no_number
from oncosift.storage.tables.delimited import DelimitedText
from oncosift.storage.tables.reading import open_table
from oncosift.storage.tables.threads import in_threads

# In a folder, the files that match the first of these that matches any are the samples.
_CELL_FILES = ("*filtered_feature_bc_matrix.h5", "*filtered*/matrix.mtx", "*matrix.mtx", "*feature_bc_matrix.h5")
_SAMPLE_FILES = (
    *("*quant.genes.sf", "*.sf", "*abundance.tsv", "*genes.results", "*isoforms.results", "*star_gene_counts.tsv"),
    *("*readspergene.out.tab", "*.counts", "*.count", "*mirnas.quantification.txt", "*.fpkm.txt", *_CELL_FILES),
)
_ANY_TABLE = re.compile(r".*\.(txt|tsv|csv|tab|htseq|out)")
_NO_SAMPLE = re.compile(
    r"(manifest|readme|annotations|filelist|gdc_|(sample|meta|clinical|pheno|col)_?(s|data|sheet|table)?\.).*|.*log\b.*"
)
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zip)$", re.I)
_PROGRAMS_PART = re.compile(
    r"([._-]?(rna_seq\.augmented_star_gene_counts|quant(\.genes)?(?=\.sf)|abundance|(rsem\.)?(genes|isoforms)\.results"
    r"|ReadsPerGene\.out|((raw|filtered)_feature_bc_)?matrix)|[._-](htseq|featurecounts|counts?|fpkm))*(\.[a-z]\w{1,4})?$",
    re.I,
)
_PROGRAMS_FOLDER = re.compile(r"outs|quant|salmon|kallisto|(raw|filtered)_(feature|gene)_bc_matri(x|ces)")
_IF_NO_SAMPLE = "If it is no sample, list the samples' files, not the folder; if it is the matrix, give it alone."


class _Sample(NamedTuple):
    values: pd.Series  # by gene
    annotations: dict[str, pd.Series]  # of the genes
    quantity: str | None
    scale: str | None


def sample_name(path: Path) -> str:
    """The file's name without what its program adds; where nothing is left, its folder's."""
    name = _PROGRAMS_PART.sub("", _COMPRESSED.sub("", path.name), 1)
    folders = (folder.name for folder in path.parents if not _PROGRAMS_FOLDER.fullmatch(folder.name))
    return name or next(folders, "") or path.name


def name_star_columns(grid: Grid) -> None:
    """STAR's own table of counts has no header."""
    if grid.headers is None and len(grid.values) == 4 and grid.row(0)[0] == "N_unmapped":
        grid.headers = ["gene", "unstranded", "stranded_first", "stranded_second"]


def files_in(folder: Path, others: Sequence[Path]) -> list[Path]:
    """The samples' files anywhere under a folder, apart from `others`, such as the sample table."""
    found = {
        path: _COMPRESSED.sub("", path.as_posix().removeprefix(folder.parent.as_posix()).lower())
        for path in sorted(folder.rglob("*"))
        if not path.name.startswith(".") and path not in others and path.is_file()
    }
    for pattern in _SAMPLE_FILES:
        if files := [path for path, name in found.items() if fnmatch(name, pattern)]:
            return files
    names = {path: name.rpartition("/")[2] for path, name in found.items() if "/tables/" not in name}
    files = [path for path, name in names.items() if _ANY_TABLE.fullmatch(name) and not _NO_SAMPLE.fullmatch(name)]
    if not files:
        raise InputError(f"{folder} holds neither a store of oncosift nor a file of counts for each sample")
    return files


def files_listed(text: DelimitedText) -> list[Path]:
    """The files that a text names, one on each line; none if it is no such list."""
    first = [line.text.strip() for line in islice(text.lines(), 2)]
    if not first or any(len(line) > 250 or "\t" in line or "\0" in line for line in first):
        return []
    if not any((text.path.parent / line).is_file() for line in first):
        return []
    return [text.path.parent / line.text.strip() for line in text.lines()]


def read(path: Path, files: Sequence[Path], hints: Hints) -> Matrix:
    """`path` stands for the `files` in messages."""
    hints = replace(hints, genes_in="rows", label=None)
    first = _read_sample(files[0], hints)
    genes = first.values.index
    check_size(path, len(genes), len(files))
    values = np.empty((1 + len(first.annotations) + len(files), len(genes)))

    def add(place: int) -> None:
        file = files[place]
        sample = _read_sample(file, hints) if place else first
        if sample.quantity != first.quantity:
            raise InputError(
                f"{file} holds {sample.quantity or 'unnamed values'}, but {files[0]} {first.quantity or 'unnamed ones'}"
            )
        values[place - len(files)] = _in_order(sample.values, genes, file, files[0])

    in_threads(add, range(len(files)))
    names = [sample_name(file) for file in files]
    if len({*names}) == 1 and len(files) > 1:
        names = [file.parent.name for file in files]
    text = dict(enumerate([genes.to_series(), *first.annotations.values()]))
    grid = Grid.of_columns(path, ["gene", *first.annotations, *names], values, text, np.arange(len(genes)) + 1)
    matrix = interpret(grid, hints, Known(0, frozenset(text), sample_columns=frozenset(range(len(text), len(values)))))
    matrix.samples["file"] = [file.name for file in files]
    if len(folders := [file.parent.name for file in files]) == len({*folders}) > 1:
        matrix.samples["folder"] = folders
    matrix.scale_hint = first.scale
    quantity = f", with its `{first.quantity}`" if first.quantity else ""
    matrix.notes.append(f"Each of {len(files):,} files is a sample{quantity}.")
    return matrix


def _in_order(values: pd.Series, genes: pd.Index, file: Path, first_file: Path) -> np.ndarray:
    if values.index.equals(genes):
        return values.to_numpy()
    if not values.index.sort_values().equals(genes.sort_values()) or genes.has_duplicates:
        odd = genes.symmetric_difference(values.index)
        example = f", such as '{odd[0]}'" if len(odd) else ""
        raise InputError(
            f"{file} and {first_file} differ in their genes{example}; "
            "all samples must be complete, and quantified against one annotation"
        )
    return values.reindex(genes).to_numpy()


def _read_sample(path: Path, hints: Hints) -> _Sample:
    if any(fnmatch(_COMPRESSED.sub("", path.name), pattern) for pattern in ("*.mtx", "*.h5")):
        from oncosift.storage.matrices.formats.tenx import read_sparse

        counts, _, genes = read_sparse(path, hints)
        annotations = {name: genes[name] for name in genes}
        return _Sample(pd.Series(counts.sum(axis=0), genes.index), annotations, "cells' summed counts", "counts")
    source = open_table(path)
    try:
        grid = read_grid(source, find_layout(source))
    except InputError as error:
        error.add_note(_IF_NO_SAMPLE)
        raise
    name_star_columns(grid)
    headers = grid.headers or [""] * len(grid.values)
    described = [place for place in grid.text if place and grid.is_text[place].any()]
    choice = choose_quantity(grid, None, replace(hints, sample_names=frozenset()))
    if choice is not None:
        columns = [*choice.samples]
    else:
        columns = [
            place for place in range(1, len(headers)) if place not in described and not is_no_sample(headers[place])
        ]
    if len(columns) != 1:
        raise InputError(f"{path} has {len(columns)} columns of values, and a sample's file needs one. {_IF_NO_SAMPLE}")
    if grid.is_text[columns[0]].any():
        row = grid.is_text[columns[0]].argmax()
        cause = why_no_number(grid.cell(columns[0], int(row)))
        raise InputError(f"{path}: row {grid.row_numbers[row]}, column {columns[0] + 1}: {cause}")
    values = pd.Series(grid.values[columns[0]], pd.Index(grid.text[0]))
    annotations = {headers[place] or f"column {place + 1}": grid.text[place] for place in described}
    return _Sample(values, annotations, choice.quantity if choice else None, choice.scale if choice else None)

"""Whether a grid's genes are its rows or its columns. Its shape is never the evidence."""

from pathlib import Path

from oncosift.storage.errors import InputError
from oncosift.storage.matrices import vocabulary
from oncosift.storage.matrices.matrix import Hints, Orientation
from oncosift.storage.matrices.vocabulary import LABEL_WORDS, sample_key, word


def orientation(
    path: Path, corner: str, headers: list[str], row_names: list[str], hints: Hints
) -> tuple[Orientation, str]:
    """Where the genes are, and how that was found out. Absent headers or row names are empty lists."""
    if hints.genes_in:
        return hints.genes_in, ""
    if hints.label in ("first", "last", "header"):
        return "rows" if hints.label == "header" else "columns", "by the place of the labels"
    if hints.sample_names:
        in_headers, in_rows = (
            sum(sample_key(name) in hints.sample_names for name in names) / max(len(names), 1)
            for names in (headers, row_names)
        )
        if in_headers != in_rows:
            return "rows" if in_headers > in_rows else "columns", "by the sample table's names"
    if vocabulary.heads_genes(corner):
        return "rows", f"by the header '{corner}'"
    wanted = {word(hints.label)} if hints.label else {*LABEL_WORDS} - {"y", "lab", "gnd"}  # also genes
    label_in_headers, label_in_rows = (
        not wanted.isdisjoint(map(word, names)) for names in ([corner, *headers], row_names)
    )
    if label_in_headers != label_in_rows:
        return "columns" if label_in_headers else "rows", "by the place of the labels"
    in_rows, in_headers = (
        vocabulary.look_like_genes(genes) or vocabulary.look_like_samples(samples)
        for genes, samples in ((row_names, headers), (headers, row_names))
    )
    if in_rows != in_headers:
        return "rows" if in_rows else "columns", "by the form of the names"
    if hints.by_position:
        return "rows", "as is usual beside a CLS file"
    unmatched = " No name in the sample table tells them apart." if hints.sample_names else ""
    raise InputError(
        f"{path}: the orientation is unclear, as nothing says whether genes are rows or columns.{unmatched} "
        "Give --genes-in rows or --genes-in columns, or --label first, last or a column's name"
    )

"""GenePattern's RES, which has a column of present and absent calls beside each sample."""

import re
from dataclasses import replace

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.grid import Layout, read_grid, table_width
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix
from oncosift.storage.tables.delimited import DelimitedText, Line, split


def _preamble(text: DelimitedText) -> list[Line]:
    """The header, and the line with the number of genes, as far as they are there."""
    found = (
        next((line for line in text.top_lines[:8] if re.match(pattern, line.text, re.I)), None)
        for pattern in (r"\W*description\W+accession\b", r'"?\d{1,12}\W*$')
    )
    return [line for line in found if line]


def recognises(text: DelimitedText) -> bool:
    return len(_preamble(text)) == 2


def read(text: DelimitedText, hints: Hints) -> Matrix:
    header, count = _preamble(text)
    body, declared = text.after(count), int(re.sub(r"\D", "", count.text))
    found, width = sum(1 for _ in body.lines()), table_width(body.top)
    if found != declared or width < 3:
        raise InputError(f"{text.path} declares {declared} genes, but has {found}; is it truncated?")
    headers = (split(header.text, body.separator) + [""] * width)[:width]
    known = Known(name_column=1, annotation_columns=frozenset({0}), ignored_columns=frozenset(range(3, width, 2)))
    return interpret(read_grid(body, Layout(width, headers, 0), [1]), replace(hints, genes_in="rows"), known)

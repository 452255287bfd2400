"""Orange's tab format, whose three header rows give each column's name, type and role."""

import re
from dataclasses import replace
from pathlib import Path

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.delimited import Layout, Line, find_separator, read_grid, split
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix

_NUMERIC = {"continuous", "c", "numeric", "n"}
_ROLES = {"", "class", "c", "meta", "m", "ignore", "i", "weight", "w"}


def _types_place(lines: list[Line]) -> int | None:
    for place, (_, line) in enumerate(lines[1:6], 1):
        cells = [cell.strip('" ').lower() for cell in re.split(r"[\t;,]", line[:2000])]
        if 2 * sum(cell in _NUMERIC for cell in cells) > len(cells):
            return place
    return None


def recognises(lines: list[Line]) -> bool:
    return _types_place(lines) is not None


def read(path: Path, lines: list[Line], hints: Hints) -> Matrix:
    place = _types_place(lines) or 1
    separator, width = find_separator(lines[place + 1 :])
    if width < 2:
        raise InputError(f"{path} has a header but no rows")
    heads, types, roles = (
        [cell.strip() for cell in split(line, separator) + [""] * width][:width]
        for _, line in lines[place - 1 : place + 2]
    )
    has_roles = all(role.lower() in _ROLES or "=" in role for role in roles)  # an empty row of roles is not in `lines`
    roles = [role.lower() if has_roles and "=" not in role else "" for role in roles]
    known = Known(
        annotation_columns=frozenset(k for k in range(width) if roles[k] or types[k].lower() not in _NUMERIC),
        label_column=next((k for k, role in enumerate(roles) if role in ("class", "c")), None),
        name_column=next((k for k, kind in enumerate(types) if kind.lower() in ("string", "s")), None),
    )
    grid = read_grid(path, Layout(separator, width, heads, lines[place + 1 + has_roles :]))
    return interpret(grid, replace(hints, genes_in="columns"), known)

"""Orange's tab format, whose three header rows give each column's name, type and role."""

import re
from dataclasses import replace

from oncosift.storage.errors import InputError
from oncosift.storage.matrices.grid import Layout, read_grid, table_width
from oncosift.storage.matrices.interpret import Known, interpret
from oncosift.storage.matrices.matrix import Hints, Matrix
from oncosift.storage.tables.delimited import DelimitedText, split

_NUMERIC = {"continuous", "c", "numeric", "n"}
_ROLES = {"", "class", "c", "meta", "m", "ignore", "i", "weight", "w"}


def _types_place(text: DelimitedText) -> int | None:
    for place, line in enumerate(text.top_lines[1:6], 1):
        cells = [cell.strip('" ').lower() for cell in re.split(r"[\t;,]", line.text[:2000])]
        if 2 * sum(cell in _NUMERIC for cell in cells) > len(cells):
            return place
    return None


def recognises(text: DelimitedText) -> bool:
    return _types_place(text) is not None


def read(text: DelimitedText, hints: Hints) -> Matrix:
    place = _types_place(text) or 1
    body = text.after(text.top_lines[place])
    width = table_width(body.top)
    if width < 2:
        raise InputError(f"{text.path} has a header but no rows")
    headers, types, roles = (
        [cell.strip() for cell in split(line.text, body.separator) + [""] * width][:width]
        for line in text.top_lines[place - 1 : place + 2]
    )
    has_roles = all(role.lower() in _ROLES or "=" in role for role in roles)  # an empty row of roles is passed over
    roles = [role.lower() if has_roles and "=" not in role else "" for role in roles]
    known = Known(
        annotation_columns=frozenset(k for k in range(width) if roles[k] or types[k].lower() not in _NUMERIC),
        label_column=next((k for k, role in enumerate(roles) if role in ("class", "c")), None),
        name_column=next((k for k, kind in enumerate(types) if kind.lower() in ("string", "s")), None),
    )
    grid = read_grid(body, Layout(width, headers, int(has_roles)), known.annotation_columns)
    return interpret(grid, replace(hints, genes_in="columns"), known)

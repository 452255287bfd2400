"""A commented study that names the stages which the user's files allow, and the JSON Schema beside it."""

import json
import os
from pathlib import Path
from typing import Any

import jinja2
import yaml

from oncosift.pipelines.starter.inspecting import describe_matrix, describe_sheet
from oncosift.pipelines.study import Study
from oncosift.storage.errors import InputError
from oncosift.storage.held import FileList
from oncosift.storage.locations import is_remote, location, make_folder
from oncosift.storage.secrets import scrubbed

SCHEMA = "study.schema.json"
_TITLE = "oncosift study"


def schema_text() -> str:
    schema = Study.model_json_schema() | {"title": _TITLE}
    return (
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}, indent=2, ensure_ascii=False)
        + "\n"
    )


def write_study(target: str, sheet: str | None, matrix: str | None, **reading: Any) -> Path:
    """With neither a sheet nor a matrix, the study is an outline to fill in."""
    path, schema = location(target), location(target).with_name(SCHEMA)
    if path.exists():
        raise InputError(f"{path} exists already; move it, or name another file")
    if schema.exists() and f'"title": "{_TITLE}"' not in schema.read_text("utf-8", "replace"):
        raise InputError(f"{schema} was not written by oncosift; move it, or write the study elsewhere")
    if not matrix and any(reading.values()):
        raise InputError(f"--{next(name for name in reading if reading[name]).replace('_', '-')} needs --matrix")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"quoted": _quoted, "near": lambda file: _relative(file, path.parent)}
    text = environment.get_template("study.yaml.jinja").render(
        schema=SCHEMA,
        outline=not (sheet or matrix),
        sheet=sheet and describe_sheet(location(sheet)),
        matrix=matrix and describe_matrix(matrix, reading),
    )
    make_folder(path.parent)
    schema.write_text(schema_text(), "utf-8")
    path.write_text(scrubbed(text), "utf-8")
    return path


def _quoted(text: object) -> str:
    """One line, so that a name stays a name in a value and in a comment."""
    if isinstance(text, list):
        return f"[{', '.join(map(_quoted, text))}]"
    return yaml.safe_dump(str(text), default_style='"', width=1 << 30, allow_unicode=True).strip()


def _relative(file: Path | str | FileList, folder: Path) -> str | list[str]:
    """A column's name stays as it is."""
    if isinstance(file, FileList):
        return [str(_relative(item, folder)) for item in file]
    if isinstance(file, str) or is_remote(file) or is_remote(folder) or file.anchor != folder.anchor:
        return str(file)
    return Path(os.path.relpath(file.parent.resolve(), folder.resolve()), file.name).as_posix()

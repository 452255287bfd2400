"""Settings from YAML or the command line, refused with the nearest valid key."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args

import yaml
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    PlainSerializer,
    PlainValidator,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
)

from oncosift.storage.errors import InputError, listing
from oncosift.storage.held import FileList, hold
from oncosift.storage.locations import location
from oncosift.storage.tables.text import decode, read_bytes

Model = TypeVar("Model", bound=BaseModel)


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


def from_study_folder(name: Any, info: ValidationInfo) -> Path:
    name = os.fspath(name) if isinstance(name, os.PathLike) and not hasattr(name, "joinpath") else name
    if not isinstance(name, str) and not hasattr(name, "joinpath"):
        raise ValueError("give a path or URL")
    return location(name, (info.context or {}).get("folder"))


def path_or_object(value: Any, info: ValidationInfo) -> Path:
    """From Python, a table may be a pandas object, and a matrix also one of xarray or AnnData."""
    if hasattr(value, "shape") or hasattr(value, "data_vars"):
        return hold(value, str(info.field_name))
    return from_study_folder(value, info)


def files_or_object(value: Any, info: ValidationInfo) -> Path:
    if not isinstance(value, list | tuple):
        return path_or_object(value, info)
    if not value:
        raise ValueError("give one or more paths")
    files = FileList(from_study_folder(name, info) for name in value)
    return files[0] if len(files) == 1 else cast(Path, files)


def _files_as_text(value: Any, info: Any) -> Any:
    if not info.mode_is_json():
        return value
    return [*map(str, value)] if isinstance(value, FileList) else str(value)


def _stage_settings(value: Any) -> Any:
    """A stage is named by its key alone, by `true` or by its settings; `false` leaves it out."""
    if value is None or value is True:
        return {}
    return None if value is False else value


def as_list(value: Any) -> list[Any]:
    """`a,b` and a single value both stand for a list."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return list(value) if isinstance(value, list | tuple) else [value]


def one_message(message: str) -> Callable[[Any, Callable[[Any], Any]], Any]:
    """For a value of several possible types, of which pydantic would report each one's failure."""

    def validate(value: Any, handler: Callable[[Any], Any]) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(message) from None

    return validate


@dataclass(frozen=True)
class Lenient:
    """Reads other spellings of a value, and tells the JSON Schema, so that an editor accepts them too."""

    read: Callable[[Any], Any]
    also: tuple[str, ...]  # JSON's types

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> Any:
        return BeforeValidator(self.read).__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"anyOf": [handler(schema), {"type": [*self.also]}]}


AsText = PlainSerializer(lambda value, info: str(value) if info.mode_is_json() else value)
TextInJson = WithJsonSchema({"type": "string"})
InputPath = Annotated[Path, PlainValidator(from_study_folder), AsText, TextInJson]
InputData = Annotated[Path, PlainValidator(path_or_object), AsText, TextInJson]
InputFiles = Annotated[
    Path,
    PlainValidator(files_or_object),
    PlainSerializer(_files_as_text),
    WithJsonSchema({"type": ["string", "array"], "items": {"type": "string"}}),
]
Listed = Lenient(as_list, ("string", "number"))
Named = Lenient(_stage_settings, ("null", "boolean"))
Name = Annotated[str, WithJsonSchema({"type": ["string", "number"]})]  # a class may be called 0


class _NoRepeatsLoader(yaml.SafeLoader):
    """YAML would let a repeated key silently replace the first."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        values = yaml.load(decode(read_bytes(path)), _NoRepeatsLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        place = f", line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise InputError(f"{path}{place}: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} should hold `key: value` lines")
    return values


def validated(model: type[Model], values: Mapping[str, Any], source: Path | None = None) -> Model:
    """Paths start from the folder of the `source` file."""
    try:
        return model.model_validate(values, context={"folder": source and source.parent})
    except ValidationError as error:
        problems = [_explained(model, problem) for problem in error.errors()]
        raise listing(source or "the command", problems) from None


def _explained(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    place = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        for key in (key for key in problem["loc"][:-1] if isinstance(key, str)):  # a number is a place in a list
            annotation: Any = model.model_fields[key].annotation
            model = next(kind for kind in (annotation, *get_args(annotation)) if hasattr(kind, "model_fields"))
        nearest = get_close_matches(str(problem["loc"][-1]).lower(), model.model_fields, 1, cutoff=0)[0]
        return f"'{place}' is unknown; the nearest valid key is '{nearest}' (of {', '.join(model.model_fields)})"
    message = problem["msg"].removeprefix("Value error, ")
    given = (
        ""
        if isinstance(problem["input"], dict) or hasattr(problem["input"], "shape")
        else f" (it is {problem['input']!r})"
    )
    return f"{place}: {message}{given}" if place else message

"""A Zarr store of flat groups, each written aside and then published whole."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import xarray as xr
import zarr

from oncosift.storage.errors import DamagedStoreError, InputError
from oncosift.storage.locations import is_remote, remove_folder, replace_folder
from oncosift.storage.stores import schema
from oncosift.storage.stores.checked import create_array, open_array, read_metadata, zarr_store
from oncosift.storage.stores.migrations import migrated

_DRAFTS = ".drafts"
_CHUNK_ELEMENTS = 1 << 22


def _attributes(group: Path) -> dict[str, Any]:
    return dict(read_metadata(group, group).get("attributes", {}))


@dataclass(frozen=True)
class Draft:
    """A group that no reader sees until it is published."""

    path: Path
    target: Path
    kind: str
    attributes: dict[str, Any]

    def reserve(self, name: str, shape: tuple[int, ...], dtype: np.dtype, chunks: tuple[int, ...]) -> zarr.Array:
        variable = schema.GROUPS[self.kind].variables.get(name)
        dims = schema.dimensions(self.kind, name, len(shape))
        return create_array(self.path / name, shape, dtype, dims, chunks, variable.meaning if variable else name)

    def write_rows(self, name: str, start: int, values: np.ndarray) -> None:
        """Fill whole chunks of a reserved array, so that tasks never share one."""
        array = open_array(self.path / name, writable=True)
        stop = start + len(values)
        if start % array.chunks[0] or (stop % array.chunks[0] and stop != array.shape[0]):
            raise ValueError(f"rows {start} to {stop} of {name} are not whole chunks")
        array[start:stop] = values

    def publish(self) -> None:
        if self.path == self.target:
            self.describe()
        else:
            replace_folder(self.path, self.target)

    def describe(self) -> None:
        zarr.create_group(zarr_store(self.path), attributes=self.attributes)


@dataclass(frozen=True)
class Store:
    path: Path

    @classmethod
    def create(cls, path: Path, kind: str) -> "Store":
        """Open our own store for writing, making it if need be. The caller holds the folder's lock."""
        if not (path / "zarr.json").exists():
            zarr.create_group(zarr_store(path), attributes={"oncosift": kind, "format_version": schema.FORMAT_VERSION})
        store = cls.open(path, kind)
        if (
            _attributes(path)["format_version"] < schema.FORMAT_VERSION
        ):  # an earlier release must not take it for damaged
            zarr.open_group(zarr_store(path), mode="r+").attrs["format_version"] = schema.FORMAT_VERSION
        remove_folder(path / _DRAFTS)
        return store

    @classmethod
    def open(cls, path: Path, kind: str) -> "Store":
        attributes = _attributes(path) if (path / "zarr.json").exists() else {}
        if attributes.get("oncosift") != kind:
            what = "does not exist" if not path.exists() else f"is not an oncosift {kind} store"
            raise InputError(f"{path} {what}")
        if attributes["format_version"] > schema.FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {attributes['format_version']}, and this oncosift reads up to "
                f"{schema.FORMAT_VERSION}; upgrade oncosift"
            )
        return cls(path)

    def groups(self) -> list[str]:
        return sorted(entry.parent.name for entry in self.path.glob("*/zarr.json"))

    def attributes(self, group: str) -> dict[str, Any]:
        return _attributes(self.path / group)

    def array(self, group: str, name: str) -> zarr.Array:
        return open_array(self.path / group / name)

    def read(self, group: str, without: tuple[str, ...] = ()) -> xr.Dataset:
        attributes = self.attributes(group)
        arrays = {name: self.array(group, name) for name in attributes["variables"] if name not in without}
        dataset = xr.Dataset(
            {
                name: (schema.dimensions(attributes["kind"], name, array.ndim), _as_objects(np.asarray(array[...])))
                for name, array in arrays.items()
            },
            attrs=attributes,
        )
        dataset = dataset.set_coords([name for name in attributes.get("coordinates", "").split() if name in dataset])
        dataset = migrated(dataset)
        if problems := schema.validate(attributes["kind"], dataset, partial=bool(without)):
            raise DamagedStoreError(f"{self.path / group}: {'; '.join(problems)}", self.path / group)
        return dataset

    def draft(
        self,
        group: str,
        kind: str,
        dataset: xr.Dataset,
        chunks: Mapping[str, int] | None = None,
        later: tuple[str, ...] = (),
    ) -> Draft:
        """Write a dataset aside. The caller reserves and fills the variables named in `later`."""
        if problems := schema.validate(kind, dataset, partial=bool(later)):
            raise ValueError(f"not a valid {kind} group: {'; '.join(problems)}")
        names = [*map(str, dataset.variables), *later]
        attributes = {**dataset.attrs, "kind": kind, "variables": names, "format_version": schema.FORMAT_VERSION}
        if others := [str(name) for name in dataset.coords if name not in dataset.dims]:
            attributes["coordinates"] = " ".join(others)  # where xarray looks for them
        target = self.path / group
        # A bucket cannot rename, so there a new group is written in place and described last.
        in_place = is_remote(target) and not (target / "zarr.json").exists()
        draft = Draft(target if in_place else self.path / _DRAFTS / uuid4().hex, target, kind, attributes)
        if in_place:
            remove_folder(target)
        else:
            draft.describe()
        for name, variable in dataset.variables.items():
            sizes = [min(size, (chunks or {}).get(str(dim), size)) for dim, size in variable.sizes.items()]
            if sizes:
                sizes[0] = min(sizes[0], _CHUNK_ELEMENTS // max(int(np.prod(sizes[1:])), 1))
            draft.reserve(str(name), variable.shape, variable.dtype, tuple(sizes))[...] = variable.values
        return draft

    def write(self, group: str, kind: str, dataset: xr.Dataset, chunks: Mapping[str, int] | None = None) -> None:
        self.draft(group, kind, dataset, chunks).publish()

    def close(self, index: bool = True) -> None:
        """Tidy up after the last write. The index lets xarray open a group without listing it."""
        remove_folder(self.path / _DRAFTS)
        if index:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Consolidated metadata is currently not part")
                zarr.consolidate_metadata(zarr_store(self.path))


def _as_objects(values: np.ndarray) -> np.ndarray:
    return values.astype(object) if values.dtype.kind == "T" else values

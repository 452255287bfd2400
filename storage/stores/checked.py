"""Chunks that cannot go missing or change unnoticed. Zarr itself reads a missing one as fill values."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import google_crc32c
import numpy as np
import zarr
from zarr.abc.store import ByteRequest, Store
from zarr.codecs import Crc32cCodec, ZstdCodec
from zarr.core.buffer import Buffer, BufferPrototype
from zarr.storage import FsspecStore, LocalStore, WrapperStore

from oncosift.storage.errors import DamagedStoreError
from oncosift.storage.locations import is_remote

_FLOAT_LEVEL = -50  # measurements barely compress, so only their runs are worth the time
_EVERY_CHUNK: Any = {"write_empty_chunks": True}


def zarr_store(path: Path, read_only: bool = False) -> Store:
    if is_remote(path):
        return FsspecStore.from_url(str(path), {"use_listings_cache": False}, read_only)
    return LocalStore(path, read_only=read_only)


def read_metadata(node: Path, group: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((node / "zarr.json").read_bytes()))
    except (FileNotFoundError, ValueError):
        raise DamagedStoreError(f"{node / 'zarr.json'} is missing or damaged", group) from None


def check_chunk(content: bytes | None, chunk: Path, group: Path) -> None:
    if content is None:
        raise DamagedStoreError(f"the chunk {chunk} is missing", group)
    if len(content) <= 4 or google_crc32c.value(content[:-4]).to_bytes(4, "little") != content[-4:]:
        raise DamagedStoreError(f"the chunk {chunk} is damaged", group)


class _CheckedStore(WrapperStore):
    path: Path

    async def get(self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None) -> Buffer | None:
        found = await super().get(key, prototype, byte_range)
        if key.partition("/")[0] == "c":
            check_chunk(None if found is None else found.to_bytes(), self.path / key, self.path.parent)
        return found


def create_array(
    path: Path, shape: Sequence[int], dtype: np.dtype, dims: Sequence[str], chunks: Sequence[int], meaning: str
) -> zarr.Array:
    return zarr.create_array(
        zarr_store(path),
        shape=tuple(shape),
        dtype=str if dtype.kind in "OUT" else dtype.str,
        chunks=tuple(max(size, 1) for size in chunks),
        compressors=(ZstdCodec(level=_FLOAT_LEVEL if dtype.kind == "f" else 1), Crc32cCodec()),
        dimension_names=tuple(dims),
        attributes={"long_name": meaning},
        config=_EVERY_CHUNK,
    )


def open_array(path: Path, writable: bool = False) -> zarr.Array:
    checked = _CheckedStore(zarr_store(path, read_only=True))
    checked.path = path
    try:
        if writable:
            return zarr.open_array(zarr_store(path), mode="r+", zarr_format=3).with_config(_EVERY_CHUNK)
        return zarr.open_array(checked, mode="r", zarr_format=3)
    except (ValueError, KeyError, FileNotFoundError):
        raise DamagedStoreError(f"the array {path} is missing or damaged", path.parent) from None

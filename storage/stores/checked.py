"""Chunks that cannot go missing or change unnoticed. Zarr itself reads a missing one as fill values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import google_crc32c
import numpy as np
import zarr
from zarr.abc.store import ByteRequest
from zarr.codecs import Crc32cCodec, ZstdCodec
from zarr.core.buffer import Buffer, BufferPrototype
from zarr.storage import LocalStore

from oncosift.storage.errors import DamagedStoreError

_FLOAT_LEVEL = -50  # measurements barely compress, so only their runs are worth the time
_EVERY_CHUNK: Any = {"write_empty_chunks": True}


class _CheckedStore(LocalStore):
    async def get(
        self, key: str, prototype: BufferPrototype | None = None, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        found = await super().get(key, prototype, byte_range)
        if key.partition("/")[0] == "c":
            content = b"" if found is None else found.to_bytes()
            if google_crc32c.value(content[:-4]).to_bytes(4, "little") != content[-4:] or len(content) <= 4:
                state = "missing" if found is None else "damaged"
                raise DamagedStoreError(f"the chunk {self.root / key} is {state}", self.root.parent)
        return found


def create_array(
    path: Path,
    shape: Sequence[int],
    dtype: np.dtype,
    dims: Sequence[str],
    chunks: Sequence[int],
    meaning: str,
) -> zarr.Array:
    return zarr.create_array(
        LocalStore(path),
        shape=tuple(shape),
        dtype=str if dtype.kind in "OUT" else dtype,
        chunks=tuple(max(size, 1) for size in chunks),
        compressors=(ZstdCodec(level=_FLOAT_LEVEL if dtype.kind == "f" else 1), Crc32cCodec()),
        dimension_names=tuple(dims),
        attributes={"long_name": meaning},
        config=_EVERY_CHUNK,
    )


def open_array(path: Path, writable: bool = False) -> zarr.Array:
    try:
        if writable:
            return zarr.open_array(LocalStore(path), mode="r+", zarr_format=3).with_config(_EVERY_CHUNK)
        return zarr.open_array(_CheckedStore(path, read_only=True), mode="r", zarr_format=3)
    except (ValueError, KeyError, FileNotFoundError):
        raise DamagedStoreError(f"the array {path} is missing or damaged", path.parent) from None

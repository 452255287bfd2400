"""Checking stored groups without decoding them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from oncosift.storage.errors import DamagedStoreError
from oncosift.storage.stores.checked import check_chunk, read_metadata
from oncosift.storage.stores.store import Store


def check_group(group: Path, content: bool = True) -> None:
    """Every chunk must be present and, with `content`, match its checksum."""
    for name in read_metadata(group, group)["attributes"]["variables"]:
        array = read_metadata(group / name, group)
        sizes = zip(array["shape"], array["chunk_grid"]["configuration"]["chunk_shape"], strict=True)
        for place in np.ndindex(*(-(-size // step) for size, step in sizes)):
            chunk = group.joinpath(name, "c", *map(str, place))
            if not chunk.exists():
                check_chunk(None, chunk, group)
            if content:
                check_chunk(chunk.read_bytes(), chunk, group)


def groups_of(path: Path) -> list[Path]:
    """A group itself, or those that a store has or should have."""
    if not path.name.endswith(".zarr"):
        return [path]
    root = read_metadata(path, path)
    indexed = (root.get("consolidated_metadata") or {}).get("metadata", {})
    names = {*Store(path).groups(), *(name for name in indexed if "/" not in name)}
    return [path / name for name in sorted(names)]


def damage_in(path: Path, content: bool = True) -> Iterator[DamagedStoreError]:
    try:
        groups = groups_of(path)
    except DamagedStoreError as error:
        yield error
        return
    for group in groups:
        try:
            check_group(group, content)
        except DamagedStoreError as error:
            yield error

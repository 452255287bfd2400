"""Paths on this machine or on any fsspec store, such as S3, behind one interface."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from oncosift.storage.errors import InputError


def location(name: str | Path, folder: Path | None = None) -> Path:
    """An absolute path or URL; a relative one starts from `folder`. A URL's object behaves as a Path does."""
    if "://" in str(name):
        from upath import UPath

        try:
            # Other processes write the same folders, so no listing may be remembered.
            options: dict[str, Any] = {} if str(name).startswith("http") else {"use_listings_cache": False}
            return cast(Path, UPath(str(name), **options))
        except (ValueError, ImportError) as error:
            raise InputError(f"cannot open {name}: {error}") from None
    path = Path(name).expanduser()
    return path.absolute() if folder is None or path.is_absolute() else (folder / str(path)).absolute()


def is_remote(path: Path) -> bool:
    return "://" in str(path)


def filesystem(path: Path) -> tuple[Any, str]:
    """Of a remote path: its fsspec filesystem, and its name there."""
    remote: Any = path
    return remote.fs, remote.path


def make_folder(path: Path) -> None:
    """Object stores have no folders, and asking for one would create a mistyped bucket."""
    if not is_remote(path) or filesystem(path)[0].protocol[0] not in ("s3", "gs", "gcs", "abfs"):
        path.mkdir(parents=True, exist_ok=True)


def remove_folder(path: Path) -> None:
    if is_remote(path):
        remote, name = filesystem(path)
        with suppress(FileNotFoundError):
            remote.rm(name, recursive=True)
    else:
        shutil.rmtree(path, ignore_errors=True)


def replace_folder(draft: Path, target: Path, last: str = "zarr.json") -> None:
    """Put a finished folder in place. A kill leaves the old one, the new one or neither, never a mix.

    An object store cannot rename, so there the file `last`, by which readers know a folder, goes
    first and comes back last.
    """
    if not is_remote(target):
        retired = draft.with_name(f"{draft.name}-retired")
        if target.exists():
            target.rename(retired)
        draft.rename(target)
        remove_folder(retired)
        return
    (remote, source), destination = filesystem(draft), filesystem(target)[1]
    names = [name.removeprefix(source) for name in remote.find(source)]
    (target / last).unlink(missing_ok=True)
    remove_folder(target)
    for group in ([name for name in names if name != f"/{last}"], [f"/{last}"] * (f"/{last}" in names)):
        if group:
            remote.copy([source + name for name in group], [destination + name for name in group], on_error="raise")
    remove_folder(draft)


@contextmanager
def local_copy(path: Path) -> Iterator[Path]:
    """For libraries that open only local files."""
    if not is_remote(path):
        yield path
        return
    with tempfile.TemporaryDirectory() as folder:
        remote, name = filesystem(path)
        try:
            remote.get_file(name, str(Path(folder, path.name)))
        except FileNotFoundError:
            raise InputError(f"cannot read {path}: there is no such file") from None
        yield Path(folder, path.name)
